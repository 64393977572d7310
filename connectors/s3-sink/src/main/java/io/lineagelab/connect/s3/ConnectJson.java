package io.lineagelab.connect.s3;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;

/** Turns whatever a converter hands over into bytes: bytes and text as they are, anything else as JSON. */
final class ConnectJson {
  private static final JsonFactory JSON = JsonFactory.builder()
      // What is nested too deeply is written all the same, and then kept in _raw.
      .streamWriteConstraints(StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
      .build();

  private ConnectJson() {}

  static byte[] bytesOf(Schema schema, Object value) {
    if (value instanceof byte[]) {
      return (byte[]) value;
    }
    if (value instanceof ByteBuffer) {
      ByteBuffer buffer = ((ByteBuffer) value).duplicate();
      byte[] bytes = new byte[buffer.remaining()];
      buffer.get(bytes);
      return bytes;
    }
    if (value instanceof String) {
      return ((String) value).getBytes(StandardCharsets.UTF_8);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(bytes)) {
      write(json, schema, value);
    } catch (IOException impossibleInMemory) {
      throw new UncheckedIOException(impossibleInMemory);
    }
    return bytes.toByteArray();
  }

  private static void write(JsonGenerator json, Schema schema, Object value) throws IOException {
    if (value == null) {
      json.writeNull();
    } else if (value instanceof Struct) {
      writeStruct(json, (Struct) value);
    } else if (value instanceof Map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        json.writeFieldName(name(schema == null ? null : schema.keySchema(), entry.getKey()));
        write(json, schema == null ? null : schema.valueSchema(), entry.getValue());
      }
      json.writeEndObject();
    } else if (value instanceof Collection) {
      json.writeStartArray();
      for (Object element : (Collection<?>) value) {
        write(json, schema == null ? null : schema.valueSchema(), element);
      }
      json.writeEndArray();
    } else if (value instanceof Boolean) {
      json.writeBoolean((Boolean) value);
    } else if (isFiniteNumber(value)) {
      json.writeNumber(value.toString());
    } else {
      json.writeString(text(schema, value));
    }
  }

  private static boolean isFiniteNumber(Object value) {
    return value instanceof BigDecimal || value instanceof Number && Double.isFinite(((Number) value).doubleValue());
  }

  private static void writeStruct(JsonGenerator json, Struct struct) throws IOException {
    json.writeStartObject();
    for (Field field : struct.schema().fields()) {
      json.writeFieldName(field.name());
      // Struct.get would put the field's default in place of a null that the record really holds.
      write(json, field.schema(), struct.getWithoutDefault(field.name()));
    }
    json.writeEndObject();
  }

  private static String name(Schema schema, Object key) {
    boolean isComposite = key instanceof Struct || key instanceof Map || key instanceof Collection;
    return isComposite ? new String(bytesOf(schema, key), StandardCharsets.UTF_8) : text(schema, key);
  }

  private static String text(Schema schema, Object value) {
    if (value instanceof byte[] || value instanceof ByteBuffer) {
      return Base64.getEncoder().encodeToString(bytesOf(schema, value));
    }
    if (value instanceof Date) {
      return formatOf(schema).format(Instant.ofEpochMilli(((Date) value).getTime()).atOffset(ZoneOffset.UTC));
    }
    return String.valueOf(value);
  }

  private static DateTimeFormatter formatOf(Schema schema) {
    String logicalType = schema == null ? null : schema.name();
    if (org.apache.kafka.connect.data.Date.LOGICAL_NAME.equals(logicalType)) {
      return DateTimeFormatter.ISO_LOCAL_DATE;
    }
    return Time.LOGICAL_NAME.equals(logicalType) ? DateTimeFormatter.ISO_LOCAL_TIME : DateTimeFormatter.ISO_INSTANT;
  }
}
