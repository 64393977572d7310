package io.lineagelab.connect.s3;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkSettingsTest {
  @ParameterizedTest
  @CsvSource({
      "s3.bucket,s3://landing", "s3.bucket,''", "s3.prefix,{date}", "s3.prefix,s3://landing/x",
      "s3.endpoint,minio:9000", "s3.access.key.id,alone",
      "flush.records,0", "flush.bytes,many", "flush.interval.ms,-1"})
  void namesABadSetting(String name, String value) {
    Map<String, String> properties = new HashMap<>(Map.of("s3.bucket", "landing"));
    properties.put(name, value);
    String message = assertThrows(ConfigException.class, () -> new S3SinkConnector().start(properties)).getMessage();
    assertTrue(message.contains(name), message);
  }

  @Test
  void anEmptyPrefixIsTheBucketItself() {
    assertEquals("", new SinkSettings(Map.of("s3.bucket", "landing", "s3.prefix", "")).folder("orders"));
  }

  @Test
  void connectHidesTheSecret() {
    assertEquals(ConfigDef.Type.PASSWORD, new S3SinkConnector().config().configKeys().get("s3.secret.access.key").type);
  }
}
