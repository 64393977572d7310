package io.lineagelab.connect.lineage;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The background work for one connector, shared by its tasks on this worker: together they see enough records to
 * tell a stray, and every event carries the datasets of them all.
 */
final class Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final long EXAMINE_EVERY_MS = 250;
  private static final long CLOSE_WAIT_MS = 2_000;
  /** A task that is restarted or rebalanced within this time finds what it had learned. */
  private static final long LINGER_MS = 30_000;
  private static final long UNDELIVERED_LINGER_MS = TimeUnit.HOURS.toMillis(1);
  /** Also guards each reporter's tasks and idleSinceMs. */
  private static final Map<List<Object>, Reporter> RUNNING = new HashMap<>();

  private final LineageSettings settings;
  private final JobLineage lineage;
  private final Outbox outbox;
  private int tasks;
  private long idleSinceMs;
  private boolean warned;

  private Reporter(LineageSettings settings) {
    this.settings = settings;
    this.lineage = new JobLineage(settings::outputName);
    this.outbox = new Outbox(settings.jobName, new OpenLineageDestination(settings));
  }

  static Reporter join(LineageSettings settings) {
    synchronized (RUNNING) {
      Reporter reporter = RUNNING.get(settings.identity());
      if (reporter == null) {
        reporter = new Reporter(settings);
        reporter.startThread("examine", reporter::run);
        RUNNING.put(settings.identity(), reporter);
      }
      reporter.tasks++;
      return reporter;
    }
  }

  JobLineage lineage() {
    return lineage;
  }

  /** Sends no final event: Connect closes a transform alike on a stop, a rebalance and a failure. */
  void leave() {
    synchronized (RUNNING) {
      idleSinceMs = nowMs();
      if (--tasks > 0) {
        return;
      }
    }
    examine(true);
    try {
      outbox.awaitDelivery(CLOSE_WAIT_MS);
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    Thread sender = startThread("send", outbox);
    try {
      while (!retire()) {
        Thread.sleep(EXAMINE_EVERY_MS);
        examine(false);
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    } finally {
      sender.interrupt();
    }
  }

  /** Synchronized, so that reports enter the outbox in the order in which they were made. */
  private synchronized void examine(boolean isLast) {
    try {
      lineage.examine(nowMs(), isLast).ifPresent(outbox::add);
    } catch (RuntimeException error) {
      if (!warned) {
        warned = true;
        LOG.warn("Some records of {} could not be examined for lineage", settings.jobName, error);
      }
    }
  }

  private boolean retire() {
    synchronized (RUNNING) {
      if (tasks > 0 || nowMs() - idleSinceMs < (outbox.isEmpty() ? LINGER_MS : UNDELIVERED_LINGER_MS)) {
        return false;
      }
      RUNNING.remove(settings.identity());
      return true;
    }
  }

  private Thread startThread(String role, Runnable work) {
    Thread thread = new Thread(work, "lineage-" + role + "-" + settings.jobName);
    thread.setDaemon(true);
    // The client finds its transports through this loader, and the task's own is the connector's.
    thread.setContextClassLoader(Reporter.class.getClassLoader());
    thread.start();
    return thread;
  }

  private static long nowMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
