package io.lineagelab.connect.lineage;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports a sink connector's lineage to OpenLineage, and passes every record on unchanged.
 *
 * <p>The task's thread only counts a record and leaves a reference to it in a {@link Tap}. Parsing and sending happen
 * on other threads.
 */
public final class LineageTransform<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  static final String VERSION = "0.1.0";

  private static final Logger LOG = LoggerFactory.getLogger(LineageTransform.class);
  private static final boolean KNOWS_ORIGINAL_TOPIC = knowsOriginalTopic();

  private Reporter reporter;
  /** Records come in runs from one partition, so the last tap is nearly always the next. */
  private Tap tap;
  private boolean warned;

  @Override
  public String version() {
    return VERSION;
  }

  @Override
  public ConfigDef config() {
    return LineageSettings.definition();
  }

  @Override
  public void configure(Map<String, ?> properties) {
    LineageSettings settings = new LineageSettings(properties);
    close();
    reporter = Reporter.join(settings);
  }

  @Override
  public R apply(R record) {
    try {
      observe((SinkRecord) record);
    } catch (RuntimeException error) {
      if (!warned) {
        warned = true;
        LOG.warn("A record passed without lineage. This transform is for sink connectors only.", error);
      }
    }
    return record;
  }

  @Override
  public void close() {
    if (reporter != null) {
      reporter.leave();
      reporter = null;
      tap = null;
    }
  }

  private void observe(SinkRecord record) {
    String topic = KNOWS_ORIGINAL_TOPIC ? record.originalTopic() : record.topic();
    int partition = KNOWS_ORIGINAL_TOPIC ? record.originalKafkaPartition() : record.kafkaPartition();
    if (tap == null || !tap.isFor(topic, record.topic(), partition)) {
      tap = reporter.lineage().tap(topic, record.topic(), partition);
    }
    tap.offer(record.kafkaOffset(), record.valueSchema(), record.value());
  }

  /** Since Connect 3.6 a record remembers its topic when an earlier transform renames it. */
  private static boolean knowsOriginalTopic() {
    try {
      SinkRecord.class.getMethod("originalTopic");
      return true;
    } catch (NoSuchMethodException olderConnect) {
      return false;
    }
  }
}
