package io.lineagelab.connect.lineage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;

class ColumnsTest {
  @Test
  void spellsPlainOptionalAndLogicalTypesAsSparkDoes() {
    Schema schema = SchemaBuilder.struct()
        .field("a", Schema.INT8_SCHEMA).field("b", Schema.INT16_SCHEMA).field("c", Schema.OPTIONAL_INT32_SCHEMA)
        .field("d", Schema.INT64_SCHEMA).field("e", Schema.FLOAT32_SCHEMA).field("f", Schema.FLOAT64_SCHEMA)
        .field("g", Schema.BOOLEAN_SCHEMA).field("h", Schema.OPTIONAL_BYTES_SCHEMA)
        .field("status", SchemaBuilder.string().name("shop.Status").doc("An enum.").build())
        .field("price", Decimal.builder(2).parameter("connect.decimal.precision", "10").optional().build())
        .field("rate", Decimal.schema(4))
        .field("day", Date.SCHEMA).field("time", Time.SCHEMA).field("at", Timestamp.builder().optional().build())
        .build();
    List<Column> columns = ConnectColumns.of(schema);
    assertEquals("[a:byte, b:short, c:integer, d:long, e:float, f:double, g:boolean, h:binary, status:string, "
        + "price:decimal(10,2), rate:decimal, day:date, time:time, at:timestamp]", columns.toString());
    assertEquals("An enum.", columns.get(8).description);
  }

  @Test
  void nestsRecordsArraysMapsAndUnions() {
    Schema address = SchemaBuilder.struct().name("shop.Address").optional().field("zip", Schema.STRING_SCHEMA).build();
    Schema union = SchemaBuilder.struct().name("io.confluent.connect.avro.Union")
        .field("int", Schema.OPTIONAL_INT32_SCHEMA).field("Address", address).build();
    Schema schema = SchemaBuilder.struct()
        .field("to", address)
        .field("stops", SchemaBuilder.array(address).build())
        .field("tags", SchemaBuilder.map(Schema.STRING_SCHEMA, union).build())
        .build();
    assertEquals("[to:struct[zip:string], stops:array[_element:struct[zip:string]], "
        + "tags:map[key:string, value:union[int:integer, Address:struct[zip:string]]]]",
        ConnectColumns.of(schema).toString());
  }

  @Test
  void stopsAtARecordThatContainsItself() {
    SchemaBuilder node = SchemaBuilder.struct().name("shop.Node").optional().field("id", Schema.INT64_SCHEMA);
    node.field("next", node);
    assertEquals("[id:long, next:struct]", ConnectColumns.of(node.build()).toString());
  }

  @Test
  void bytesTextAndMapsHaveTheSameShape() {
    String text = "{\"a\":1,\"b\":{\"c\":1.5,\"d\":[1]},\"e\":true,\"b.c\":\"x\"}";
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    Object map = Map.of("a", 1L, "b", Map.of("c", 1.5, "d", List.of(1)), "e", true, "b.c", "x");
    for (Object value : List.of(text, bytes, ByteBuffer.wrap(bytes), map)) {
      assertEquals(
          Optional.of(Map.of(List.of("a"), "number", List.of("b"), "object", List.of("b", "c"), "number",
              List.of("b", "d"), "array", List.of("e"), "boolean", List.of("b.c"), "string")),
          JsonShape.of(value));
    }
  }

  @Test
  void anythingButOneObjectWithinTheLimitsHasNoShape() {
    String wide = IntStream.rangeClosed(0, JsonShape.MAX_FIELDS)
        .mapToObj(field -> "\"f" + field + "\":1").collect(Collectors.joining(",", "{", "}"));
    for (Object value : Arrays.asList(null, 5, "", "[]", "{", "{} x", "{\"a\":1,\"a\":1}", "{\"a\":NaN}", wide,
        new byte[] {'{', '"', -1, '"', ':', '1', '}'}, "{\"a\":" + "[".repeat(100_000),
        "{\"a\":\"" + "x".repeat(JsonShape.MAX_BYTES) + "\"}")) {
      assertEquals(Optional.empty(), JsonShape.of(value));
    }
    assertEquals(JsonShape.MAX_DEPTH, JsonShape.of("{\"a\":".repeat(50) + "1" + "}".repeat(50)).orElseThrow().size());
  }

  @Test
  void aMutatedOrderHasAtMostItsOwnFields() {
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      byte[] value = Orders.VALID.getBytes(StandardCharsets.UTF_8);
      value[random.nextInt(value.length)] = (byte) random.nextInt();
      assertTrue(JsonShape.of(value).map(Map::size).orElse(0) <= 6);
    }
  }
}
