package io.lineagelab.connect.lineage;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Delivers reports in order, and keeps trying. {@link #run} is its thread, and ends when that is interrupted. */
final class Outbox implements Runnable {
  static final int CAPACITY = 100;

  private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
  private static final long FIRST_RETRY_MS = 100;
  private static final long LONGEST_RETRY_MS = 3_000;
  /** About once a minute. */
  private static final int FAILURES_PER_WARNING = 20;

  private final String job;
  private final Destination destination;
  private final Deque<Report> waiting = new ArrayDeque<>();
  private int failures;

  Outbox(String job, Destination destination) {
    this.job = job;
    this.destination = destination;
  }

  /** Each report is whole, so one that is dropped here costs a step of the history and nothing of the result. */
  synchronized void add(Report report) {
    if (!waiting.isEmpty() && waiting.getLast().isHeartbeat) {
      waiting.removeLast();
    }
    if (waiting.size() == CAPACITY) {
      waiting.removeFirst();
    }
    waiting.addLast(report);
    notifyAll();
  }

  synchronized boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Waits for delivery, but not for an endpoint that is known to be down. */
  synchronized void awaitDelivery(long timeoutMs) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
    while (!waiting.isEmpty() && failures == 0 && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  @Override
  public void run() {
    try (Destination open = destination) {
      while (true) {
        Report report = next();
        try {
          open.send(report);
          finish(report);
        } catch (Destination.Undelivered error) {
          if (error.isWorthRetrying) {
            Thread.sleep(retryDelayMs(error));
          } else {
            LOG.warn("A lineage event of {} is dropped: {}", job, error.getMessage());
            finish(report);
          }
        }
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized Report next() throws InterruptedException {
    while (waiting.isEmpty()) {
      wait();
    }
    return waiting.getFirst();
  }

  private synchronized void finish(Report report) {
    if (failures > 0) {
      LOG.info("The lineage endpoint of {} answers again", job);
    }
    failures = 0;
    waiting.remove(report);
    notifyAll();
  }

  private synchronized long retryDelayMs(Destination.Undelivered error) {
    if (failures % FAILURES_PER_WARNING == 0) {
      LOG.warn("Lineage of {} is not delivered and will be retried; records are not affected: {}",
          job, error.getMessage());
    }
    notifyAll();
    return Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS << Math.min(failures++, Byte.SIZE));
  }
}
