package io.lineagelab.connect.lineage;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutboxTest {
  private final List<Long> sent = new ArrayList<>();
  private final Outbox outbox = new Outbox("job", new Destination() {
    @Override
    public void send(Report report) {
      sent.add(report.time.getEpochSecond());
    }

    @Override
    public void close() {}
  });

  private List<Long> deliver(int count, int changeEvery) throws InterruptedException {
    for (int second = 0; second < count; second++) {
      outbox.add(new Report(Instant.ofEpochSecond(second), List.of(), second % changeEvery != 0));
    }
    Thread sender = new Thread(outbox);
    sender.start();
    outbox.awaitDelivery(60_000);
    sender.interrupt();
    sender.join();
    return sent;
  }

  @Test
  void keepsEveryChangeAndOnlyTheLastHeartbeat() throws InterruptedException {
    assertEquals(List.of(0L, 10L, 20L, 24L), deliver(25, 10));
  }

  @Test
  void dropsTheOldestWhenFull() throws InterruptedException {
    assertEquals(Outbox.CAPACITY, deliver(1_000, 1).size());
    assertEquals(999, sent.get(Outbox.CAPACITY - 1));
  }
}
