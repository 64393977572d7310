package io.lineagelab.connect.s3;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;

/** Tells whether bytes are one JSON object that every reader understands alike. */
final class StrictJson {
  static final int MAX_BYTES = 8 << 20;
  static final int MAX_DEPTH = 64;
  static final int MAX_NUMBER_DIGITS = 1_000;
  static final int MAX_NAME_CHARS = 50_000;

  private static final char REPLACEMENT_CHARACTER = 0xFFFD;
  private static final JsonFactory JSON = JsonFactory.builder()
      .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
      // A shared table of names would let one record's verdict depend on the records before it.
      .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
      .streamReadConstraints(StreamReadConstraints.builder()
          .maxNestingDepth(MAX_DEPTH)
          .maxNumberLength(MAX_NUMBER_DIGITS)
          .build())
      .build();

  private StrictJson() {}

  /** The text of these bytes, or null if they are not UTF-8. */
  static String utf8(byte[] bytes) {
    String text = new String(bytes, StandardCharsets.UTF_8);
    if (text.indexOf(REPLACEMENT_CHARACTER) < 0) {
      return text;
    }
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException invalid) {
      return null;
    }
  }

  /** Whether the value is such an object, and has no field that the archive's own would collide with. */
  static boolean isArchivableObject(byte[] value) {
    // Parsed as text, since on bytes Jackson would accept a byte order mark, UTF-16 and overlong UTF-8.
    String text = value.length > MAX_BYTES ? null : utf8(value);
    if (text == null) {
      return false;
    }
    boolean hasEscapes = text.contains("\\u");
    try (JsonParser parser = JSON.createParser(text)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return false;
      }
      while (!parser.getParsingContext().inRoot()) {
        JsonToken token = parser.nextToken();
        if (token == JsonToken.FIELD_NAME && !isAllowedName(parser)) {
          return false;
        }
        boolean isText = token == JsonToken.FIELD_NAME || token == JsonToken.VALUE_STRING;
        if (hasEscapes && isText && hasLoneSurrogate(parser.getText())) {
          return false;
        }
      }
      return parser.nextToken() == null;
    } catch (IOException malformed) {
      return false;
    }
  }

  private static boolean isAllowedName(JsonParser parser) throws IOException {
    String name = parser.currentName();
    boolean isTopLevel = parser.getParsingContext().getNestingDepth() == 1;
    return name.length() <= MAX_NAME_CHARS && !(isTopLevel && (name.equals("_kafka") || name.equals("_raw")));
  }

  private static boolean hasLoneSurrogate(String text) {
    return text.codePoints().anyMatch(point -> point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE);
  }
}
