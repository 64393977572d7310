package io.lineagelab.connect.lineage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The records that go from one input to one output, over all of this worker's tasks, and what they say of both. */
final class Flow {
  static final long FEW_RECORDS_QUIET_MS = 1_500;
  static final long LONE_RECORD_QUIET_MS = 4_000;
  /** A trickle never falls quiet. */
  static final long TRICKLE_MS = 10_000;

  private final String input;
  private final String output;
  private final boolean isFromTable;
  private final Map<List<Object>, Tap> taps = new ConcurrentHashMap<>();
  private final SeenFields written = new SeenFields(false);
  private final Set<List<Long>> earlyPositions = new HashSet<>();
  /** Null unless the records are known as they were read. */
  private SeenFields read;
  private long rows;
  private long firstRecordMs;
  private long lastRecordMs;

  Flow(String input, String output, boolean isFromTable) {
    this.input = input;
    this.output = output;
    this.isFromTable = isFromTable;
  }

  /** The only method that tasks call; the others belong to the reporter's thread. */
  Tap tap(String routedTopic, int partition) {
    return taps.computeIfAbsent(List.of(routedTopic, partition), unseen -> new Tap(input, routedTopic, partition));
  }

  /** Examines the records that came by since the last call. If no more will come, a few need not wait for them. */
  void examine(long nowMs, boolean isLast) {
    List<Sample> samples = newestSamples();
    if (!samples.isEmpty()) {
      firstRecordMs = rows == 0 ? nowMs : firstRecordMs;
      lastRecordMs = nowMs;
      rows = taps.values().stream().mapToLong(Tap::rows).sum();
      samples.forEach(this::add);
    }
    written.decide(rows, hasEnoughEvidence(written, nowMs, isLast));
    if (read != null) {
      read.decide(rows, hasEnoughEvidence(read, nowMs, isLast));
    }
  }

  /** Null while it is too early to say. */
  Report.Edge edge() {
    if (written.columns() == null || read != null && read.columns() == null) {
      return null;
    }
    return new Report.Edge(input, output, isFromTable, read == null ? null : read.columns(), written.columns(), rows);
  }

  long lastRecordMs() {
    return lastRecordMs;
  }

  private void add(Sample sample) {
    // While every vote counts, a stray that is delivered twice must not get two.
    boolean isEarly = earlyPositions.size() < InferredSchema.WINDOW;
    boolean mayVote = !isEarly || earlyPositions.add(List.of((long) sample.partition, sample.offset));
    Long changedAtMs = ChangeEvents.timeMs(sample.read == null ? sample.value : sample.read.value());
    written.add(sample.schema, sample.value, changedAtMs, mayVote);
    if (sample.read != null) {
      read = read == null ? new SeenFields(isFromTable) : read;
      read.add(sample.read.valueSchema(), sample.read.value(), changedAtMs, mayVote);
    }
  }

  private boolean hasEnoughEvidence(SeenFields fields, long nowMs, boolean isLast) {
    if (fields.objects() >= InferredSchema.RUN) {
      return true;
    }
    long quietMs = nowMs - lastRecordMs;
    if (fields.objects() >= SeenFields.FEW_RECORDS || rows >= InferredSchema.RUN) {
      return isLast || quietMs >= FEW_RECORDS_QUIET_MS || nowMs - firstRecordMs >= TRICKLE_MS;
    }
    // One or two records may be strays. That is worth the risk if they are all that the topic has ever held, but
    // not where an earlier run has seen more, and its report still stands.
    return quietMs >= LONE_RECORD_QUIET_MS && taps.values().stream().noneMatch(Tap::isResumed);
  }

  /** Taken evenly from the ends of the partitions, since their order among each other means nothing. Oldest first. */
  private List<Sample> newestSamples() {
    List<List<Sample>> drained = new ArrayList<>();
    taps.values().forEach(tap -> drained.add(tap.drain()));
    drained.removeIf(List::isEmpty);
    List<Sample> samples = new ArrayList<>();
    for (int age = 0; age < Tap.CAPACITY && !drained.isEmpty(); age++) {
      for (List<Sample> partition : drained) {
        if (age < partition.size() && samples.size() < Tap.CAPACITY) {
          samples.add(partition.get(age));
        }
      }
    }
    Collections.reverse(samples);
    return samples;
  }
}
