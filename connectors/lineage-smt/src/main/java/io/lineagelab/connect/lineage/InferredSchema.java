package io.lineagelab.connect.lineage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The schema of a topic of schemaless objects, by a vote among the latest of them. Marquez keeps every field and type
 * that it is ever told, so it takes many records to get one in, and hardly any to keep it there.
 */
final class InferredSchema {
  /** How many of the latest objects vote. */
  static final int WINDOW = 80;
  /** How many objects in a row make a change of schema, and how many it takes for the vote to be trusted at once. */
  static final int RUN = 24;
  /** How many objects of a run may disagree with it. */
  private static final int STRAYS = 2;
  /** How many objects of the window must have a field that the others lack. */
  private static final int OPTIONAL_FIELD_VOTES = 30;

  private final List<Map<List<String>, String>> window = new ArrayList<>();
  private final Map<List<String>, String> accepted = new LinkedHashMap<>();
  private boolean isTrusted;

  void add(Map<List<String>, String> shape) {
    window.add(shape);
    if (window.size() > WINDOW) {
      window.remove(0);
    }
  }

  int objects() {
    return window.size();
  }

  /** Counts the votes. With fewer than {@link #RUN} objects, the caller decides when it is time. */
  List<Column> decide() {
    Map<List<String>, String> before = Map.copyOf(accepted);
    if (isTrusted) {
      revise();
    } else {
      isTrusted = window.size() >= RUN;
      tally(window).forEach((path, votes) -> {
        if (votes.present * 2 > window.size()) {
          accept(path, votes.majorityType());
        } else if (votes.present * 2 < window.size()) {
          accepted.remove(path);
        }
      });
      if (isTrusted) {
        revise();
      }
    }
    if (!accepted.equals(before)) {
      putInUsualOrder();
    }
    return columnsUnder(List.of());
  }

  /** The order of most objects, so that a producer which goes back to an earlier schema gets that very schema. */
  private void putInUsualOrder() {
    Map<List<List<String>>, Integer> orders = new LinkedHashMap<>();
    window.forEach(shape -> orders.merge(List.copyOf(shape.keySet()), 1, Integer::sum));
    Map<List<String>, String> unordered = new LinkedHashMap<>(accepted);
    accepted.clear();
    Collections.max(orders.entrySet(), Map.Entry.comparingByValue()).getKey()
        .forEach(path -> accept(path, unordered.get(path)));
    accepted.putAll(unordered);
  }

  private void revise() {
    int runStart = window.size() - RUN;
    boolean changed = tally(window.subList(runStart, window.size())).entrySet().stream().anyMatch(field -> {
      String type = field.getValue().majorityType();
      return type != null && field.getValue().of(type) >= RUN - STRAYS && !type.equals(accepted.get(field.getKey()));
    });
    if (changed) {
      // What came before the change no longer votes, so a rename is one step and not an addition, then a removal.
      window.subList(0, runStart).clear();
    }
    Map<List<String>, Votes> tally = tally(window);
    accepted.keySet().removeIf(path -> !tally.containsKey(path) || tally.get(path).present <= STRAYS);
    int needed = Math.min(OPTIONAL_FIELD_VOTES, window.size() - STRAYS);
    tally.forEach((path, votes) -> {
      String type = votes.majorityType();
      boolean keepsItsType = accepted.containsKey(path) && votes.of(accepted.get(path)) > STRAYS;
      if (type != null && votes.of(type) >= (changed ? RUN - STRAYS : needed) && !keepsItsType) {
        accept(path, type);
      }
    });
  }

  /** A field with no known type is left out, since Marquez would add it anew with every event. */
  private void accept(List<String> path, String type) {
    if (type != null) {
      accepted.put(path, type);
    }
  }

  private List<Column> columnsUnder(List<String> parent) {
    List<Column> columns = new ArrayList<>();
    accepted.forEach((path, type) -> {
      String name = path.get(path.size() - 1);
      if (path.size() == parent.size() + 1 && path.subList(0, parent.size()).equals(parent) && isStorable(name)) {
        columns.add(new Column(name, type, null, type.equals(JsonShape.OBJECT) ? columnsUnder(path) : List.of()));
      }
    });
    return columns;
  }

  /** Marquez cannot store a blank name, nor PostgreSQL a NUL. */
  private static boolean isStorable(String name) {
    return !name.isBlank() && name.indexOf(0) < 0;
  }

  private static Map<List<String>, Votes> tally(List<Map<List<String>, String>> shapes) {
    Map<List<String>, Votes> tally = new LinkedHashMap<>();
    for (Map<List<String>, String> shape : shapes) {
      shape.forEach((path, type) -> tally.computeIfAbsent(path, unseen -> new Votes()).add(type));
    }
    return tally;
  }

  /** What the objects say about one field. A null is a vote for the field, but for no type. */
  private static final class Votes {
    private final Map<String, Integer> byType = new HashMap<>();
    private int present;
    private int typed;

    void add(String type) {
      present++;
      if (!type.equals(JsonShape.NULL)) {
        typed++;
        byType.merge(type, 1, Integer::sum);
      }
    }

    int of(String type) {
      return byType.getOrDefault(type, 0);
    }

    String majorityType() {
      return byType.keySet().stream().filter(type -> of(type) * 2 > typed).findAny().orElse(null);
    }
  }
}
