package io.lineagelab.connect.lineage;

import java.time.Instant;
import java.util.List;

/** What a worker knew of a job at one moment. It always has datasets. */
final class Report {
  final Instant time;
  final List<Edge> edges;
  /** True when only the row counts are new, so that a later report makes this one needless. */
  final boolean isHeartbeat;

  Report(Instant time, List<Edge> edges, boolean isHeartbeat) {
    this.time = time;
    this.edges = List.copyOf(edges);
    this.isHeartbeat = isHeartbeat;
  }

  /** One topic, or one table whose changes are captured, that is written to one output. */
  static final class Edge {
    final String input;
    final String output;
    final boolean isFromTable;
    /** The records' fields before any transform, or null if that is not known. */
    final List<Column> readColumns;
    /** Their fields where the lineage transform stands. */
    final List<Column> columns;
    final long rows;

    Edge(String input, String output, boolean isFromTable, List<Column> readColumns, List<Column> columns, long rows) {
      this.input = input;
      this.output = output;
      this.isFromTable = isFromTable;
      this.readColumns = readColumns;
      this.columns = columns;
      this.rows = rows;
    }
  }
}
