package io.lineagelab.connect.lineage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The records that go from one topic to one output, over all of this worker's tasks, and what they say of it. */
final class Flow {
  /** A handful of records is only believed once no more follow, since the first of a batch may be the strays. */
  static final long FEW_RECORDS_QUIET_MS = 1_500;
  static final long LONE_RECORD_QUIET_MS = 4_000;
  /** A trickle never falls quiet. */
  static final long TRICKLE_MS = 10_000;
  private static final int FEW_RECORDS = 3;

  final String topic;
  final String output;
  private final Map<List<Object>, Tap> taps = new ConcurrentHashMap<>();
  private final InferredSchema inferred = new InferredSchema();
  private final DeclaredSchema declared = new DeclaredSchema();
  private final Set<List<Long>> earlyPositions = new HashSet<>();
  private List<Column> columns;
  private boolean undecided;
  private long rows;
  private long firstRecordMs;
  private long lastRecordMs;

  Flow(String topic, String output) {
    this.topic = topic;
    this.output = output;
  }

  /** The only method that tasks call; the others belong to the reporter's thread. */
  Tap tap(String routedTopic, int partition) {
    return taps.computeIfAbsent(List.of(routedTopic, partition), unseen -> new Tap(topic, routedTopic, partition));
  }

  /** Examines the records that came by since the last call. If no more will come, a few need not wait for them. */
  void examine(long nowMs, boolean isLast) {
    List<Sample> samples = newestSamples();
    if (!samples.isEmpty()) {
      firstRecordMs = rows == 0 ? nowMs : firstRecordMs;
      lastRecordMs = nowMs;
      rows = taps.values().stream().mapToLong(Tap::rows).sum();
      samples.forEach(this::add);
      undecided = true;
    }
    if (declared.columns() != null) {
      columns = declared.columns();
    } else if (undecided && hasEnoughEvidence(nowMs, isLast)) {
      boolean isOtherFormat = rows >= InferredSchema.RUN && inferred.objects() < FEW_RECORDS;
      columns = isOtherFormat ? Objects.requireNonNullElse(columns, List.of()) : inferred.decide();
      undecided = false;
    }
  }

  /** Null while it is too early to say; empty if the records have no fields. */
  List<Column> columns() {
    return columns;
  }

  long rows() {
    return rows;
  }

  long lastRecordMs() {
    return lastRecordMs;
  }

  private void add(Sample sample) {
    if (sample.isStruct()) {
      declared.add(sample.schema);
      return;
    }
    // While every vote counts, a stray that is delivered twice must not get two.
    boolean isEarly = earlyPositions.size() < InferredSchema.WINDOW;
    if (!isEarly || earlyPositions.add(List.of((long) sample.partition, sample.offset))) {
      JsonShape.of(sample.value).ifPresent(inferred::add);
    }
  }

  private boolean hasEnoughEvidence(long nowMs, boolean isLast) {
    if (inferred.objects() >= InferredSchema.RUN) {
      return true;
    }
    long quietMs = nowMs - lastRecordMs;
    if (inferred.objects() >= FEW_RECORDS || rows >= InferredSchema.RUN) {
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
