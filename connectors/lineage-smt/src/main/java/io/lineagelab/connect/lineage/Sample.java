package io.lineagelab.connect.lineage;

import org.apache.kafka.connect.data.Schema;

/** A record's value, taken aside to be examined. */
final class Sample {
  final int partition;
  final long offset;
  /** Null for a schemaless value. */
  final Schema schema;
  final Object value;

  Sample(int partition, long offset, Schema schema, Object value) {
    this.partition = partition;
    this.offset = offset;
    this.schema = schema;
    this.value = value;
  }

  boolean isStruct() {
    return schema != null && schema.type() == Schema.Type.STRUCT;
  }
}
