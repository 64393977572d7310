package io.lineagelab.connect.lineage;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * Stands first in a chain of transforms, and shows the {@link LineageTransform} at its end each record as it was read.
 * Connect takes one record through the whole chain on one thread before it starts on the next.
 */
public final class InputTransform<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private static final ThreadLocal<ConnectRecord<?>> READ = new ThreadLocal<>();

  /** The record that has last entered this thread's chain, or null if the chain has no such transform. */
  static ConnectRecord<?> read() {
    return READ.get();
  }

  @Override
  public String version() {
    return LineageTransform.VERSION;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public void configure(Map<String, ?> properties) {}

  @Override
  public R apply(R record) {
    READ.set(record);
    return record;
  }

  /** The worker gives this thread to another task next. */
  @Override
  public void close() {
    READ.remove();
  }
}
