package io.lineagelab.connect.lineage;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;

/**
 * Counts one partition's records and holds the newest until they are examined. Older ones are overwritten unseen, so
 * the work of examining does not grow with throughput, and yet the end of a burst is never missed.
 */
final class Tap {
  static final int CAPACITY = 128;

  private final String topic;
  private final String routedTopic;
  private final int partition;
  private final long[] offsets = new long[CAPACITY];
  private final Schema[] schemas = new Schema[CAPACITY];
  private final Object[] values = new Object[CAPACITY];
  private final ConnectRecord<?>[] reads = new ConnectRecord<?>[CAPACITY];
  private long offered;
  private long rows;
  private long highestOffset = -1;
  private boolean sawStart;

  Tap(String topic, String routedTopic, int partition) {
    this.topic = topic;
    this.routedTopic = routedTopic;
    this.partition = partition;
  }

  boolean isFor(String topic, String routedTopic, int partition) {
    return this.partition == partition && this.topic.equals(topic) && this.routedTopic.equals(routedTopic);
  }

  synchronized void offer(long offset, Schema schema, Object value, ConnectRecord<?> read) {
    // After a rebalance, records that were not committed come by again.
    if (offset > highestOffset) {
      highestOffset = offset;
      rows++;
    }
    sawStart |= offset == 0;
    int slot = (int) offered++ & (CAPACITY - 1);
    offsets[slot] = offset;
    schemas[slot] = schema;
    values[slot] = value;
    reads[slot] = read;
  }

  /** The records held since the last call, newest first. */
  synchronized List<Sample> drain() {
    if (offered == 0) {
      return List.of();
    }
    List<Sample> samples = new ArrayList<>();
    for (long index = offered - 1; index >= Math.max(0, offered - CAPACITY); index--) {
      int slot = (int) index & (CAPACITY - 1);
      samples.add(new Sample(partition, offsets[slot], schemas[slot], values[slot], reads[slot]));
    }
    Arrays.fill(values, null);
    Arrays.fill(reads, null);
    offered = 0;
    return samples;
  }

  synchronized long rows() {
    return rows;
  }

  /** Whether the partition had records before the first that came by. */
  synchronized boolean isResumed() {
    return rows > 0 && !sawStart;
  }
}
