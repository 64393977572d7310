package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineage.RunEvent.EventType;
import java.net.URI;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
    grouped(report, edge -> edge.input).forEach((name, edges) -> inputs.add(input(name, edges)));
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

  private OpenLineage.InputDataset input(String name, List<Report.Edge> edges) {
    return spec.newInputDatasetBuilder()
        .namespace(settings.inputNamespace)
        .name(name)
        .facets(spec.newDatasetFacetsBuilder().schema(schema(mappings(edges), each -> each.inputColumns)).build())
        .build();
  }

  private OpenLineage.OutputDataset output(String name, List<Report.Edge> edges) {
    long rows = edges.stream().mapToLong(edge -> edge.rows).sum();
    List<Mapping> mappings = mappings(edges);
    return spec.newOutputDatasetBuilder()
        .namespace(settings.outputNamespace)
        .name(name)
        .facets(spec.newDatasetFacetsBuilder()
            .schema(schema(mappings, each -> each.outputColumns))
            .columnLineage(columnLineage(mappings))
            .symlinks(symlinks())
            .build())
        .outputFacets(spec.newOutputDatasetOutputFacetsBuilder()
            .outputStatistics(spec.newOutputStatisticsOutputDatasetFacetBuilder().rowCount(rows).build()).build())
        .build();
  }

  private List<Mapping> mappings(List<Report.Edge> edges) {
    return edges.stream().map(edge -> new Mapping(edge, settings)).collect(toList());
  }

  private OpenLineage.SymlinksDatasetFacet symlinks() {
    return settings.symlinkName.isEmpty()
        ? null
        : spec.newSymlinksDatasetFacet(
            List.of(spec.newSymlinksDatasetFacetIdentifiers(settings.symlinkNamespace, settings.symlinkName, "TABLE")));
  }

  /** The fields on one side of all these mappings; where two share a name, the first's. Null if there are none. */
  private OpenLineage.SchemaDatasetFacet schema(List<Mapping> mappings, Function<Mapping, List<Column>> side) {
    Map<String, Column> columns = new LinkedHashMap<>();
    mappings.forEach(mapping -> side.apply(mapping).forEach(column -> columns.putIfAbsent(column.name, column)));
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

  /** A constant is listed with no inputs, and a field of unknown origin is left out. */
  private OpenLineage.ColumnLineageDatasetFacet columnLineage(List<Mapping> mappings) {
    Map<String, List<OpenLineage.InputField>> sources = new LinkedHashMap<>();
    Set<String> unknown = new HashSet<>();
    for (Mapping mapping : mappings) {
      for (Column column : mapping.outputColumns) {
        Optional<List<String>> known = mapping.sources(column);
        if (known.isPresent()) {
          List<OpenLineage.InputField> inputs = sources.computeIfAbsent(column.name, unseen -> new ArrayList<>());
          known.get().forEach(field -> inputs.add(source(mapping.input, field, mapping.isCopy(column))));
        } else if (mapping.writes(column)) {
          unknown.add(column.name);
        }
      }
    }
    sources.keySet().removeAll(unknown);
    OpenLineage.ColumnLineageDatasetFacetFieldsBuilder fields = spec.newColumnLineageDatasetFacetFieldsBuilder();
    sources.forEach((name, inputs) ->
        fields.put(name, spec.newColumnLineageDatasetFacetFieldsAdditionalBuilder().inputFields(inputs).build()));
    return sources.isEmpty() ? null : spec.newColumnLineageDatasetFacetBuilder().fields(fields.build()).build();
  }

  private OpenLineage.InputField source(String input, String field, boolean isCopy) {
    String subtype = isCopy ? "IDENTITY" : "TRANSFORMATION";
    return spec.newInputFieldBuilder()
        .namespace(settings.inputNamespace)
        .name(input)
        .field(field)
        .transformations(List.of(
            spec.newInputFieldTransformationsBuilder().type("DIRECT").subtype(subtype).masking(false).build()))
        .build();
  }
}
