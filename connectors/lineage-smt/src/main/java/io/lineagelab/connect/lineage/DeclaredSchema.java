package io.lineagelab.connect.lineage;

import java.util.List;
import org.apache.kafka.connect.data.Schema;

/**
 * The schema of a topic whose records bring their own. While old and new producers write side by side it does not
 * swing between them: a higher version wins at once, and any other schema once the present one has stopped coming.
 * Among change events the latest wins at once, since a table has one schema at a time.
 */
final class DeclaredSchema {
  private final boolean isTable;
  private Schema lastSeen;
  private List<Column> lastSeenColumns;
  private List<Column> columns;
  private int version;
  private int recordsSinceSeen;
  private long latestChangeMs;

  DeclaredSchema(boolean isTable) {
    this.isTable = isTable;
  }

  void add(Schema schema, Long changedAtMs) {
    // Converters cache their schemas, so the same one is nearly always the same object.
    if (schema != lastSeen) {
      lastSeen = schema;
      lastSeenColumns = isTable ? ConnectColumns.ofTable(schema) : ConnectColumns.of(schema);
    }
    if (changedAtMs != null) {
      columns = changedAtMs >= latestChangeMs ? lastSeenColumns : columns;
      latestChangeMs = Math.max(latestChangeMs, changedAtMs);
      return;
    }
    int itsVersion = schema.version() == null ? 0 : schema.version();
    if (columns == null || columns.equals(lastSeenColumns) || itsVersion > version
        || ++recordsSinceSeen >= InferredSchema.RUN) {
      columns = lastSeenColumns;
      version = itsVersion;
      recordsSinceSeen = 0;
    }
  }

  /** Null before the first record. */
  List<Column> columns() {
    return columns;
  }
}
