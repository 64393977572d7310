package io.lineagelab.connect.s3;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.connect.errors.RetriableException;

/** A bucket in memory, which fails in the ways that a network allows. */
final class MemoryStore implements ObjectStore {
  enum Fault { NONE, REQUEST_LOST, ANSWER_LOST, REQUEST_DELAYED }

  final TreeMap<String, String> objects = new TreeMap<>();
  final Map<String, Map<String, String>> metadata = new HashMap<>();
  final List<Runnable> delayed = new ArrayList<>();
  Supplier<Fault> faults = () -> Fault.NONE;
  int keysListed;

  @Override
  public boolean create(String key, byte[] content, int length, Map<String, String> itsMetadata) {
    String text = new String(content, 0, length, StandardCharsets.UTF_8);
    Supplier<Boolean> write = () -> {
      metadata.putIfAbsent(key, itsMetadata);
      return objects.putIfAbsent(key, text) == null;
    };
    Fault fault = faults.get();
    if (fault == Fault.NONE) {
      return write.get();
    } else if (fault == Fault.ANSWER_LOST) {
      write.get();
    } else if (fault == Fault.REQUEST_DELAYED) {
      delayed.add(write::get);
    }
    throw new RetriableException(fault.name());
  }

  @Override
  public Optional<String> lastKey(String prefix, String after) {
    failSometimes();
    return objects.tailMap(after, false).keySet().stream()
        .filter(key -> key.startsWith(prefix))
        .peek(key -> keysListed++)
        .max(String::compareTo);
  }

  @Override
  public Map<String, String> metadata(String key) {
    failSometimes();
    return metadata.get(key);
  }

  @Override
  public void close() {}

  List<String> lines() {
    return objects.values().stream().flatMap(text -> Arrays.stream(text.split("\n"))).collect(Collectors.toList());
  }

  private void failSometimes() {
    if (faults.get() != Fault.NONE) {
      throw new RetriableException("no answer");
    }
  }
}
