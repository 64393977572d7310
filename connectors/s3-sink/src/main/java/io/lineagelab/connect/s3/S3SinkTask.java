package io.lineagelab.connect.s3;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Decides when lines are stored, and lets Connect commit only the offsets of those that are. */
public final class S3SinkTask extends SinkTask {
  private static final long FIRST_RETRY_MS = 250;
  private static final long LONGEST_RETRY_MS = 4_000;
  private static final long COMMIT_CHECK_MS = 50;

  private final Function<SinkSettings, ObjectStore> openStore;
  private final LongSupplier clockMs;
  private final Map<TopicPartition, PartitionArchive> archives = new HashMap<>();
  private SinkSettings settings;
  private ObjectStore store;
  private long pendingBytes;
  private long retryMs = FIRST_RETRY_MS;
  private boolean flushedSinceRequest;
  private boolean awaitingCommit;

  public S3SinkTask() {
    this(S3Store::new, () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()));
  }

  S3SinkTask(Function<SinkSettings, ObjectStore> openStore, LongSupplier clockMs) {
    this.openStore = openStore;
    this.clockMs = clockMs;
  }

  @Override
  public String version() {
    return S3SinkConnector.VERSION;
  }

  @Override
  public void start(Map<String, String> properties) {
    settings = new SinkSettings(properties);
    store = openStore.apply(settings);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    try {
      long nowMs = clockMs.getAsLong();
      for (SinkRecord record : records) {
        add(record, nowMs);
      }
      for (PartitionArchive archive : archives.values()) {
        if (!archive.isEmpty() && (remainingMs(archive) <= 0 || archive.pendingRecords() >= settings.flushRecords)) {
          flush(archive);
        }
      }
      flushWhileTooLarge();
    } catch (RetriableException outage) {
      // Connect now pauses the consumer and offers this same batch again, so nothing piles up.
      context.timeout(retryMs);
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
      throw outage;
    }
    retryMs = FIRST_RETRY_MS;
    if (flushedSinceRequest) {
      flushedSinceRequest = false;
      awaitingCommit = true;
      context.requestCommit();
    }
    scheduleNextPut();
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> delivered) {
    awaitingCommit = false;
    Map<TopicPartition, OffsetAndMetadata> committable = new HashMap<>(delivered);
    committable.replaceAll((partition, offset) -> archives.containsKey(partition)
        ? new OffsetAndMetadata(archives.get(partition).committable(offset.offset()))
        : offset);
    return committable;
  }

  /** Pending lines are dropped: their offsets were not committed, so the next owner reads them again. */
  @Override
  public void close(Collection<TopicPartition> partitions) {
    archives.keySet().removeAll(partitions);
    pendingBytes = archives.values().stream().mapToLong(PartitionArchive::pendingBytes).sum();
  }

  @Override
  public void stop() {
    if (store != null) {
      store.close();
    }
  }

  private void add(SinkRecord record, long nowMs) {
    // A transform may have renamed the topic, but offsets belong to the partition that was read.
    PartitionArchive archive = archives.computeIfAbsent(
        new TopicPartition(record.originalTopic(), record.originalKafkaPartition()),
        partition -> new PartitionArchive(store, settings.folder(partition.topic()), partition));
    if (!archive.isNew(record.originalKafkaOffset())) {
      return;
    }
    if (archive.pendingRecords() >= settings.flushRecords) {
      flush(archive);
    }
    flushWhileTooLarge();
    byte[] line = LineEncoder.encode(record);
    archive.add(record.originalKafkaOffset(), record.timestamp(), line, nowMs);
    pendingBytes += line.length;
  }

  private void flushWhileTooLarge() {
    while (pendingBytes >= settings.flushBytes) {
      flush(Collections.max(archives.values(), Comparator.comparingInt(PartitionArchive::pendingBytes)));
    }
  }

  private void flush(PartitionArchive archive) {
    pendingBytes -= archive.pendingBytes();
    try {
      archive.flush();
      flushedSinceRequest = true;
    } finally {
      pendingBytes += archive.pendingBytes();
    }
  }

  /** On a silent topic Connect would not call again before its own commit interval, by default a minute. */
  private void scheduleNextPut() {
    // Connect puts off a requested commit while an earlier one is under way, and needs waking to get back to it.
    long waitMs = awaitingCommit ? COMMIT_CHECK_MS : Long.MAX_VALUE;
    for (PartitionArchive archive : archives.values()) {
      if (!archive.isEmpty()) {
        waitMs = Math.min(waitMs, remainingMs(archive));
      }
    }
    if (waitMs != Long.MAX_VALUE) {
      context.timeout(Math.max(1, waitMs));
    }
  }

  private long remainingMs(PartitionArchive archive) {
    return archive.pendingSinceMs() + settings.flushIntervalMs - clockMs.getAsLong();
  }
}
