package io.lineagelab.connect.lineage;

import java.util.List;
import org.apache.kafka.connect.data.Schema;

/**
 * The schema of a topic whose records bring their own. While old and new producers write side by side it does not
 * swing between them: a higher version wins at once, and any other schema once the present one has stopped coming.
 */
final class DeclaredSchema {
  private Schema lastSeen;
  private List<Column> lastSeenColumns;
  private List<Column> columns;
  private int version;
  private int recordsSinceSeen;

  void add(Schema schema) {
    // Converters cache their schemas, so the same one is nearly always the same object.
    if (schema != lastSeen) {
      lastSeen = schema;
      lastSeenColumns = ConnectColumns.of(schema);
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
