package io.lineagelab.connect.s3;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.connect.sink.SinkRecord;

/** The real task over a store that costs nothing. The transform's CostBenchmark loads it by name. */
public final class DiscardingSink implements Consumer<List<SinkRecord>> {
  private final Worker worker = new Worker(new ObjectStore() {
    @Override
    public boolean create(String key, byte[] content, int length, Map<String, String> metadata) {
      return true;
    }

    @Override
    public Optional<String> lastKey(String prefix, String after) {
      return Optional.empty();
    }

    @Override
    public Map<String, String> metadata(String key) {
      return Map.of();
    }

    @Override
    public void close() {}
  }, Map.of());

  @Override
  public void accept(List<SinkRecord> batch) {
    worker.task.put(batch);
  }
}
