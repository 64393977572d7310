package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;

/** The transform's settings, parsed and checked. */
final class LineageSettings {
  static final String CLIENT_PREFIX = "openlineage.";

  private static final String JOB_NAME = "job.name";
  private static final String JOB_NAMESPACE = "job.namespace";
  private static final String JOB_OWNER = "job.owner";
  private static final String RUN_ID = "run.id";
  private static final String INPUT_NAMESPACE = "input.namespace";
  private static final String OUTPUT_NAMESPACE = "output.namespace";
  private static final String OUTPUT_NAME = "output.name";
  private static final String OUTPUT_CONSTANTS = "output.constants";
  private static final String OUTPUT_SCHEMA = "output.schema";
  private static final String SYMLINK_NAMESPACE = "output.symlink.namespace";
  private static final String SYMLINK_NAME = "output.symlink.name";
  private static final String TOPIC = "{topic}";

  final String jobName;
  final String jobNamespace;
  final String jobOwner;
  final String inputNamespace;
  final String outputNamespace;
  /** Fields that an earlier transform has added, and that so come from no field of the topic. */
  final List<String> constants;
  /** The output's own columns. Empty if it has whatever the records have. */
  final List<Column> outputColumns;
  /** The output's name in its catalog. Both are empty if it has none. */
  final String symlinkNamespace;
  final String symlinkName;
  final UUID runId;
  /** False when the run's id was given: whoever chose it also starts and ends the run. */
  final boolean startsRun;
  /** The openlineage.* settings, without that prefix. They hold secrets. */
  final Map<String, String> client = new TreeMap<>();
  private final String outputTemplate;

  LineageSettings(Map<String, ?> properties) {
    Map<String, Object> values = definition().parse(properties);
    jobName = (String) values.get(JOB_NAME);
    jobNamespace = (String) values.get(JOB_NAMESPACE);
    jobOwner = (String) values.get(JOB_OWNER);
    inputNamespace = (String) values.get(INPUT_NAMESPACE);
    outputNamespace = (String) values.get(OUTPUT_NAMESPACE);
    outputTemplate = (String) values.get(OUTPUT_NAME);
    constants = ((List<?>) values.get(OUTPUT_CONSTANTS)).stream().map(String::valueOf).collect(toList());
    outputColumns = parseSchema((String) values.get(OUTPUT_SCHEMA));
    symlinkNamespace = (String) values.get(SYMLINK_NAMESPACE);
    symlinkName = (String) values.get(SYMLINK_NAME);
    if (symlinkNamespace.isEmpty() != symlinkName.isEmpty()) {
      throw new ConfigException("Give both " + SYMLINK_NAMESPACE + " and " + SYMLINK_NAME + ", or neither.");
    }
    if (!symlinkName.isEmpty() && outputTemplate.contains(TOPIC)) {
      throw new ConfigException(SYMLINK_NAME, symlinkName, "it names one table, so leave {topic} out of output.name");
    }
    String givenRunId = (String) values.get(RUN_ID);
    startsRun = givenRunId.isEmpty();
    runId = startsRun ? derivedRunId() : UUID.fromString(givenRunId);
    properties.forEach((name, value) -> {
      if (name.startsWith(CLIENT_PREFIX) && value != null) {
        client.put(name.substring(CLIENT_PREFIX.length()),
            value instanceof Password ? ((Password) value).value() : value.toString());
      }
    });
  }

  String outputName(String topic) {
    return outputTemplate.replace(TOPIC, topic);
  }

  /** Equal for the tasks of one connector. */
  List<Object> identity() {
    return List.of(jobNamespace, jobName, jobOwner, runId, inputNamespace, outputNamespace, outputTemplate, constants,
        outputColumns, symlinkNamespace, symlinkName, client);
  }

  /** Tasks on different workers cannot agree on a random id, and with a run each they would hide each other's edges. */
  private UUID derivedRunId() {
    String names = String.join("\n", jobNamespace, jobName, inputNamespace, outputNamespace, outputTemplate);
    return UUID.nameUUIDFromBytes(names.getBytes(StandardCharsets.UTF_8));
  }

