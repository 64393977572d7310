package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.openlineage.client.OpenLineage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Debezium's records on their way into a topic and out of it, alone and after other transforms. */
class ChangeEventsTest {
  private static final Schema SOURCE = texts("db", "schema", "table").build();
  private static final Schema ZONED = SchemaBuilder.string().name("io.debezium.time.ZonedTimestamp").build();
  private static final Schema STAFF = texts("id", "email").field("since", ZONED).optional().build();
  private static final Schema SITES = texts("id", "city").optional().build();

  private final Map<String, String> settings = new HashMap<>(Map.of(
      "job.name", UUID.randomUUID().toString(), "input.namespace", "in://", "output.namespace", "out://"));
  private final InputTransform<SinkRecord> first = new InputTransform<>();
  private final JobLineage lineage = new JobLineage(topic -> new LineageSettings(settings).outputName(topic));
  private long offset;
  private long nowMs;

  @AfterEach
  void close() {
    first.close();
  }

  @Test
  void eachTableFeedsItsOwnTopicUnderFlatNames() {
    capture("staff", change("staff", STAFF, 1));
    capture("sites", change("sites", SITES, 2));
    OpenLineage.RunEvent event = event();

    assertEquals("{city=hr.public.sites.city, id=hr.public.sites.id}", sources(event, 0));
    assertEquals("{email=hr.public.staff.email, id=hr.public.staff.id, since=hr.public.staff.since}",
        sources(event, 1));
    assertEquals("id:string email:string since:timestamp", fields(event.getInputs().get(1).getFacets()));
    assertEquals("id:string email:string since:string", fields(event.getOutputs().get(1).getFacets()));
  }

  @Test
  void oneRecordShowsAnAlteredTable() {
    for (int record = 0; record < 100; record++) {
      capture("sites", change("sites", SITES, 1));
    }
    event();
    capture("sites", change("sites", texts("id", "town").optional().build(), 1));
    assertEquals("{id=hr.public.sites.id, town=hr.public.sites.town}", sources(event(), 0));
  }

  @Test
  void aPartitionThatLagsDoesNotBringTheOldColumnsBack() {
    sink(change("sites", texts("id", "town").optional().build(), 2), ChangeEventsTest::unwrapped);
    for (int record = 0; record < 100; record++) {
      sink(change("sites", SITES, 1), ChangeEventsTest::unwrapped);
    }
    assertEquals("{_cdc=changes.id, id=changes.id, town=changes.town}", sources(event(), 0));
  }

  @Test
  void tombstonesAndHeartbeatsAreNoChanges() {
    Schema heartbeat = SchemaBuilder.struct().name("io.debezium.connector.common.Heartbeat").build();
    try (LineageTransform<SourceRecord> transform = new LineageTransform<>()) {
      settings.put("openlineage.transport.type", "noop");
      transform.configure(settings);
      for (SourceRecord record : List.of(
          new SourceRecord(null, null, "staff", null, null),
          new SourceRecord(null, null, "beats", heartbeat, new Struct(heartbeat)))) {
        assertSame(record, transform.apply(record));
      }
      Reporter reporter = Reporter.join(new LineageSettings(settings));
      assertTrue(reporter.lineage().examine(0, true).isEmpty());
      assertEquals(0, reporter.lineage().tableTap("hr.public.staff", "staff").rows());

      Struct change = change("staff", STAFF, 1);
      transform.apply(new SourceRecord(null, null, "staff", change.schema(), change));
      assertEquals(1, reporter.lineage().tableTap("hr.public.staff", "staff").rows());
      reporter.leave();
    }
  }

  @Test
  void aTableHasItsOwnColumnsAndItsNameInTheCatalog() {
    settings.putAll(Map.of("output.name", "hr/history", "output.symlink.namespace", "http://catalog",
        "output.symlink.name", "hr.history", "output.schema", json("[{'name':'id','type':'long'},"
            + "{'name':'phone','type':'string'},"
            + "{'name':'_cdc','type':'struct','fields':[{'name':'op','type':'string'}]}]")));
    sink(change("staff", STAFF, 1), ChangeEventsTest::unwrapped);
    OpenLineage.RunEvent event = event();
    OpenLineage.DatasetFacets table = event.getOutputs().get(0).getFacets();

    // The email is dropped, nothing is known of the phone, and without the key _cdc has nothing of the row.
    assertEquals("{_cdc=, id=changes.id}", sources(event, 0));
    assertEquals("id:long phone:string _cdc:struct", fields(table));
    assertEquals("id:string email:string since:string", fields(event.getInputs().get(0).getFacets()));
    assertEquals("hr.history", table.getSymlinks().getIdentifiers().get(0).getName());
  }

