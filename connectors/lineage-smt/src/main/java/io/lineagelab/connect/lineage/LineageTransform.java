package io.lineagelab.connect.lineage;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the lineage of a sink connector, or of a Debezium source, to OpenLineage. Records pass unchanged.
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
      if (record instanceof SinkRecord) {
        observeSink((SinkRecord) record);
      } else {
        observeSource(record);
      }
    } catch (RuntimeException error) {
      warnOnce("A record passed without lineage.", error);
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

  private void observeSink(SinkRecord record) {
    String topic = KNOWS_ORIGINAL_TOPIC ? record.originalTopic() : record.topic();
    int partition = KNOWS_ORIGINAL_TOPIC ? record.originalKafkaPartition() : record.kafkaPartition();
    if (tap == null || !tap.isFor(topic, record.topic(), partition)) {
      tap = reporter.lineage().tap(topic, record.topic(), partition);
    }
    tap.offer(record.kafkaOffset(), record.valueSchema(), record.value(), InputTransform.read());
  }

  private void observeSource(R record) {
    ConnectRecord<?> read = Objects.requireNonNullElse(InputTransform.read(), record);
    String table = ChangeEvents.table(read.value());
    if (table == null) {
      if (read.value() != null && !ChangeEvents.isHousekeeping(read.valueSchema())) {
        warnOnce("A record passed without lineage: on a source, only Debezium's change events name their table. "
            + "If another transform unwraps them, put " + InputTransform.class.getName() + " before it.", null);
      }
      return;
    }
    if (tap == null || !tap.isFor(table, record.topic(), 0)) {
      tap = reporter.lineage().tableTap(table, record.topic());
    }
    // The tasks of one connector share a tap, and its count stands in for the offset that the record has yet to get.
    synchronized (tap) {
      tap.offer(tap.rows(), record.valueSchema(), record.value(), read);
    }
  }

  private void warnOnce(String message, Throwable error) {
    if (!warned) {
      warned = true;
      LOG.warn(message, error);
    }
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
