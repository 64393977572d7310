package io.lineagelab.connect.s3;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/** Archives every record of its topics exactly once, as JSON Lines in S3. */
public final class S3SinkConnector extends SinkConnector {
  static final String VERSION = "0.1.0";

  private Map<String, String> properties;

  @Override
  public String version() {
    return VERSION;
  }

  @Override
  public ConfigDef config() {
    return SinkSettings.definition();
  }

  @Override
  public void start(Map<String, String> properties) {
    new SinkSettings(properties); // Fails here, once, and not in each task.
    this.properties = new HashMap<>(properties);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return S3SinkTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return Collections.nCopies(maxTasks, properties);
  }

  @Override
  public void stop() {}
}
