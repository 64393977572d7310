package io.lineagelab.connect.s3;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.apache.kafka.connect.sink.SinkRecord;

/** Writes a record as one line of the archive. */
final class LineEncoder {
  private LineEncoder() {}

  static byte[] encode(SinkRecord record) {
    if (record.value() == null) {
      return ending("{\"_raw\":null,", record);
    }
    byte[] value = ConnectJson.bytesOf(record.valueSchema(), record.value());
    if (!StrictJson.isArchivableObject(value)) {
      return ending("{\"_raw\":\"" + Base64.getEncoder().encodeToString(value) + "\",", record);
    }
    // The record's own bytes are kept, not written anew, so numbers keep their digits.
    int start = 0;
    while (value[start] != '{') {
      start++;
    }
    int closingBrace = lastNonBlankBefore(value, value.length);
    int last = lastNonBlankBefore(value, closingBrace);
    byte[] ending = ending(last == start ? "" : ",", record);
    int length = last + 1 - start;
    byte[] line = new byte[length + ending.length];
    for (int index = 0; index < length; index++) {
      // In valid JSON a line break can only stand between tokens.
      byte next = value[start + index];
      line[index] = next == '\n' || next == '\r' ? (byte) ' ' : next;
    }
    System.arraycopy(ending, 0, line, length, ending.length);
    return line;
  }

  private static int lastNonBlankBefore(byte[] json, int end) {
    int index = end - 1;
    while (json[index] == ' ' || json[index] == '\t' || json[index] == '\n' || json[index] == '\r') {
      index--;
    }
    return index;
  }

  /** The given text, then the _kafka field and the end of the line. */
  private static byte[] ending(String before, SinkRecord record) {
    StringBuilder text = new StringBuilder(before.length() + 160).append(before)
        .append("\"_kafka\":{\"partition\":").append(record.originalKafkaPartition())
        .append(",\"offset\":").append(record.originalKafkaOffset())
        .append(",\"timestamp\":").append(record.timestamp())
        .append(",\"key\":");
    appendKey(text, record);
    return text.append("}}\n").toString().getBytes(StandardCharsets.UTF_8);
  }

  private static void appendKey(StringBuilder text, SinkRecord record) {
    if (record.key() == null) {
      text.append("null");
      return;
    }
    byte[] bytes = ConnectJson.bytesOf(record.keySchema(), record.key());
    String key = StrictJson.utf8(bytes);
    if (key == null) {
      text.append("null,\"key_base64\":\"").append(Base64.getEncoder().encodeToString(bytes));
    } else {
      JsonStringEncoder.getInstance().quoteAsString(key, text.append('"'));
    }
    text.append('"');
  }
}
