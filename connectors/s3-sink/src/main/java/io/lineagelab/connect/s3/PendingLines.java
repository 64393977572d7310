package io.lineagelab.connect.s3;

import java.util.Arrays;

/** A partition's lines that are not stored yet, in the order of their offsets. */
final class PendingLines {
  private byte[] bytes = new byte[0];
  private int[] ends = new int[0];
  private long[] offsets = new long[0];
  private long[] timestamps = new long[0];
  private int count;

  void add(long offset, long timestamp, byte[] line) {
    int start = size();
    if (start + line.length > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(start + line.length, bytes.length + bytes.length / 2));
    }
    if (count == ends.length) {
      int capacity = Math.max(16, count * 2);
      ends = Arrays.copyOf(ends, capacity);
      offsets = Arrays.copyOf(offsets, capacity);
      timestamps = Arrays.copyOf(timestamps, capacity);
    }
    System.arraycopy(line, 0, bytes, start, line.length);
    ends[count] = start + line.length;
    offsets[count] = offset;
    timestamps[count] = timestamp;
    count++;
  }

  /** The lines from this offset on. */
  PendingLines from(long offset) {
    if (count == 0 || offsets[0] >= offset) {
      return this;
    }
    PendingLines rest = new PendingLines();
    for (int line = 1; line < count; line++) {
      if (offsets[line] >= offset) {
        rest.add(offsets[line], timestamps[line], Arrays.copyOfRange(bytes, ends[line - 1], ends[line]));
      }
    }
    return rest;
  }

  long maxTimestampBefore(long offset) {
    long max = Long.MIN_VALUE;
    for (int line = 0; line < count && offsets[line] < offset; line++) {
      max = Math.max(max, timestamps[line]);
    }
    return max;
  }

  /** The backing array, of which the first {@link #size} bytes count. */
  byte[] bytes() {
    return bytes;
  }

  int size() {
    return count == 0 ? 0 : ends[count - 1];
  }

  int count() {
    return count;
  }

  long firstOffset() {
    return offsets[0];
  }

  long lastOffset() {
    return offsets[count - 1];
  }
}
