import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Has no service manifest, like most plugins from before Kafka 3.6. */
public final class Shout<R extends ConnectRecord<R>> implements Transformation<R> {
  @Override
  public R apply(R record) {
    String loud = record.value().toString().toUpperCase(Locale.ROOT);
    return record.newRecord(
        record.topic(), record.kafkaPartition(), null, null, record.valueSchema(), loud, record.timestamp());
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
