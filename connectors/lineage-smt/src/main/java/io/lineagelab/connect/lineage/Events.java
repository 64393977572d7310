package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineage.RunEvent.EventType;
import java.net.URI;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Writes a report as an OpenLineage event. Each is whole, since Marquez drops what an event does not repeat. */
final class Events {
  private static final URI PRODUCER = URI.create("urn:lineage-lab:connect-smt:" + LineageTransform.VERSION);

  private final OpenLineage spec = new OpenLineage(PRODUCER);
  private final LineageSettings settings;

  Events(LineageSettings settings) {
    this.settings = settings;
  }

  OpenLineage.RunEvent of(Report report, boolean isFirst) {
    List<OpenLineage.InputDataset> inputs = new ArrayList<>();
    grouped(report, edge -> edge.topic).forEach((topic, edges) -> inputs.add(input(topic, edges)));
    List<OpenLineage.OutputDataset> outputs = new ArrayList<>();
    grouped(report, edge -> edge.output).forEach((name, edges) -> outputs.add(output(name, edges)));
    return spec.newRunEventBuilder()
        .eventType(isFirst && settings.startsRun ? EventType.START : EventType.RUNNING)
        .eventTime(report.time.atZone(ZoneOffset.UTC))
        .run(spec.newRunBuilder().runId(settings.runId).build())
        .job(job())
        .inputs(inputs)
        .outputs(outputs)
        .build();
  }

  /**
   * Of the schemas that one run has given an output, Marquez shows an arbitrary one, and chooses anew at each of the
   * run's events. A dataset event after it settles the choice. The default run outlives workers, so this one cannot
   * know whether there was an earlier schema.
   */
  List<OpenLineage.DatasetEvent> currentSchemas(OpenLineage.RunEvent event) {
    return event.getOutputs().stream()
        .filter(output -> settings.startsRun && output.getFacets().getSchema() != null)
        .map(output -> spec.newDatasetEvent(
            event.getEventTime(), spec.newStaticDataset(output.getNamespace(), output.getName(), output.getFacets())))
        .collect(toList());
  }

  private static Map<String, List<Report.Edge>> grouped(Report report, Function<Report.Edge, String> dataset) {
    return report.edges.stream().collect(groupingBy(dataset, TreeMap::new, toList()));
  }

  private OpenLineage.Job job() {
    OpenLineage.JobFacetsBuilder facets = spec.newJobFacetsBuilder().jobType(spec.newJobTypeJobFacetBuilder()
        .processingType("STREAMING").integration("KAFKA_CONNECT").jobType("JOB").build());
    if (!settings.jobOwner.isEmpty()) {
      facets.ownership(spec.newOwnershipJobFacetBuilder()
          .owners(List.of(spec.newOwnershipJobFacetOwnersBuilder().name(settings.jobOwner).build())).build());
    }
    return spec.newJobBuilder().namespace(settings.jobNamespace).name(settings.jobName).facets(facets.build()).build();
  }

  private OpenLineage.InputDataset input(String topic, List<Report.Edge> edges) {
    return spec.newInputDatasetBuilder()
        .namespace(settings.inputNamespace)
        .name(topic)
        .facets(spec.newDatasetFacetsBuilder().schema(schema(edges, settings.constants)).build())
        .build();
  }

  private OpenLineage.OutputDataset output(String name, List<Report.Edge> edges) {
    long rows = edges.stream().mapToLong(edge -> edge.rows).sum();
    return spec.newOutputDatasetBuilder()
        .namespace(settings.outputNamespace)
        .name(name)
        .facets(spec.newDatasetFacetsBuilder()
            .schema(schema(edges, List.of())).columnLineage(columnLineage(edges)).build())
        .outputFacets(spec.newOutputDatasetOutputFacetsBuilder()
            .outputStatistics(spec.newOutputStatisticsOutputDatasetFacetBuilder().rowCount(rows).build()).build())
        .build();
  }

  /** The fields of all these edges; where two share a name, the first topic's. Null if there are none. */
  private OpenLineage.SchemaDatasetFacet schema(List<Report.Edge> edges, List<String> leftOut) {
    Map<String, Column> columns = new LinkedHashMap<>();
    edges.forEach(edge -> edge.columns.forEach(column -> columns.putIfAbsent(column.name, column)));
    columns.keySet().removeAll(leftOut);
    return columns.isEmpty()
        ? null
        : spec.newSchemaDatasetFacetBuilder().fields(fields(List.copyOf(columns.values()))).build();
  }

  private List<OpenLineage.SchemaDatasetFacetFields> fields(List<Column> columns) {
    return columns.stream()
        .map(column -> spec.newSchemaDatasetFacetFieldsBuilder()
            .name(column.name)
            .type(column.type)
            .description(column.description)
            .fields(column.children.isEmpty() ? null : fields(column.children))
            .build())
        .collect(toList());
  }

  private OpenLineage.ColumnLineageDatasetFacet columnLineage(List<Report.Edge> edges) {
    Map<String, List<OpenLineage.InputField>> sources = new LinkedHashMap<>();
    for (Report.Edge edge : edges) {
      for (Column column : edge.columns) {
        // A constant is listed with no inputs: one that is left out would be of unknown origin.
        List<OpenLineage.InputField> inputs = sources.computeIfAbsent(column.name, unseen -> new ArrayList<>());
        if (!settings.constants.contains(column.name)) {
          inputs.add(source(edge.topic, column.name));
        }
      }
    }
    OpenLineage.ColumnLineageDatasetFacetFieldsBuilder fields = spec.newColumnLineageDatasetFacetFieldsBuilder();
    sources.forEach((name, inputs) ->
        fields.put(name, spec.newColumnLineageDatasetFacetFieldsAdditionalBuilder().inputFields(inputs).build()));
    return sources.isEmpty() ? null : spec.newColumnLineageDatasetFacetBuilder().fields(fields.build()).build();
  }

  private OpenLineage.InputField source(String topic, String field) {
    return spec.newInputFieldBuilder()
        .namespace(settings.inputNamespace)
        .name(topic)
        .field(field)
        .transformations(List.of(
            spec.newInputFieldTransformationsBuilder().type("DIRECT").subtype("IDENTITY").masking(false).build()))
        .build();
  }
}
