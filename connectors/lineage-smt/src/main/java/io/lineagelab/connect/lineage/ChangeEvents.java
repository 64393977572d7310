package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/** Reads Debezium's envelope, which holds a row before and after a change, and says where and when that was. */
final class ChangeEvents {
  /** The fields that hold rows. JsonConverter with schemas on puts the whole envelope under the last. */
  static final Set<String> ROW_HOLDERS = Set.of("before", "after", "payload");
  /** The fields that describe the change, and hold no value of the row. */
  static final Set<String> METADATA = Set.of("source", "op", "ts_ms", "ts_us", "ts_ns", "transaction", "schema");

  private ChangeEvents() {}

  /** The changed table as OpenLineage names it, or null for a value that is no change of rows. */
  static String table(Object value) {
    if (!isEnvelope(value)) {
      return null;
    }
    Struct source = ((Struct) value).getStruct("source");
    return Stream.of("db", "schema", "table")
        .filter(part -> source.schema().field(part) != null)
        .map(source::getString)
        .filter(Objects::nonNull)
        .collect(joining("."));
  }

  /** When the connector saw the change, or null for any other value. */
  static Long timeMs(Object value) {
    return isEnvelope(value) ? ((Struct) value).getInt64("ts_ms") : null;
  }

  /** Whether this is one of Debezium's heartbeats, transaction markers or other records about no table's rows. */
  static boolean isHousekeeping(Schema schema) {
    return schema != null && schema.name() != null && schema.name().startsWith("io.debezium.");
  }

  /** The row's columns, if these are an envelope's. Schemaless JSON shows only the sides that were not null. */
  static Optional<List<Column>> row(List<Column> columns) {
    List<Column> envelope = Column.named(columns, "payload").map(payload -> payload.children).orElse(columns);
    if (!envelope.stream().map(column -> column.name).collect(toList()).containsAll(List.of("op", "source", "ts_ms"))) {
      return Optional.empty();
    }
    return Column.named(envelope, "after").or(() -> Column.named(envelope, "before"))
        .map(side -> side.children)
        .filter(row -> !row.isEmpty());
  }

  private static boolean isEnvelope(Object value) {
    if (!(value instanceof Struct)) {
      return false;
    }
    Schema schema = ((Struct) value).schema();
    return has(schema, "after", Schema.Type.STRUCT) && has(schema, "source", Schema.Type.STRUCT)
        && has(schema, "op", Schema.Type.STRING) && has(schema, "ts_ms", Schema.Type.INT64);
  }

  private static boolean has(Schema struct, String name, Schema.Type type) {
    return struct.field(name) != null && struct.field(name).schema().type() == type;
  }
}
