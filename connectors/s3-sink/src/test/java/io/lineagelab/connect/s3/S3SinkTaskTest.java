package io.lineagelab.connect.s3;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class S3SinkTaskTest {
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final Map<String, String> AT_ONCE = Map.of("flush.interval.ms", "0");

  private final MemoryStore store = new MemoryStore();

  private static List<SinkRecord> orders(long from, long until) {
    return LongStream.range(from, until)
        .mapToObj(offset -> Worker.record("orders", 0, offset, 1_000 + offset))
        .collect(Collectors.toList());
  }

  private void assertFails(List<SinkRecord> batch, String remedy) {
    String message = assertThrows(ConnectException.class, () -> new Worker(store, AT_ONCE).put(batch)).getMessage();
    assertTrue(message.contains(remedy), message);
  }

  @Test
  void commitsOnlyWhatIsStoredAndWakesItselfOnASilentTopic() {
    Worker worker = new Worker(store, Map.of("flush.interval.ms", "300"));
    worker.put(orders(0, 5));
    assertEquals(Map.of(ORDERS, 0L), worker.commit());
    assertEquals(300, worker.timeoutMs);

    worker.nowMs += worker.timeoutMs;
    worker.put(List.of());
    assertEquals(5, store.lines().size());
    assertTrue(worker.commitRequested);
    assertEquals(Map.of(ORDERS, 5L), worker.commit());

    worker.put(List.of());
    assertEquals(-1, worker.timeoutMs, "an idle task is not woken");
  }

  @Test
  void namesEachObjectAfterTheEndOfTheOneBefore() {
    Worker worker = new Worker(store, Map.of("flush.records", "2", "s3.prefix", "/raw/{topic}/"));
    worker.put(orders(7, 9));
    worker.put(orders(20, 22));
    assertEquals(
        Set.of("raw/orders/part-orders+0+00000000000000000000.jsonl",
            "raw/orders/part-orders+0+00000000000000000009.jsonl"),
        store.objects.keySet());
  }

  @Test
  void archivesUnderTheTopicThatWasReadWhenATransformRenamesIt() {
    SinkRecord record = orders(0, 1).get(0);
    new Worker(store, AT_ONCE).put(List.of(record.newRecord("renamed", 5, null, null, null, record.value(), 1L)));
    assertEquals(Set.of("orders/part-orders+0+00000000000000000000.jsonl"), store.objects.keySet());
  }

  @Test
  void boundsTheBytesHeldOverAllPartitions() {
    Worker worker = new Worker(store, Map.of("flush.bytes", "1000"));
    for (int offset = 0; offset < 500; offset++) {
      worker.put(List.of(Worker.record("orders", offset % 50, offset, 0)));
      assertTrue(offset + 1 - store.lines().size() <= 12, "at over 80 bytes a line, no more fit");
    }
  }

  @Test
  void holdsTheConsumerBackThroughALongOutage() {
    Worker worker = new Worker(store, Map.of("flush.records", "10"));
    store.faults = () -> MemoryStore.Fault.REQUEST_LOST;
    while (worker.nowMs < 3_600_000) {
      assertFalse(worker.put(orders(0, 30)));
      assertTrue(worker.timeoutMs > 0 && worker.timeoutMs <= 4_000);
      worker.nowMs += worker.timeoutMs;
    }
    assertEquals(Map.of(), worker.commit());

    store.faults = () -> MemoryStore.Fault.NONE;
    assertTrue(worker.put(orders(0, 30)));
    assertEquals(30, store.lines().size());
    assertEquals(Map.of(ORDERS, 30L), worker.commit());
  }

  @Test
  void commitsRecordsThatWereStoredJustBeforeACrash() {
    new Worker(store, AT_ONCE).put(orders(0, 10));
    Worker successor = new Worker(store, AT_ONCE);
    successor.put(orders(0, 10));
    assertTrue(successor.commitRequested);
    assertEquals(Map.of(ORDERS, 10L), successor.commit());
    assertEquals(10, store.lines().size());
  }

  @Test
  void resumesALongArchiveWithoutListingItWhole() {
    new Worker(store, Map.of("flush.records", "50")).put(orders(0, 50_000));
    new Worker(store, AT_ONCE).put(orders(49_990, 50_010));
    assertEquals(50_010, store.lines().size());
    assertTrue(store.keysListed < 30, store.keysListed + " of 1000 keys were listed");
  }

  @Test
  void findsTheEndAcrossAHugeGap() {
    new Worker(store, AT_ONCE).put(orders(0, 3));
    new Worker(store, AT_ONCE).put(orders(1L << 62, (1L << 62) + 1));
    assertEquals("orders/part-orders+0+00000000000000000003.jsonl", store.objects.lastKey());
  }

  @Test
  void refusesToSkipTheRecordsOfARecreatedTopic() {
    new Worker(store, AT_ONCE).put(orders(0, 10));
    assertFails(List.of(Worker.record("orders", 0, 0, 9_999)), "choose another s3.prefix");
  }

  @Test
  void refusesAnArchiveWhoseEndItCannotRead() {
    new Worker(store, AT_ONCE).put(orders(0, 10));
    store.metadata.put(store.objects.lastKey(), Map.of("archive-format", "2"));
    assertFails(orders(10, 11), "Upgrade the sink");
    store.metadata.put(store.objects.lastKey(), Map.of());
    assertFails(orders(10, 11), "with its objects' metadata");
  }
}
