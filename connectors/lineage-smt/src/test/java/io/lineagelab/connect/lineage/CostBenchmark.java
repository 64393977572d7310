package io.lineagelab.connect.lineage;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The transform's CPU time per record beside the S3 sink's, in one JVM. The sink stores into nothing and no consumer
 * runs, so on a real worker the transform's share is smaller. The sink's test classes must be on the class path.
 */
public final class CostBenchmark {
  private static final int BATCH = 500;
  private static final int RECORDS = 1_000_000;
  private static final int ROUNDS = 7;
  private static final OperatingSystemMXBean PROCESS = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private final byte[][] values = new byte[10_000][];
  private long offset;

  private CostBenchmark() {
    Arrays.setAll(values, index ->
        (index % 100 == 0 ? Orders.STRAYS.get(index % 7) : Orders.numbered(index)).getBytes(StandardCharsets.UTF_8));
  }

  @SuppressWarnings("unchecked")
  public static void main(String[] arguments) throws Exception {
    Consumer<List<SinkRecord>> sink = (Consumer<List<SinkRecord>>)
        Class.forName("io.lineagelab.connect.s3.DiscardingSink").getConstructor().newInstance();
    Path events = Files.createTempFile("lineage", ".jsonl");
    try (LineageTransform<SinkRecord> transform = new LineageTransform<>()) {
      transform.configure(Map.of(
          "job.name", "benchmark", "input.namespace", "kafka://kafka:9092", "output.namespace", "s3://landing",
          "openlineage.transport.type", "file", "openlineage.transport.location", events.toString()));
      new CostBenchmark().compare(batch -> batch.replaceAll(transform::apply), sink);
    } finally {
      Files.delete(events);
    }
  }

  private void compare(Consumer<List<SinkRecord>> transform, Consumer<List<SinkRecord>> sink) {
    double[] transformNs = new double[ROUNDS];
    double[] sinkNs = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      // The cheap stages get more records, since the CPU clock is coarse.
      double makingRecordsNs = nanosPerRecord(batch -> {}, RECORDS * 10);
      transformNs[round] = nanosPerRecord(transform, RECORDS * 10) - makingRecordsNs;
      sinkNs[round] = nanosPerRecord(sink, RECORDS) - makingRecordsNs;
    }
    System.out.printf(Locale.ROOT, "{\"transform_ns\": %.0f, \"sink_ns\": %.0f, \"share\": %.3f}%n",
        median(transformNs), median(sinkNs), median(transformNs) / median(sinkNs));
  }

  /** CPU time of the whole process, so background threads and garbage collection count. */
  private double nanosPerRecord(Consumer<List<SinkRecord>> stage, int records) {
    long startNs = PROCESS.getProcessCpuTime();
    for (int batches = 0; batches < records / BATCH; batches++) {
      List<SinkRecord> batch = new ArrayList<>(BATCH);
      for (int index = 0; index < BATCH; index++, offset++) {
        batch.add(new SinkRecord("orders", batches % 3, null, null, Schema.OPTIONAL_BYTES_SCHEMA,
            values[(int) (offset % values.length)], offset, offset, TimestampType.CREATE_TIME));
      }
      stage.accept(batch);
    }
    return (PROCESS.getProcessCpuTime() - startNs) / (double) records;
  }

  private static double median(double[] figures) {
    return Arrays.stream(figures).sorted().toArray()[figures.length / 2];
  }
}