  @Test
  void cdcIsNoFieldOfTheTopicEvenWhereTheRecordWasNotSeenBefore() {
    Struct row = unwrapped(change("sites", SITES, 1));
    lineage.tap("changes", "changes", 0).offer(0, row.schema(), row, null);
    OpenLineage.RunEvent event = event();
    assertEquals("id:string city:string", fields(event.getInputs().get(0).getFacets()));
    assertEquals("{_cdc=changes.id, city=changes.city, id=changes.id}", sources(event, 0));
  }

  @Test
  void whatAnUnknownTransformMadeIsLeftOutUnlessItIsAConstant() {
    settings.put("output.constants", "region");
    sink(new Struct(texts("id", "email").build()), read -> new Struct(texts("id", "contact", "region").build()));
    OpenLineage.RunEvent event = event();
    assertEquals("id:string email:string", fields(event.getInputs().get(0).getFacets()));
    assertEquals("{id=changes.id, region=}", sources(event, 0));
  }

  @Test
  void anEnvelopeThatIsStoredWholeHoldsEveryColumn() {
    sink(change("sites", SITES, 1), read -> read);
    assertEquals("{after=changes.id changes.city, before=changes.id changes.city, op=, source=, ts_ms=}",
        sources(event(), 0));
  }

  @Test
  void soDoesOneInJsonWithItsSchema() {
    String value = json("{'schema':{'type':'struct'},'payload':{'before':null,'after':{'id':1},"
        + "'source':{'db':'hr'},'op':'c','ts_ms':1}}");
    for (int record = 0; record < 30; record++) {
      lineage.tap("changes", "changes", 0)
          .offer(record, null, value, new SinkRecord("changes", 0, null, null, null, value, record));
    }
    assertEquals("{payload=changes.id, schema=}", sources(event(), 0));
  }

  @Test
  void aClosedChainLeavesNothingForTheNextTaskOnItsThread() {
    first.apply(new SinkRecord("changes", 0, null, null, null, "x", 0));
    first.close();
    assertEquals(null, InputTransform.read());
  }

  @ParameterizedTest
  @CsvSource({"output.schema,id long", "output.schema,{}", "output.schema,[{}]", "output.symlink.name,hr.staff",
      "output.symlink.namespace,'a,b'"})
  void namesABadSetting(String name, String value) {
    settings.put(name, value);
    assertTrue(assertThrows(ConfigException.class, () -> new LineageSettings(settings)).getMessage().contains(name));
  }

  private void capture(String topic, Struct change) {
    lineage.tableTap(ChangeEvents.table(change), topic)
        .offer(offset++, change.schema(), change, new SourceRecord(null, null, topic, change.schema(), change));
  }

  private void sink(Struct value, UnaryOperator<Struct> transform) {
    first.apply(new SinkRecord("changes", 0, null, null, value.schema(), value, offset));
    Struct written = transform.apply(value);
    lineage.tap("changes", "changes", 0).offer(offset++, written.schema(), written, InputTransform.read());
  }

  private OpenLineage.RunEvent event() {
    Report report = lineage.examine(nowMs += 250, false).orElseThrow();
    assertFalse(report.isHeartbeat);
    return new Events(new LineageSettings(settings)).of(report, true);
  }

  private static String sources(OpenLineage.RunEvent event, int output) {
    Map<String, String> sources = new TreeMap<>();
    event.getOutputs().get(output).getFacets().getColumnLineage().getFields().getAdditionalProperties()
        .forEach((name, field) -> sources.put(name,
            field.getInputFields().stream().map(each -> each.getName() + "." + each.getField()).collect(joining(" "))));
    return sources.toString();
  }

  private static String fields(OpenLineage.DatasetFacets facets) {
    return facets.getSchema().getFields().stream().map(each -> each.getName() + ":" + each.getType())
        .collect(joining(" "));
  }

  private static Struct change(String table, Schema row, long timeMs) {
    Schema envelope = SchemaBuilder.struct().field("before", row).field("after", row).field("source", SOURCE)
        .field("op", Schema.STRING_SCHEMA).field("ts_ms", Schema.INT64_SCHEMA).build();
    return new Struct(envelope).put("op", "c").put("ts_ms", timeMs)
        .put("source", new Struct(SOURCE).put("db", "hr").put("schema", "public").put("table", table));
  }

  /** A row with the fields that Iceberg's DebeziumTransform gives it. */
  private static Struct unwrapped(Struct change) {
    SchemaBuilder row = SchemaBuilder.struct();
    change.schema().field("after").schema().fields().forEach(field -> row.field(field.name(), field.schema()));
    return new Struct(row.field("_cdc", texts("op", "ts", "source", "target").field("key", texts("id").build())));
  }

  private static SchemaBuilder texts(String... names) {
    SchemaBuilder struct = SchemaBuilder.struct();
    List.of(names).forEach(name -> struct.field(name, Schema.OPTIONAL_STRING_SCHEMA));
    return struct;
  }

  private static String json(String text) {
    return text.replace('\'', '"');
  }
}
