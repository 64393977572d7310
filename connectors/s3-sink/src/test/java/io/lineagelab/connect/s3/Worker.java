package io.lineagelab.connect.s3;

import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/** Calls a task as Connect does, with a clock that the test moves. */
final class Worker {
  final S3SinkTask task;
  final Map<TopicPartition, OffsetAndMetadata> delivered = new HashMap<>();
  long nowMs;
  long timeoutMs;
  boolean commitRequested;

  Worker(ObjectStore store, Map<String, String> settings) {
    task = new S3SinkTask(unused -> store, () -> nowMs);
    task.initialize((SinkTaskContext) Proxy.newProxyInstance(
        getClass().getClassLoader(), new Class<?>[] {SinkTaskContext.class}, (proxy, method, arguments) -> {
          if (method.getName().equals("timeout")) {
            timeoutMs = (Long) arguments[0];
          } else if (method.getName().equals("requestCommit")) {
            commitRequested = true;
          }
          return null;
        }));
    Map<String, String> properties = new HashMap<>(settings);
    properties.put("s3.bucket", "landing");
    task.start(properties);
  }

  static SinkRecord record(String topic, int partition, long offset, long timestamp) {
    byte[] value = ("{\"id\":\"" + topic + "/" + partition + "/" + offset + "\"}").getBytes(StandardCharsets.UTF_8);
    return new SinkRecord(topic, partition, null, null, null, value, offset, timestamp, TimestampType.CREATE_TIME);
  }

  /** False if the task asks for the batch again. */
  boolean put(List<SinkRecord> batch) {
    timeoutMs = -1;
    try {
      task.put(batch);
    } catch (RetriableException again) {
      return false;
    }
    for (SinkRecord record : batch) {
      delivered.put(
          new TopicPartition(record.topic(), record.kafkaPartition()), new OffsetAndMetadata(record.kafkaOffset() + 1));
    }
    return true;
  }

  Map<TopicPartition, Long> commit() {
    commitRequested = false;
    Map<TopicPartition, Long> offsets = new HashMap<>();
    task.preCommit(new HashMap<>(delivered)).forEach((partition, offset) -> offsets.put(partition, offset.offset()));
    return offsets;
  }
}
