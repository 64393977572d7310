package io.lineagelab.connect.lineage;

import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;

/** A record's value, taken aside to be examined. */
final class Sample {
  final int partition;
  final long offset;
  /** Null for a schemaless value. */
  final Schema schema;
  final Object value;
  /** The record before any transform, or null if that is not known. */
  final ConnectRecord<?> read;

  Sample(int partition, long offset, Schema schema, Object value, ConnectRecord<?> read) {
    this.partition = partition;
    this.offset = offset;
    this.schema = schema;
    this.value = value;
    this.read = read;
  }
}
