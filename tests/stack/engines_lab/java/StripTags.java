import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jsoup.Jsoup;

public final class StripTags {
  private StripTags() {}

  public static void main(String[] topics) throws Exception {
    if (topics.length != 2) {
      throw new IllegalArgumentException("give two topics");
    }
    String servers = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    KafkaSource<String> source =
        KafkaSource.<String>builder()
            .setBootstrapServers(servers)
            .setTopics(topics[0])
            .setGroupId("strip-tags")
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    KafkaSink<String> sink =
        KafkaSink.<String>builder()
            .setBootstrapServers(servers)
            .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
            .setRecordSerializer(
                KafkaRecordSerializationSchema.<String>builder()
                    .setTopic(topics[1])
                    .setValueSerializationSchema(new SimpleStringSchema())
                    .build())
            .build();
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "pages").map(StripTags::text).sinkTo(sink);
    env.execute();
  }

  private static String text(String page) {
    if (page.equals("poison")) {
      throw new IllegalStateException("this page is poison");
    }
    return Jsoup.parse(page).text();
  }
}