  static ConfigDef definition() {
    Object required = ConfigDef.NO_DEFAULT_VALUE;
    return new ConfigDef()
        .define(JOB_NAME, Type.STRING, required, LineageSettings::checkName, Importance.HIGH,
            "The job's name in lineage, usually the connector's.")
        .define(JOB_NAMESPACE, Type.STRING, "default", LineageSettings::checkNamespace, Importance.HIGH,
            "The job's namespace.")
        .define(JOB_OWNER, Type.STRING, "", new ConfigDef.NonNullValidator(), Importance.LOW,
            "The job's owner, such as team:payments.")
        .define(RUN_ID, Type.STRING, "", LineageSettings::checkRunId, Importance.LOW,
            "The UUID of a run that something else starts and ends. By default one is derived from the names.")
        .define(INPUT_NAMESPACE, Type.STRING, required, LineageSettings::checkNamespace, Importance.HIGH,
            "The namespace of what is read, such as kafka://broker:9092 or postgres://host:5432.")
        .define(OUTPUT_NAMESPACE, Type.STRING, required, LineageSettings::checkNamespace, Importance.HIGH,
            "The namespace of what is written, such as s3://bucket.")
        .define(OUTPUT_NAME, Type.STRING, TOPIC, LineageSettings::checkTemplate, Importance.HIGH,
            "The name of what is written. {topic} stands for the topic's name.")
        .define(OUTPUT_CONSTANTS, Type.LIST, "", new ConfigDef.NonNullValidator(), Importance.LOW,
            "Fields that an earlier transform adds from no field of the topic, such as those of InsertField.")
        .define(OUTPUT_SCHEMA, Type.STRING, "", (name, value) -> parseSchema(String.valueOf(value)), Importance.LOW,
            "The output's own columns, as a JSON array of objects with name, type and, if nested, fields.")
        .define(SYMLINK_NAMESPACE, Type.STRING, "", LineageSettings::checkOptionalNamespace, Importance.LOW,
            "The URI of the catalog that has the output as a table.")
        .define(SYMLINK_NAME, Type.STRING, "", new ConfigDef.NonNullValidator(), Importance.LOW,
            "The table's name in that catalog, such as shop.orders.");
  }

  private static List<Column> parseSchema(String json) {
    try {
      return json.isEmpty() ? List.of() : columns(new ObjectMapper().readTree(json));
    } catch (JsonProcessingException | IllegalArgumentException error) {
      throw new ConfigException(OUTPUT_SCHEMA, json, "give a JSON array such as [{\"name\":\"id\",\"type\":\"long\"}]");
    }
  }

  private static List<Column> columns(JsonNode fields) {
    if (!fields.isArray()) {
      throw new IllegalArgumentException();
    }
    List<Column> columns = new ArrayList<>();
    for (JsonNode field : fields) {
      if (!field.path("name").isTextual() || !field.path("type").isTextual()) {
        throw new IllegalArgumentException();
      }
      List<Column> children = field.has("fields") ? columns(field.get("fields")) : List.of();
      columns.add(new Column(field.get("name").asText(), field.get("type").asText(), null, children));
    }
    return columns;
  }

  private static void checkOptionalNamespace(String name, Object value) {
    if (!"".equals(value)) {
      checkNamespace(name, value);
    }
  }

  private static void checkName(String name, Object value) {
    if (value == null || value.toString().isEmpty()) {
      throw new ConfigException(name, value, "give a name that is not empty");
    }
  }

  private static void checkNamespace(String name, Object value) {
    checkName(name, value);
    // One such event leaves Marquez answering 500 until its database is wiped.
    if (value.toString().contains(",")) {
      throw new ConfigException(name, value, "a namespace cannot hold a comma; of a list of brokers, give the first");
    }
  }

  private static void checkTemplate(String name, Object value) {
    checkName(name, value);
    if (value.toString().replace(TOPIC, "").matches(".*[{}].*")) {
      throw new ConfigException(name, value, "{topic} is the only placeholder");
    }
  }

  private static void checkRunId(String name, Object value) {
    if (value == null || !value.toString().matches("|\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
      throw new ConfigException(name, value, "give a UUID, or leave it out");
    }
  }
}
