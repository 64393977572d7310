package io.lineagelab.connect.lineage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The whole transform, with the official client posting to a listener on loopback. */
@Timeout(60)
class LineageTransformTest {
  private final Map<String, String> settings = new HashMap<>();
  private final List<LineageTransform<SinkRecord>> tasks = new ArrayList<>();
  private final BlockingQueue<JsonNode> accepted = new LinkedBlockingQueue<>();
  private final BlockingQueue<JsonNode> datasets = new LinkedBlockingQueue<>();
  private final BlockingQueue<HttpExchange> requests = new LinkedBlockingQueue<>();
  private volatile CompletableFuture<Integer> status = CompletableFuture.completedFuture(201);
  private HttpServer server;
  private long offset;

  @BeforeEach
  void listen() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/api/v1/lineage", exchange -> {
      JsonNode event = new ObjectMapper().readTree(exchange.getRequestBody());
      CompletableFuture<Integer> answer = status;
      requests.add(exchange);
      if (answer.join() == 201) {
        (event.has("dataset") ? datasets : accepted).add(event);
      }
      exchange.sendResponseHeaders(answer.join(), 0);
      exchange.close();
    });
    server.start();
    settings.putAll(Map.of(
        "job.name", "archive-" + UUID.randomUUID(),
        "input.namespace", "kafka://kafka:9092",
        "output.namespace", "s3://landing",
        "output.name", "raw/{topic}",
        "openlineage.transport.type", "http",
        "openlineage.transport.url", "http://127.0.0.1:" + server.getAddress().getPort()));
  }

  @AfterEach
  void stop() {
    tasks.forEach(LineageTransform::close);
    server.stop(0);
  }

  private LineageTransform<SinkRecord> task() {
    LineageTransform<SinkRecord> task = new LineageTransform<>();
    task.configure(settings);
    tasks.add(task);
    return task;
  }

  private void pass(LineageTransform<SinkRecord> task, String topic, String value, int count) {
    for (int index = 0; index < count; index++) {
      SinkRecord record = new SinkRecord(topic, 0, null, null, null, value, offset++);
      assertSame(record, task.apply(record));
    }
  }

  private JsonNode eventWithInputs(int count) throws InterruptedException {
    JsonNode event = accepted.take();
    return event.get("inputs").size() == count ? event : eventWithInputs(count);
  }

  @Test
  void twoTasksAndTwoTopicsAreOneJob() throws InterruptedException {
    settings.putAll(Map.of("job.owner", "team:shop", "openlineage.transport.auth.type", "api_key",
        "openlineage.transport.auth.apiKey", "007", "openlineage.transport.headers.X.Team", "shop",
        "openlineage.transport.timeoutInMillis", "30000"));
    pass(task(), "orders", Orders.VALID, 100);
    JsonNode first = accepted.take();
    pass(task(), "refunds", "{\"id\":1}", 30);
    JsonNode event = eventWithInputs(2);

    assertEquals("START", first.get("eventType").asText());
    assertEquals("RUNNING", event.get("eventType").asText());
    assertEquals(first.at("/run/runId"), event.at("/run/runId"));
    assertEquals("STREAMING", event.at("/job/facets/jobType/processingType").asText());
    assertEquals("KAFKA_CONNECT", event.at("/job/facets/jobType/integration").asText());
    assertEquals("team:shop", event.at("/job/facets/ownership/owners/0/name").asText());
    assertEquals("raw/orders", event.at("/outputs/0/name").asText());
    assertEquals(6, event.at("/inputs/0/facets/schema/fields").size());
    assertEquals(event.at("/inputs/0/facets/schema"), event.at("/outputs/0/facets/schema"));
    assertEquals("[{'namespace':'kafka://kafka:9092','name':'refunds','field':'id',"
        + "'transformations':[{'type':'DIRECT','subtype':'IDENTITY','masking':false}]}]",
        event.at("/outputs/1/facets/columnLineage/fields/id/inputFields").toString().replace('"', '\''));
    assertEquals(first.at("/outputs/0/facets"), datasets.take().at("/dataset/facets"));
    HttpExchange request = requests.take();
    assertEquals("Bearer 007", request.getRequestHeaders().getFirst("Authorization"));
    assertEquals("shop", request.getRequestHeaders().getFirst("X.Team"));
  }

  @Test
  void aConstantIsListedWithNoInputsAndIsNoFieldOfTheTopic() throws InterruptedException {
    settings.put("output.constants", "region, loaded_at");
    pass(task(), "orders", "{\"id\":1,\"region\":\"eu\"}", 30);
    JsonNode event = accepted.take();

    assertEquals(List.of("id"), event.at("/inputs/0/facets/schema/fields").findValuesAsText("name"));
    assertEquals(List.of("id", "region"), event.at("/outputs/0/facets/schema/fields").findValuesAsText("name"));
    assertEquals("[]", event.at("/outputs/0/facets/columnLineage/fields/region/inputFields").toString());
    assertEquals(1, event.at("/outputs/0/facets/columnLineage/fields/id/inputFields").size());
  }

  @Test
  void topicsThatShareAnOutputAreAllItsSourcesAndTheLastCountIsSentOnClose() throws InterruptedException {
    LineageTransform<SinkRecord> task = task();
    for (int index = 0; index < 60; index++) {
      SinkRecord read = new SinkRecord(index < 30 ? "eu" : "us", 0, null, null, null, null, index);
      task.apply(read.newRecord("all", 0, null, null, null, Map.of("id", 1), null));
    }
    task.close();
    JsonNode event = eventWithInputs(2);
    while (event.at("/outputs/0/outputFacets/outputStatistics/rowCount").asInt() < 60) {
      event = accepted.take();
    }
    assertEquals(1, event.get("outputs").size());
    assertEquals("raw/all", event.at("/outputs/0/name").asText());
    assertEquals(List.of("eu", "us"), event.at("/outputs/0/facets/columnLineage").findValuesAsText("name"));
  }

  @Test
  void aGivenRunIsNeitherStartedNorEnded() throws InterruptedException {
    settings.put("run.id", UUID.randomUUID().toString());
    LineageTransform<SinkRecord> task = task();
    pass(task, "orders", Orders.VALID, 100);
    JsonNode event = accepted.take();
    task.close();
    assertTrue(datasets.isEmpty());
    assertEquals("RUNNING", event.get("eventType").asText());
    assertEquals(settings.get("run.id"), event.at("/run/runId").asText());
  }

  @Test
  void workersAgreeOnTheDefaultRun() {
    UUID runId = new LineageSettings(settings).runId;
    settings.put("openlineage.transport.auth.apiKey", "rotated");
    assertEquals(runId, new LineageSettings(settings).runId);
    settings.put("output.name", "elsewhere");
    assertNotEquals(runId, new LineageSettings(settings).runId);
  }

  @Test
  void recordsPassWhileTheEndpointHangsAndEventsArriveAfterTheTaskHasStopped() throws InterruptedException {
    status = new CompletableFuture<>();
    LineageTransform<SinkRecord> task = task();
    pass(task, "orders", Orders.VALID, 100);
    requests.take();
    pass(task, "orders", Orders.RENAMED, 100_000);
    status.complete(503);
    task.close();
    assertTrue(accepted.isEmpty());

    status = CompletableFuture.completedFuture(201);
    assertTrue(accepted.take().at("/outputs/0/facets/columnLineage/fields").has("price"));
    assertTrue(accepted.take().at("/outputs/0/facets/columnLineage/fields").has("amount"));
  }

  @Test
  void aRefusedEventDoesNotBlockTheNext() throws InterruptedException {
    status = CompletableFuture.completedFuture(422);
    LineageTransform<SinkRecord> task = task();
    pass(task, "orders", Orders.VALID, 100);
    requests.take();
    status = CompletableFuture.completedFuture(201);
    pass(task, "orders", Orders.RENAMED, 100);
    assertTrue(accepted.take().at("/outputs/0/facets/columnLineage/fields").has("amount"));
  }

  @Test
  void neverFailsARecord() {
    SourceRecord record = new SourceRecord(null, null, "orders", null, "x");
    try (LineageTransform<SourceRecord> onASource = new LineageTransform<>()) {
      onASource.configure(settings);
      assertSame(record, onASource.apply(record));
    }
    pass(task(), "orders", null, 10);
    new LineageTransform<SinkRecord>().close();
  }

  @ParameterizedTest
  @CsvSource({"job.name,''", "input.namespace,'kafka://a:1,b:1'", "output.namespace,' '",
      "output.name,{table}", "run.id,1-1-1-1-1"})
  void namesABadSetting(String name, String value) {
    settings.put(name, value);
    assertTrue(assertThrows(ConfigException.class, this::task).getMessage().contains(name));
  }

  @Test
  void namesAMissingUrl() {
    String message = assertThrows(ConfigException.class, () -> ClientSettings.load(Map.of("transport.type", "http")))
        .getMessage();
    assertTrue(message.contains("Set openlineage.transport.url"), message);
  }

  @ParameterizedTest
  @CsvSource({"transport.timeoutInMillis,hunter2", "transport.auth,hunter2", "transport.type,hunter2",
      "transport.url,http://user:hunter2@ /", "transport.auth.type,hunter2"})
  void aBadClientSettingIsPlacedWithoutItsValue(String name, String value) {
    settings.put("openlineage." + name, value);
    try (Destination destination = new OpenLineageDestination(new LineageSettings(settings))) {
      String message = assertThrows(Destination.Undelivered.class, () -> destination.send(null)).getMessage();
      assertTrue(message.contains("openlineage.transport"), message);
      assertFalse(message.contains("hunter2"), message);
    }
  }
}
