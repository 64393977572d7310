package io.lineagelab.connect.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineEncoderTest {
  private static final String KAFKA = "\"_kafka\":{\"partition\":2,\"offset\":7,\"timestamp\":99,\"key\":null}}\n";

  private static String line(Object key, Object value) {
    SinkRecord record = new SinkRecord("orders", 2, null, key, null, value, 7, 99L, TimestampType.CREATE_TIME);
    return new String(LineEncoder.encode(record), UTF_8);
  }

  private static String raw(byte[] value) {
    return "{\"_raw\":\"" + Base64.getEncoder().encodeToString(value) + "\"," + KAFKA;
  }

  private static void assertLimit(String largest, String tooLarge) {
    assertTrue(line(null, largest).startsWith(largest.substring(0, largest.length() - 1)));
    assertEquals(raw(tooLarge.getBytes(UTF_8)), line(null, tooLarge));
  }

  @ParameterizedTest
  @ValueSource(strings = {
      "\"price\":10.50", "\"n\":123456789012345678901234567890.10", "\"n\":-0.0", "\"n\":1E+999", "\"\":null",
      "\"a\":\"caf\u00e9 \ud83d\ude00 \ufffd\"", "\"a\":\"\\ud83d\\ude00\\n\\u0000\"", "\"a\":\"\\\\ud800\"",
      "\"a\":{\"_kafka\":1,\"_raw\":[{}]}", "\"a\":{\"x\":1},\"b\":{\"x\":1}"})
  void keepsAnObjectsOwnBytes(String fields) {
    assertEquals("{" + fields + "," + KAFKA, line(null, ("{" + fields + "}").getBytes(UTF_8)));
  }

  @Test
  void putsAPrettyObjectOnOneLine() {
    assertEquals("{  \"a\": 1," + KAFKA, line(null, " \n{\r\n\"a\": 1\r\n}\r\n"));
    assertEquals("{" + KAFKA, line(null, "{ }"));
  }

  /** Each character of these strings stands for one byte. */
  @ParameterizedTest
  @ValueSource(strings = {
      "", " ", "null", "12", "\"text\"", "[{\"a\":1}]", "{", "{\"a\":", "{\"a\":1,}", "{'a':1}", "{\"a\":01}",
      "{\"a\":1} x", "{\"a\":1}{}", "{\"a\":1}}", "{\"a\":1}\0", "{\"a\":NaN}", "{\"a\":-Infinity}", "{\"a\":1/**/}",
      "{\"a\":1,\"a\":1}", "{\"a\":1,\"\\u0061\":2}", "{\"a\":[{\"b\":1,\"b\":2}]}", "{\"a\":\"line\nbreak\"}",
      "{\"a\":\"\\x\"}", "{\"a\":\"\\ud800\"}", "{\"a\":\"\\udc00\\ud800\"}", "{\"\\udfff\":1}",
      "{\"_kafka\":1}", "{\"_raw\":null}", "{\"\\u005fraw\":1}", "\u00ef\u00bb\u00bf{\"a\":1}",
      "{\"a\":\"\u00ff\"}", "{\"a\":\"\u00c0\u00af\"}", "{\"a\":\"\u00ed\u00a0\u0080\"}"})
  void keepsAnythingElseWhole(String text) {
    byte[] value = text.getBytes(ISO_8859_1);
    assertEquals(raw(value), line(null, value));
  }

  @Test
  void doesNotGuessAnotherEncoding() {
    byte[] value = "{\"a\":1}".getBytes(UTF_16LE);
    assertEquals(raw(value), line(null, value));
  }

  @Test
  void drawsItsLimitsWhereItSays() {
    assertLimit("{\"a\":" + "[".repeat(63) + "]".repeat(63) + "}", "{\"a\":" + "[".repeat(64) + "]".repeat(64) + "}");
    assertLimit("{\"a\":" + "1".repeat(1_000) + "}", "{\"a\":" + "1".repeat(1_001) + "}");
    assertLimit("{\"" + "a".repeat(50_000) + "\":1}", "{\"" + "a".repeat(50_001) + "\":1}");
    String text = "x".repeat((8 << 20) - "{\"a\":\"\"}".length());
    assertLimit("{\"a\":\"" + text + "\"}", "{\"a\":\"" + text + "x\"}");
  }

  @Test
  void writesTombstonesAndKeys() {
    assertEquals("{\"_raw\":null," + KAFKA, line(null, null));
    assertTrue(line("a\"\n".getBytes(UTF_8), null).endsWith("\"key\":\"a\\\"\\n\"}}\n"));
    assertTrue(line(new byte[] {-1}, null).endsWith("\"key\":null,\"key_base64\":\"/w==\"}}\n"));
    assertTrue(line(42L, null).endsWith("\"key\":\"42\"}}\n"));
  }

  @Test
  void writesStructsAndMaps() {
    Schema schema = SchemaBuilder.struct()
        .field("price", Decimal.schema(2)).field("day", Date.SCHEMA).field("time", Time.SCHEMA)
        .field("at", Timestamp.SCHEMA).field("blob", Schema.BYTES_SCHEMA)
        .field("note", SchemaBuilder.string().optional().defaultValue("none").build())
        .field("rates",
            SchemaBuilder.map(Schema.INT32_SCHEMA, SchemaBuilder.array(Schema.FLOAT64_SCHEMA).build()).build())
        .build();
    Struct order = new Struct(schema)
        .put("price", new BigDecimal("10.50")).put("day", new java.util.Date(86_400_000))
        .put("time", new java.util.Date(1_500)).put("at", new java.util.Date(1_500))
        .put("blob", ByteBuffer.wrap(new byte[] {1, 2})).put("rates", Map.of(1, List.of(0.1, Double.NaN)));
    assertEquals("{\"price\":10.50,\"day\":\"1970-01-02\",\"time\":\"00:00:01.5\",\"at\":\"1970-01-01T00:00:01.500Z\","
        + "\"blob\":\"AQI=\",\"note\":null,\"rates\":{\"1\":[0.1,\"NaN\"]}," + KAFKA, line(null, order));
    assertEquals("{\"a\":{\"b\":true}," + KAFKA, line(null, Map.of("a", Map.of("b", true))));
    assertEquals(raw("{\"_raw\":1}".getBytes(UTF_8)), line(null, Map.of("_raw", 1)));
  }

  @Test
  void givesOneReadableLineForAnyMutationOfARecord() {
    Random random = new Random(1);
    byte[] order = "{\"id\": \"\u00e9\\u00e9\", \"p\": -1.5e3, \"t\": [true, {\"x\": null}] }".getBytes(UTF_8);
    byte[] syntax = "{}[]\",:\\\n\r 0ud".getBytes(UTF_8);
    int kept = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] value = Arrays.copyOf(order, order.length - (round % 10 == 0 ? random.nextInt(order.length) : 0));
      value[random.nextInt(value.length)] =
          round % 2 == 0 ? syntax[random.nextInt(syntax.length)] : (byte) random.nextInt();
      String line = line(null, value);
      assertEquals(1, line.lines().count(), line);
      assertTrue(StrictJson.isArchivableObject(line.replaceAll("_(raw|kafka)", "$1").getBytes(UTF_8)), line);
      kept += line.equals(raw(value)) ? 0 : 1;
    }
    assertTrue(kept > 1_000 && kept < 19_000, "both outcomes occur");
  }
}
