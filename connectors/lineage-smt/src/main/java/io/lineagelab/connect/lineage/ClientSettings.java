package io.lineagelab.connect.lineage;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.openlineage.client.DefaultConfigPathProvider;
import io.openlineage.client.OpenLineageClientUtils;
import io.openlineage.client.OpenLineageConfig;
import io.openlineage.client.transports.HttpConfig;
import io.openlineage.client.transports.TransportConfig;
import io.openlineage.client.utils.OpenLineageEnvParser;
import java.nio.file.Files;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigException;

/** Finds the OpenLineage client's configuration: in the settings, else in openlineage.yml, else in the environment. */
final class ClientSettings {
  /** Under these, the rest of a setting's name is one key, dots and all. */
  private static final Set<String> MAPS = Set.of("headers", "urlParams", "properties", "transformerProperties");
  private static final TypeReference<OpenLineageConfig<?>> CONFIG = new TypeReference<>() {};

  private ClientSettings() {}

  /** Throws a ConfigException that is safe to log. The parsers' own messages quote values, which may be secrets. */
  static OpenLineageConfig<?> load(Map<String, String> settings) {
    DefaultConfigPathProvider files = new DefaultConfigPathProvider();
    String source = "the transform's settings";
    OpenLineageConfig<?> config = null;
    try {
      if (!settings.isEmpty()) {
        config = OpenLineageClientUtils.newObjectMapper().convertValue(tree(settings), CONFIG);
      } else if (files.getPaths().stream().anyMatch(Files::exists)) {
        source = "openlineage.yml";
        config = OpenLineageClientUtils.loadOpenLineageConfigYaml(files, CONFIG);
      } else if (OpenLineageEnvParser.OpenLineageEnvVarsExist()) {
        source = "the OPENLINEAGE__ variables";
        config = OpenLineageClientUtils.loadOpenLineageConfigFromEnvVars(CONFIG);
      }
    } catch (RuntimeException error) {
      throw new ConfigException("Cannot read " + LineageSettings.CLIENT_PREFIX + place(error) + " in " + source
          + ". Check its type and values against the OpenLineage Java client's documentation.");
    }
    if (config == null || config.getTransportConfig() == null) {
      throw new ConfigException("No OpenLineage transport is configured. "
          + "Set openlineage.transport.type=http and openlineage.transport.url in the transform's settings.");
    }
    TransportConfig transport = config.getTransportConfig();
    if (transport instanceof HttpConfig && ((HttpConfig) transport).getUrl() == null) {
      throw new ConfigException("The HTTP transport has no URL. Set openlineage.transport.url in " + source + ".");
    }
    return config;
  }

  private static ObjectNode tree(Map<String, String> settings) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    settings.forEach((name, value) -> put(root, name, value));
    return root;
  }

  private static void put(ObjectNode node, String name, String value) {
    String[] parts = name.split("\\.", 2);
    if (parts.length == 1) {
      node.put(name, value);
      return;
    }
    JsonNode existing = node.get(parts[0]);
    ObjectNode child = existing instanceof ObjectNode ? (ObjectNode) existing : node.putObject(parts[0]);
    if (MAPS.contains(parts[0])) {
      child.put(parts[1], value);
    } else {
      put(child, parts[1], value);
    }
  }

  private static String place(Throwable error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof JsonMappingException && !((JsonMappingException) cause).getPath().isEmpty()) {
        return ((JsonMappingException) cause).getPath().stream()
            .map(JsonMappingException.Reference::getFieldName)
            .filter(Objects::nonNull)
            .collect(Collectors.joining("."));
      }
    }
    return "*";
  }
}
