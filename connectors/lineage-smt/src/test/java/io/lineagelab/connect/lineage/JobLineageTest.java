package io.lineagelab.connect.lineage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.junit.jupiter.api.Test;

/** What is reported, and when, on a clock that the test moves. */
class JobLineageTest {
  private static final String RENAMED_COLUMNS = Orders.COLUMNS.replace("price", "amount");

  private final Topic topic = new Topic();

  @Test
  void strayRecordsNeverShowWhateverTheBatches() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Topic orders = new Topic();
      // The first task sees only strays, and the others start a moment later.
      List<String> strays = new ArrayList<>(Orders.STRAYS);
      Collections.shuffle(strays, random);
      strays.subList(0, 2).forEach(stray -> orders.write(0, stray));
      orders.pass(random.nextInt(3_000));
      orders.write(3 + random.nextInt(3), Orders.VALID, random);
      for (int batch = 0; batch < 15; batch++) {
        orders.pass(random.nextInt(6_000));
        for (int left = 1 + random.nextInt(random.nextBoolean() ? 5 : 150); left > 0; left--) {
          orders.write(random.nextInt(3), random.nextInt(100) == 0 ? strays.get(random.nextInt(7)) : Orders.VALID);
        }
      }
      assertEquals(List.of(Orders.COLUMNS), orders.schemas(), "seed " + seed);
    }
  }

  @Test
  void aSingleOrderIsReportedOnceNothingFollows() {
    topic.write(0, Orders.VALID);
    topic.pass(3_000);
    assertEquals(List.of(), topic.reports);
    topic.pass(2_000);
    assertEquals(List.of(Orders.COLUMNS), topic.schemas());

    topic.write(0, Orders.MISSING_FIELD);
    topic.pass(5_000);
    assertEquals(List.of(Orders.COLUMNS), topic.schemas());
  }

  @Test
  void aTieBetweenTwoRecordsPublishesOnlyWhatBothHave() {
    topic.write(0, Orders.WRONG_TYPE);
    topic.write(0, Orders.EXTRA_FIELD);
    topic.pass(5_000);
    assertEquals(List.of(Orders.COLUMNS.replace("price:number, ", "")), topic.schemas());
  }

  @Test
  void aLoneRecordAfterARestartIsNotBelieved() {
    topic.offsets[0] = 1_000;
    topic.write(0, Orders.EXTRA_FIELD);
    topic.pass(60_000);
    assertEquals(List.of(), topic.reports);
  }

  @Test
  void aRecordDeliveredAgainIsCountedAndHeardOnce() {
    for (int delivery = 0; delivery < 5; delivery++) {
      topic.offsets[0] = 0;
      topic.write(0, Orders.EXTRA_FIELD);
      topic.pass(250);
    }
    topic.write(1, Orders.VALID);
    topic.write(2, Orders.VALID);
    topic.pass(2_000);
    assertEquals(List.of(Orders.COLUMNS), topic.schemas());
    assertEquals(3, topic.rows());
  }

  @Test
  void aRenameAndItsReturnAreOneStepEachAtAnyPace() {
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      Topic orders = new Topic();
      orders.write(1_000, Orders.VALID, random);
      orders.pass(250);
      int recordsPerLook = 1 + random.nextInt(100);
      for (String value : List.of(Orders.RENAMED, Orders.VALID)) {
        int stray = random.nextInt(100);
        for (int record = 0; record < 100; record++) {
          orders.write(random.nextInt(3), record == stray ? Orders.STRAYS.get(random.nextInt(7)) : value);
          orders.pass(record % recordsPerLook == 0 ? 250 : 0);
        }
        orders.pass(250);
      }
      assertEquals(List.of(Orders.COLUMNS, RENAMED_COLUMNS, Orders.COLUMNS), orders.schemas(), "seed " + seed);
    }
  }

  @Test
  void aBacklogReadPartitionByPartitionEndsWithTheNewSchema() {
    for (int partition = 0; partition < 3; partition++) {
      for (int record = 0; record < 333; record++) {
        topic.write(partition, record < 300 ? Orders.VALID : Orders.RENAMED);
        topic.pass(record % 100 == 50 ? 250 : 0);
      }
    }
    topic.pass(250);
    assertEquals(RENAMED_COLUMNS, topic.schemas().get(topic.schemas().size() - 1));
  }

  @Test
  void reportsAChangedTypeAnAddedFieldAndARemovedOne() {
    for (String value : List.of(Orders.VALID, Orders.WRONG_TYPE, Orders.EXTRA_FIELD, Orders.MISSING_FIELD)) {
      topic.write(100, value, new Random(0));
      topic.pass(250);
    }
    assertEquals(
        List.of(Orders.COLUMNS, Orders.COLUMNS.replace("number", "string"),
            Orders.COLUMNS.replace("]", ", coupon:string]"), Orders.COLUMNS.replace("item:string, ", "")),
        topic.schemas());
  }

  @Test
  void aBurstOfTwentyLikeStraysChangesNothing() {
    for (String stray : Orders.STRAYS) {
      topic.write(100, Orders.VALID, new Random(0));
      topic.pass(250);
      topic.write(20, stray, new Random(0));
      topic.pass(20_000);
    }
    assertEquals(List.of(Orders.COLUMNS), topic.schemas());
  }

  @Test
  void optionalAndNestedFieldsStay() {
    Random random = new Random(0);
    for (int record = 0; record < 10_000; record++) {
      String note = random.nextInt(10) < 4 ? ",\"note\":true" : "";
      String zip = random.nextInt(10) < 4 ? "null" : "1";
      topic.write(0, "{\"to\":{\"zip\":" + zip + "},\"never\":null,\"\":1,\"tags\":[{\"a\":1}]" + note + "}");
      topic.pass(record % 50 == 49 ? 250 : 0);
    }
    List<String> schemas = topic.schemas();
    assertTrue(schemas.size() <= 2, schemas.toString());
    assertEquals("[to:object[zip:number], tags:array, note:boolean]", schemas.get(schemas.size() - 1));
  }

  @Test
  void aTopicOfPlainTextHasDatasetsAndNoFields() {
    topic.write(100, "plain text", new Random(0));
    topic.write(0, "{\"ping\":1}");
    topic.pass(10_000);
    assertEquals(List.of("[]"), topic.schemas());
  }

  @Test
  void heartbeatsAreSparingAndStopWithTheRecords() {
    for (int look = 0; look < 400; look++) {
      topic.write(30, Orders.VALID, new Random(0));
      topic.pass(250);
    }
    assertEquals(4, topic.reports.size(), "in 100 s");
    topic.pass(600_000);
    assertEquals(5, topic.reports.size());
    assertEquals(12_000, topic.rows());
  }

  @Test
  void declaredSchemasAreBelievedAtOnceAndDoNotSwing() {
    Schema first = SchemaBuilder.struct().version(1).field("a", Schema.STRING_SCHEMA).build();
    Schema second = SchemaBuilder.struct().version(2).field("b", Schema.STRING_SCHEMA).build();
    for (int record = 0; record < 100; record++) {
      topic.lineage.tap("orders", "orders", 0)
          .offer(record, record % 2 == 0 || record > 60 ? first : second, null, null);
      topic.pass(250);
      assertEquals(record == 0 ? 1 : record < 83 ? 2 : 3, topic.schemas().size(), "record " + record);
    }
    assertEquals(List.of("[a:string]", "[b:string]", "[a:string]"), topic.schemas());
  }

  private static final class Topic {
    final JobLineage lineage = new JobLineage(name -> name);
    final List<Report> reports = new ArrayList<>();
    final long[] offsets = new long[3];
    private long nowMs;

    void write(int partition, String value) {
      lineage.tap("orders", "orders", partition)
          .offer(offsets[partition]++, Schema.OPTIONAL_BYTES_SCHEMA, value.getBytes(StandardCharsets.UTF_8), null);
    }

    void write(int count, String value, Random partitioner) {
      for (int record = 0; record < count; record++) {
        write(partitioner.nextInt(offsets.length), value);
      }
    }

    void pass(long durationMs) {
      for (long left = durationMs; left >= 250; left -= 250) {
        nowMs += 250;
        lineage.examine(nowMs, false).ifPresent(reports::add);
      }
    }

    List<String> schemas() {
      return reports.stream()
          .filter(report -> !report.isHeartbeat)
          .map(report -> report.edges.get(0).columns.toString())
          .collect(Collectors.toList());
    }

    long rows() {
      return reports.get(reports.size() - 1).edges.get(0).rows;
    }
  }
}
