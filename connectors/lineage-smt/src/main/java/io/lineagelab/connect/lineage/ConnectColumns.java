package io.lineagelab.connect.lineage;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;

/**
 * Turns a Connect struct's schema into columns. Types and nested names are spelled as OpenLineage's Spark listener
 * spells them, because to Marquez two spellings are two fields.
 */
final class ConnectColumns {
  private static final String PRECISION = "connect.decimal.precision";
  private static final Map<String, String> NAMED_TYPES = Map.of(
      Date.LOGICAL_NAME, "date",
      Time.LOGICAL_NAME, "time",
      Timestamp.LOGICAL_NAME, "timestamp",
      "io.confluent.connect.avro.Union", "union");
  private static final Map<Schema.Type, String> PLAIN_TYPES = Map.of(
      Schema.Type.INT8, "byte",
      Schema.Type.INT16, "short",
      Schema.Type.INT32, "integer",
      Schema.Type.INT64, "long",
      Schema.Type.FLOAT32, "float",
      Schema.Type.FLOAT64, "double",
      Schema.Type.BYTES, "binary");
  /** Debezium sends these columns of a table as text or as numbers. */
  private static final Map<String, String> TABLE_TYPES = Map.of(
      "io.debezium.time.Date", "date",
      "io.debezium.time.IsoDate", "date",
      "io.debezium.time.Timestamp", "timestamp",
      "io.debezium.time.MicroTimestamp", "timestamp",
      "io.debezium.time.NanoTimestamp", "timestamp",
      "io.debezium.time.IsoTimestamp", "timestamp",
      "io.debezium.time.ZonedTimestamp", "timestamp");

  private final boolean isTable;
  private final List<Schema> enclosing = new ArrayList<>();
  private int count;

  private ConnectColumns(boolean isTable) {
    this.isTable = isTable;
  }

  static List<Column> of(Schema struct) {
    return new ConnectColumns(false).childrenOf(struct);
  }

  /** The columns with the types that they have in the table from which the record comes. */
  static List<Column> ofTable(Schema struct) {
    return new ConnectColumns(true).childrenOf(struct);
  }

  private List<Column> childrenOf(Schema schema) {
    List<Column> children = new ArrayList<>();
    if (enclosing.size() == JsonShape.MAX_DEPTH || count >= JsonShape.MAX_FIELDS || isRecursive(schema)) {
      return children;
    }
    enclosing.add(schema);
    if (schema.type() == Schema.Type.STRUCT) {
      for (Field field : schema.fields()) {
        children.add(column(field.name(), field.schema()));
      }
    } else if (schema.type() == Schema.Type.ARRAY) {
      children.add(column("_element", schema.valueSchema()));
    } else if (schema.type() == Schema.Type.MAP) {
      children.add(column("key", schema.keySchema()));
      children.add(column("value", schema.valueSchema()));
    }
    enclosing.remove(enclosing.size() - 1);
    return children;
  }

  /** Avro records may contain themselves. Schema.equals would never return on those, so names are compared. */
  private boolean isRecursive(Schema schema) {
    boolean isNamedRecord = schema.name() != null && typeOf(schema).equals("struct");
    return enclosing.stream().anyMatch(outer -> outer == schema || isNamedRecord && schema.name().equals(outer.name()));
  }

  private Column column(String name, Schema schema) {
    count++;
    return new Column(name, typeOf(schema), schema.doc(), childrenOf(schema));
  }

  private String typeOf(Schema schema) {
    if (isTable && schema.name() != null && TABLE_TYPES.containsKey(schema.name())) {
      return TABLE_TYPES.get(schema.name());
    }
    if (Decimal.LOGICAL_NAME.equals(schema.name())) {
      Map<String, String> parameters = schema.parameters() == null ? Map.of() : schema.parameters();
      return parameters.containsKey(PRECISION)
          ? "decimal(" + parameters.get(PRECISION) + "," + parameters.getOrDefault(Decimal.SCALE_FIELD, "0") + ")"
          : "decimal";
    }
    if (schema.name() != null && NAMED_TYPES.containsKey(schema.name())) {
      return NAMED_TYPES.get(schema.name());
    }
    return PLAIN_TYPES.getOrDefault(schema.type(), schema.type().getName());
  }
}
