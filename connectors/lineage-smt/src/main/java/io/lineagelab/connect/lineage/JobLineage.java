package io.lineagelab.connect.lineage;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;

/** A job's flows on this worker. Decides when there is something to report. */
final class JobLineage {
  static final long HEARTBEAT_MS = 30_000;
  /** When records stop coming, their final count is sent sooner. */
  static final long FINAL_COUNT_MS = 5_000;
  private static final long QUIET_MS = 1_000;

  private final UnaryOperator<String> outputName;
  private final Map<String, Flow> flows = new ConcurrentSkipListMap<>();
  private List<Object> reportedStructure = List.of();
  private long reportedRows;
  private long reportedAtMs;

  JobLineage(UnaryOperator<String> outputName) {
    this.outputName = outputName;
  }

  /** Called by tasks, and never waits for {@link #examine}. */
  Tap tap(String topic, String routedTopic, int partition) {
    return flow(topic, routedTopic, false).tap(routedTopic, partition);
  }

  /** The same for a source connector, whose records have no partition yet. */
  Tap tableTap(String table, String topic) {
    return flow(table, topic, true).tap(topic, 0);
  }

  private Flow flow(String input, String topic, boolean isFromTable) {
    String output = outputName.apply(topic);
    return flows.computeIfAbsent(input + " " + output, unseen -> new Flow(input, output, isFromTable));
  }

  synchronized Optional<Report> examine(long nowMs, boolean isLast) {
    List<Report.Edge> edges = new ArrayList<>();
    List<Object> structure = new ArrayList<>();
    long rows = 0;
    boolean isQuiet = true;
    for (Flow flow : flows.values()) {
      flow.examine(nowMs, isLast);
      Report.Edge edge = flow.edge();
      if (edge != null) {
        edges.add(edge);
        structure.add(Arrays.asList(edge.input, edge.output, edge.readColumns, edge.columns));
        rows += edge.rows;
        isQuiet &= nowMs - flow.lastRecordMs() >= QUIET_MS;
      }
    }
    boolean isHeartbeat = structure.equals(reportedStructure);
    boolean heartbeatIsDue = isLast || nowMs - reportedAtMs >= (isQuiet ? FINAL_COUNT_MS : HEARTBEAT_MS);
    if (isHeartbeat && !(rows > reportedRows && heartbeatIsDue)) {
      return Optional.empty();
    }
    reportedStructure = structure;
    reportedRows = rows;
    reportedAtMs = nowMs;
    return Optional.of(new Report(Instant.now(), edges, isHeartbeat));
  }
}
