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

  /** One topic that is written to one output. */
  static final class Edge {
    final String topic;
    final String output;
    final List<Column> columns;
    final long rows;

    Edge(String topic, String output, List<Column> columns, long rows) {
      this.topic = topic;
      this.output = output;
      this.columns = columns;
      this.rows = rows;
    }
  }
}
