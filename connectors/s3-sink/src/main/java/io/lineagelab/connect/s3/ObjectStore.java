package io.lineagelab.connect.s3;

import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.errors.RetriableException;

/**
 * What the sink needs from a bucket. Each method throws {@link RetriableException} for a fault that may pass; a
 * {@link #create} that threw may still have taken effect, or take effect later.
 */
interface ObjectStore extends AutoCloseable {
  /** Stores a whole object unless its key is taken, and says whether it did. */
  boolean create(String key, byte[] content, int length, Map<String, String> metadata);

  /** The greatest key that has this prefix and sorts after {@code after}. */
  Optional<String> lastKey(String prefix, String after);

  Map<String, String> metadata(String key);

  @Override
  void close();
}
