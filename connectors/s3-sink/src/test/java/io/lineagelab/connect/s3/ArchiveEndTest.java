package io.lineagelab.connect.s3;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ArchiveEndTest {
  @Test
  void metadataIsReadInAnyLetterCase() {
    Map<String, String> written = new ArchiveEnd(7, 9).metadata();
    Map<String, String> returned = new HashMap<>();
    written.forEach((name, value) -> returned.put(name.toUpperCase(Locale.ROOT), value));

    assertEquals(written, ArchiveEnd.of("key", returned).metadata());
  }
}
