package io.lineagelab.connect.s3;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** Seeded histories of lost and late writes, rebalances, crashes, and tasks that go on after they were replaced. */
class ExactlyOnceTest {
  private static final List<TopicPartition> PARTITIONS = List.of(
      new TopicPartition("a", 1), new TopicPartition("a", 10), new TopicPartition("a-1", 0));

  @Test
  void everyRecordIsStoredOnceAndNoneIsCommittedBeforeThat() {
    for (int seed = 0; seed < 500; seed++) {
      new History(seed).play();
    }
  }

  private static String line(SinkRecord record) {
    return new String(LineEncoder.encode(record), StandardCharsets.UTF_8).trim();
  }

  private static final class History {
    private final String name;
    private final Random random;
    private final MemoryStore store = new MemoryStore();
    private final Map<TopicPartition, List<SinkRecord>> log = new HashMap<>();
    private final Map<TopicPartition, Long> committed = new HashMap<>();
    private final List<Member> members = new ArrayList<>();
    private final List<Member> zombies = new ArrayList<>();

    History(int seed) {
      name = "seed " + seed;
      random = new Random(seed);
      for (TopicPartition partition : PARTITIONS) {
        List<SinkRecord> records = new ArrayList<>();
        for (long offset = random.nextInt(3); records.size() < 80; offset += random.nextInt(4) == 0 ? gap() : 1) {
          records.add(Worker.record(partition.topic(), partition.partition(), offset, random.nextInt(1_000)));
        }
        log.put(partition, records);
      }
    }

    private int gap() {
      return 1 + random.nextInt(random.nextBoolean() ? 3 : 5_000);
    }

    void play() {
      store.faults = () -> MemoryStore.Fault.values()[random.nextInt(3) == 0 ? random.nextInt(4) : 0];
      members.addAll(List.of(new Member(), new Member()));
      PARTITIONS.forEach(this::assign);
      for (int step = 0; step < 150; step++) {
        step(members.get(random.nextInt(members.size())), random.nextInt(20));
      }
      store.faults = () -> MemoryStore.Fault.NONE;
      for (int round = 0; round < 120; round++) {
        members.forEach(Member::poll);
      }
      members.forEach(this::commit);
      zombies.forEach(Member::poll);
      store.delayed.forEach(Runnable::run);

      assertEquals(
          log.values().stream().flatMap(List::stream).map(ExactlyOnceTest::line).sorted().collect(Collectors.toList()),
          store.lines().stream().sorted().collect(Collectors.toList()),
          name);
      log.forEach((partition, records) ->
          assertEquals(records.get(records.size() - 1).kafkaOffset() + 1, committed.get(partition), name));
    }

    private void step(Member member, int choice) {
      if (choice == 0) {
        members.set(members.indexOf(member), new Member());
        zombies.add(member);
        member.positions.keySet().forEach(this::assign);
      } else if (choice == 1 && !member.positions.isEmpty()) {
        TopicPartition moved = member.positions.keySet().iterator().next();
        commit(member);
        member.revoke(moved);
        assign(moved);
      } else if (choice < 4 && !store.delayed.isEmpty()) {
        store.delayed.remove(random.nextInt(store.delayed.size())).run();
      } else if (choice < 7 && !zombies.isEmpty()) {
        zombies.get(random.nextInt(zombies.size())).poll();
      } else if (choice < 9) {
        commit(member);
      } else {
        member.poll();
      }
    }

    private void assign(TopicPartition partition) {
      Member member = members.get(random.nextInt(members.size()));
      member.positions.put(partition, committed.getOrDefault(partition, 0L));
    }

    private void commit(Member member) {
      committed.putAll(member.worker.commit());
      Set<String> stored = new HashSet<>(store.lines());
      committed.forEach((partition, offset) -> assertTrue(
          log.get(partition).stream()
              .allMatch(record -> record.kafkaOffset() >= offset || stored.contains(line(record))),
          name));
    }

    private final class Member {
      final Worker worker = new Worker(store, Map.of(
          "s3.prefix", "shared",
          "flush.records", Integer.toString(1 + random.nextInt(20)),
          "flush.bytes", Integer.toString(1 + random.nextInt(3_000)),
          "flush.interval.ms", Integer.toString(random.nextInt(300))));
      final Map<TopicPartition, Long> positions = new HashMap<>();
      final List<SinkRecord> batch = new ArrayList<>();

      void poll() {
        worker.nowMs += random.nextInt(100);
        if (batch.isEmpty()) {
          positions.replaceAll(this::fetch);
        }
        if (worker.put(batch)) {
          batch.clear();
        }
      }

      private long fetch(TopicPartition partition, long position) {
        List<SinkRecord> records = log.get(partition).stream()
            .filter(record -> record.kafkaOffset() >= position).limit(random.nextInt(7)).collect(Collectors.toList());
        batch.addAll(records);
        return records.isEmpty() ? position : records.get(records.size() - 1).kafkaOffset() + 1;
      }

      void revoke(TopicPartition partition) {
        worker.task.close(List.of(partition));
        worker.delivered.remove(partition);
        positions.remove(partition);
        batch.removeIf(record -> partition.equals(new TopicPartition(record.topic(), record.kafkaPartition())));
      }
    }
  }
}
