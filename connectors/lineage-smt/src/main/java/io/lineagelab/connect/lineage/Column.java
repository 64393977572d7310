package io.lineagelab.connect.lineage;

import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A field of a dataset. */
final class Column {
  final String name;
  final String type;
  /** May be null. */
  final String description;
  final List<Column> children;

  Column(String name, String type, String description, List<Column> children) {
    this.name = name;
    this.type = type;
    this.description = description;
    this.children = List.copyOf(children);
  }

  static Optional<Column> named(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name.equals(name)).findFirst();
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Column)) {
      return false;
    }
    Column that = (Column) other;
    return name.equals(that.name) && type.equals(that.type) && Objects.equals(description, that.description)
        && children.equals(that.children);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, type, description, children);
  }

  @Override
  public String toString() {
    return name + ":" + type + (children.isEmpty() ? "" : children);
  }
}
