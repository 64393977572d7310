package io.lineagelab.connect.lineage;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.ConcurrentModificationException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the fields of one schemaless value: the path of each, with its JSON type. */
final class JsonShape {
  static final String NULL = "null";
  static final String OBJECT = "object";
  static final int MAX_BYTES = 1 << 20;
  static final int MAX_FIELDS = 2_000;
  static final int MAX_DEPTH = 8;

  private static final JsonFactory JSON = JsonFactory.builder()
      .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
      .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
      .build();

  private final Map<List<String>, String> types = new LinkedHashMap<>();

  private JsonShape() {}

  /** Empty for anything but a JSON object or a map, and for one beyond the limits. */
  static Optional<Map<List<String>, String>> of(Object value) {
    JsonShape shape = new JsonShape();
    try {
      if (value instanceof Map) {
        shape.readMap(List.of(), (Map<?, ?>) value);
      } else {
        shape.readText(text(value));
      }
      return Optional.of(shape.types);
    } catch (IOException | ConcurrentModificationException unusable) {
      // The sink has the same map by now, and is free to change it.
      return Optional.empty();
    }
  }

  private static String text(Object value) throws IOException {
    if (value instanceof String && ((String) value).length() <= MAX_BYTES) {
      return (String) value;
    }
    Object bytes = value instanceof byte[] ? ByteBuffer.wrap((byte[]) value) : value;
    if (bytes instanceof ByteBuffer && ((ByteBuffer) bytes).remaining() <= MAX_BYTES) {
      return StandardCharsets.UTF_8.newDecoder().decode(((ByteBuffer) bytes).duplicate()).toString();
    }
    throw new IOException("not text, or too long");
  }

  private void readText(String text) throws IOException {
    try (JsonParser parser = JSON.createParser(text)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new IOException("not an object");
      }
      readObject(List.of(), parser);
      if (parser.nextToken() != null) {
        throw new IOException("text after the object");
      }
    }
  }

  private void readObject(List<String> parent, JsonParser parser) throws IOException {
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parser.currentName();
      JsonToken token = parser.nextToken();
      List<String> path = add(parent, name, typeOfToken(token));
      if (token == JsonToken.START_OBJECT && path.size() < MAX_DEPTH) {
        readObject(path, parser);
      } else {
        parser.skipChildren();
      }
    }
  }

  private void readMap(List<String> parent, Map<?, ?> map) throws IOException {
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      List<String> path = add(parent, String.valueOf(entry.getKey()), typeOfValue(entry.getValue()));
      if (entry.getValue() instanceof Map && path.size() < MAX_DEPTH) {
        readMap(path, (Map<?, ?>) entry.getValue());
      }
    }
  }

  private List<String> add(List<String> parent, String name, String type) throws IOException {
    if (types.size() == MAX_FIELDS) {
      throw new IOException("too many fields");
    }
    List<String> path = new ArrayList<>(parent);
    path.add(name);
    types.put(path, type);
    return path;
  }

  private static String typeOfToken(JsonToken token) {
    switch (token) {
      case VALUE_NULL:
        return NULL;
      case START_OBJECT:
        return OBJECT;
      case START_ARRAY:
        return "array";
      case VALUE_STRING:
        return "string";
      default:
        return token.isBoolean() ? "boolean" : "number";
    }
  }

  private static String typeOfValue(Object value) {
    if (value == null) {
      return NULL;
    }
    if (value instanceof Map) {
      return OBJECT;
    }
    if (value instanceof Collection) {
      return "array";
    }
    if (value instanceof Number) {
      return "number";
    }
    return value instanceof Boolean ? "boolean" : "string";
  }
}
