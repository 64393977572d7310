package io.lineagelab.connect.lineage;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Optional;

/** Says which fields an edge's input and output have, and which of the former each of the latter comes from. */
final class Mapping {
  /** What Iceberg's DebeziumTransform and DmsTransform add to a row. */
  private static final String CDC = "_cdc";

  final String input;
  final List<Column> inputColumns;
  final List<Column> outputColumns;
  private final List<Column> written;
  private final List<String> constants;
  private final boolean writesEnvelope;

  Mapping(Report.Edge edge, LineageSettings settings) {
    input = edge.input;
    constants = settings.constants;
    // A topic of changes has its rows' columns, flat, which is what Flink's Debezium formats call them.
    written = edge.isFromTable ? ChangeEvents.row(edge.columns).orElse(edge.columns) : edge.columns;
    if (edge.readColumns == null) {
      inputColumns = written.stream().filter(each -> !constants.contains(each.name) && !isCdc(each)).collect(toList());
      writesEnvelope = false;
    } else {
      Optional<List<Column>> row = ChangeEvents.row(edge.readColumns);
      inputColumns = row.orElse(edge.readColumns);
      writesEnvelope = row.isPresent() && ChangeEvents.row(written).isPresent();
    }
    outputColumns = settings.outputColumns.isEmpty() ? written : settings.outputColumns;
  }

  /** The input's fields behind one of the output's: none for a constant, and no answer where that is not known. */
  Optional<List<String>> sources(Column output) {
    if (constants.contains(output.name)) {
      return Optional.of(List.of());
    }
    if (!writes(output)) {
      return Optional.empty();
    }
    if (isCopy(output)) {
      return Optional.of(List.of(output.name));
    }
    if (writesEnvelope && ChangeEvents.ROW_HOLDERS.contains(output.name)) {
      return Optional.of(names(inputColumns));
    }
    if (writesEnvelope && ChangeEvents.METADATA.contains(output.name)) {
      return Optional.of(List.of());
    }
    return Column.named(written, output.name).filter(Mapping::isCdc).flatMap(cdc -> keySources(cdc, output));
  }

  /** Whether the records have this field of the output. */
  boolean writes(Column output) {
    return Column.named(written, output.name).isPresent();
  }

  /** Whether the field is the input's field of that name. */
  boolean isCopy(Column output) {
    return !writesEnvelope && Column.named(inputColumns, output.name).isPresent();
  }

  /** Of all that _cdc holds, only the record's key has values of the row. The output may have no place for it. */
  private Optional<List<String>> keySources(Column inRecord, Column output) {
    Optional<Column> key = Column.named(inRecord.children, "key");
    if (key.isEmpty() || !output.children.isEmpty() && Column.named(output.children, "key").isEmpty()) {
      return Optional.of(List.of());
    }
    // A key that the converter left as bytes does not show which columns it has.
    return Optional.of(names(key.get().children))
        .filter(parts -> !parts.isEmpty() && names(inputColumns).containsAll(parts));
  }

  private static boolean isCdc(Column column) {
    return column.name.equals(CDC) && names(column.children).containsAll(List.of("op", "ts", "source", "target"));
  }

  private static List<String> names(List<Column> columns) {
    return columns.stream().map(column -> column.name).collect(toList());
  }
}
