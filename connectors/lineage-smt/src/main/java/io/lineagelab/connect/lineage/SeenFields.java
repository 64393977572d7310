package io.lineagelab.connect.lineage;

import java.util.List;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;

/** The fields that records have at one place in the chain of transforms, whether they bring a schema or not. */
final class SeenFields {
  /** A handful of records is only believed once no more follow, since the first of a batch may be the strays. */
  static final int FEW_RECORDS = 3;

  private final InferredSchema inferred = new InferredSchema();
  private final DeclaredSchema declared;
  private List<Column> columns;
  private boolean undecided;

  SeenFields(boolean isTable) {
    declared = new DeclaredSchema(isTable);
  }

  /** The time is null for a record that is no change event. */
  void add(Schema schema, Object value, Long changedAtMs, boolean mayVote) {
    undecided = true;
    if (schema != null && schema.type() == Schema.Type.STRUCT) {
      declared.add(schema, changedAtMs);
    } else if (mayVote) {
      JsonShape.of(value).ifPresent(inferred::add);
    }
  }

  /** The number of schemaless objects that have voted. */
  long objects() {
    return inferred.objects();
  }

  void decide(long rows, boolean hasEnoughEvidence) {
    if (declared.columns() != null) {
      columns = declared.columns();
    } else if (undecided && hasEnoughEvidence) {
      boolean isOtherFormat = rows >= InferredSchema.RUN && inferred.objects() < FEW_RECORDS;
      columns = isOtherFormat ? Objects.requireNonNullElse(columns, List.of()) : inferred.decide();
      undecided = false;
    }
  }

  /** Null while it is too early to say; empty if the records have no fields. */
  List<Column> columns() {
    return columns;
  }
}
