package io.lineagelab.connect.s3;

import java.util.Locale;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;

/**
 * One partition's objects, and the lines that wait to join them.
 *
 * <p>The objects form a chain: each is named after the offset at which the one before it ends, and is only written
 * if that name is free. Two writers that continue from the same place (a retry and its delayed first attempt, or a
 * task and its successor) therefore compete for one key. The loser looks up the new end and stores what is left.
 * This holds wherever each of them cuts its batch, and whatever gaps the offsets have.
 */
final class PartitionArchive {
  private static final int SEARCH_STEP = 1024;

  private final ObjectStore store;
  private final TopicPartition partition;
  private final String keyPrefix;
  private PendingLines pending = new PendingLines();
  private long pendingSinceMs;
  private long lastAcceptedOffset = -1;
  /** Null while unknown: at the start, and after a write that did not plainly succeed. */
  private ArchiveEnd end;

  PartitionArchive(ObjectStore store, String folder, TopicPartition partition) {
    this.store = store;
    this.partition = partition;
    // Spark skips files that start with _ or a dot, as topics may. No topic has a +, so no prefix starts another.
    this.keyPrefix = folder + "part-" + partition.topic() + "+" + partition.partition() + "+";
  }

  /** False for a record that Connect delivers again. */
  boolean isNew(long offset) {
    return offset > lastAcceptedOffset;
  }

  void add(long offset, Long timestamp, byte[] line, long nowMs) {
    if (isEmpty()) {
      pendingSinceMs = nowMs;
    }
    pending.add(offset, timestamp == null ? Long.MIN_VALUE : timestamp, line);
    lastAcceptedOffset = offset;
  }

  /** Returns once every pending line is in the store, whoever put it there. */
  void flush() {
    long lostAt = -1;
    while (!isEmpty()) {
      if (end == null) {
        end = findEnd();
      }
      dropStoredLines();
      if (isEmpty()) {
        return;
      }
      ArchiveEnd start = end;
      end = null;
      if (start.nextOffset == lostAt) {
        throw new RetriableException(key(lostAt) + " exists, but the store does not list it yet");
      }
      ArchiveEnd next = new ArchiveEnd(
          pending.lastOffset() + 1, Math.max(start.maxTimestamp, pending.maxTimestampBefore(Long.MAX_VALUE)));
      if (store.create(key(start.nextOffset), pending.bytes(), pending.size(), next.metadata())) {
        end = next;
        pending = new PendingLines();
      }
      lostAt = start.nextOffset;
    }
  }

  /** The offset that is safe to commit when Connect has delivered everything before {@code delivered}. */
  long committable(long delivered) {
    return isEmpty() ? delivered : Math.min(delivered, pending.firstOffset());
  }

  boolean isEmpty() {
    return pending.count() == 0;
  }

  int pendingRecords() {
    return pending.count();
  }

  int pendingBytes() {
    return pending.size();
  }

  long pendingSinceMs() {
    return pendingSinceMs;
  }

  private void dropStoredLines() {
    // Offsets alone would take a recreated topic's records for ones already stored, and silently skip them.
    if (pending.maxTimestampBefore(end.nextOffset) > end.maxTimestamp) {
      throw new ConnectException(keyPrefix + "* already reaches offset " + (end.nextOffset - 1) + ", but " + partition
          + " has other records at those offsets. If the topic was recreated, choose another s3.prefix or move the "
          + "old objects away, then restart the task. No record was lost.");
    }
    pending = pending.from(end.nextOffset);
  }

  /** Lists backwards from the pending lines in growing steps, so that a long archive is not listed whole. */
  private ArchiveEnd findEnd() {
    long from = pending.firstOffset();
    long distance = SEARCH_STEP;
    while (true) {
      from -= distance;
      Optional<String> last = store.lastKey(keyPrefix, from > 0 ? key(from) : keyPrefix);
      if (last.isPresent()) {
        return ArchiveEnd.of(last.get(), store.metadata(last.get()));
      }
      if (from <= 0) {
        return ArchiveEnd.EMPTY;
      }
      distance = distance > from / SEARCH_STEP ? from : distance * SEARCH_STEP;
    }
  }

  private String key(long offset) {
    return keyPrefix + String.format(Locale.ROOT, "%020d.jsonl", offset);
  }
}
