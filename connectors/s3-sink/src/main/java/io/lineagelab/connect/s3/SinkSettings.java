package io.lineagelab.connect.s3;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;

/** The connector's settings, parsed and checked. */
final class SinkSettings {
  private static final String BUCKET = "s3.bucket";
  private static final String PREFIX = "s3.prefix";
  private static final String ENDPOINT = "s3.endpoint";
  private static final String REGION = "s3.region";
  private static final String ACCESS_KEY_ID = "s3.access.key.id";
  private static final String SECRET_ACCESS_KEY = "s3.secret.access.key";
  private static final String FLUSH_RECORDS = "flush.records";
  private static final String FLUSH_BYTES = "flush.bytes";
  private static final String FLUSH_INTERVAL_MS = "flush.interval.ms";
  private static final String TOPIC = "{topic}";
  private static final int MIB = 1 << 20;
  private static final int DAY_MS = 86_400_000;

  final String bucket;
  final String endpoint;
  final String region;
  final String accessKeyId;
  final Password secretAccessKey;
  final int flushRecords;
  final int flushBytes;
  final int flushIntervalMs;
  private final String prefix;

  SinkSettings(Map<String, String> properties) {
    AbstractConfig config = new AbstractConfig(definition(), properties, false);
    bucket = config.getString(BUCKET);
    prefix = config.getString(PREFIX).replaceAll("^/+|/+$", "");
    endpoint = config.getString(ENDPOINT);
    region = config.getString(REGION);
    accessKeyId = config.getString(ACCESS_KEY_ID);
    secretAccessKey = config.getPassword(SECRET_ACCESS_KEY);
    flushRecords = config.getInt(FLUSH_RECORDS);
    flushBytes = config.getInt(FLUSH_BYTES);
    flushIntervalMs = config.getInt(FLUSH_INTERVAL_MS);
    if (accessKeyId.isEmpty() != secretAccessKey.value().isEmpty()) {
      throw new ConfigException(
          "Only one of " + ACCESS_KEY_ID + " and " + SECRET_ACCESS_KEY + " is set. "
              + "Set both, or neither to use the AWS SDK's default credentials.");
    }
  }

  /** The start of the keys of a topic's objects: empty, or ending in a slash. */
  String folder(String topic) {
    return prefix.isEmpty() ? "" : prefix.replace(TOPIC, topic) + "/";
  }

  static ConfigDef definition() {
    return new ConfigDef()
        .define(BUCKET, Type.STRING, ConfigDef.NO_DEFAULT_VALUE, SinkSettings::checkBucket, Importance.HIGH,
            "The bucket, which must exist.")
        .define(PREFIX, Type.STRING, TOPIC, SinkSettings::checkPrefix, Importance.HIGH,
            "The folder in the bucket. {topic} stands for the topic's name.")
        .define(ENDPOINT, Type.STRING, "", SinkSettings::checkEndpoint, Importance.MEDIUM,
            "The URL of an S3-compatible store, which is then addressed path-style. Empty for AWS.")
        .define(REGION, Type.STRING, "us-east-1", new ConfigDef.NonEmptyString(), Importance.MEDIUM,
            "The bucket's region.")
        .define(ACCESS_KEY_ID, Type.STRING, "", new ConfigDef.NonNullValidator(), Importance.MEDIUM,
            "The access key. Empty for the AWS SDK's default credentials.")
        .define(SECRET_ACCESS_KEY, Type.PASSWORD, "", new ConfigDef.NonNullValidator(), Importance.MEDIUM,
            "The access key's secret.")
        .define(FLUSH_RECORDS, Type.INT, 100_000, Range.atLeast(1), Importance.LOW,
            "The most records in one object.")
        .define(FLUSH_BYTES, Type.INT, 16 * MIB, Range.between(1, 1024 * MIB), Importance.LOW,
            "The most bytes that a task holds, over all its partitions, before it stores the fullest.")
        .define(FLUSH_INTERVAL_MS, Type.INT, 10_000, Range.between(0, DAY_MS), Importance.MEDIUM,
            "The longest that a record waits to be stored.");
  }

  private static void checkBucket(String name, Object value) {
    if (value == null || !value.toString().matches("[A-Za-z0-9._-]+")) {
      throw new ConfigException(name, value, "give the bucket's name alone, without s3:// or a folder");
    }
  }

  private static void checkPrefix(String name, Object value) {
    if (value == null || value.toString().replace(TOPIC, "-").matches(".*([{}]|//).*")) {
      throw new ConfigException(name, value, "give a folder such as archive/{topic}; {topic} is the only placeholder");
    }
  }

  private static void checkEndpoint(String name, Object value) {
    if (value == null || !(value.toString().isEmpty() || isHttpUrl(value.toString()))) {
      throw new ConfigException(name, value, "give a URL such as http://minio:9000, or nothing for AWS");
    }
  }

  private static boolean isHttpUrl(String text) {
    try {
      return new URI(text).getHost() != null && text.matches("https?://.*");
    } catch (URISyntaxException malformed) {
      return false;
    }
  }
}
