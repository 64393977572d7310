package io.lineagelab.connect.s3;

import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.errors.ConnectException;

/** How far a partition's archive reaches. Each object carries this in its metadata. */
final class ArchiveEnd {
  static final ArchiveEnd EMPTY = new ArchiveEnd(0, Long.MIN_VALUE);

  private static final int FORMAT = 1;
  private static final String FORMAT_KEY = "archive-format";
  private static final String NEXT_OFFSET_KEY = "next-offset";
  private static final String MAX_TIMESTAMP_KEY = "max-timestamp";

  /** One more than the last offset stored. */
  final long nextOffset;
  /** The greatest record timestamp in this object and all before it. */
  final long maxTimestamp;

  ArchiveEnd(long nextOffset, long maxTimestamp) {
    this.nextOffset = nextOffset;
    this.maxTimestamp = maxTimestamp;
  }

  static ArchiveEnd of(String key, Map<String, String> stored) {
    // The names travel as HTTP headers, whose letter case stores and proxies are free to change.
    Map<String, String> metadata = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    metadata.putAll(stored);
    try {
      int format = Integer.parseInt(metadata.get(FORMAT_KEY));
      if (format > FORMAT) {
        throw new ConnectException(
            key + " is in archive format " + format + ", and this sink knows " + FORMAT + ". Upgrade the sink.");
      }
      return new ArchiveEnd(
          Long.parseLong(metadata.get(NEXT_OFFSET_KEY)), Long.parseLong(metadata.get(MAX_TIMESTAMP_KEY)));
    } catch (NumberFormatException error) {
      throw new ConnectException(key + " lacks the metadata that says where the archive ends. "
          + "Copy the archive with its objects' metadata, or choose another s3.prefix.", error);
    }
  }

  Map<String, String> metadata() {
    return Map.of(
        FORMAT_KEY, Integer.toString(FORMAT),
        NEXT_OFFSET_KEY, Long.toString(nextOffset),
        MAX_TIMESTAMP_KEY, Long.toString(maxTimestamp));
  }
}
