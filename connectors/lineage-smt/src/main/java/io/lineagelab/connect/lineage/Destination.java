package io.lineagelab.connect.lineage;

/** Where reports go. */
interface Destination extends AutoCloseable {
  /** Returns once the report has arrived, and throws {@link Undelivered} otherwise. */
  void send(Report report) throws Undelivered;

  @Override
  void close();

  /** Its message holds no secret. */
  final class Undelivered extends Exception {
    private static final long serialVersionUID = 1L;

    /** False when the fault lies in this one report. */
    final boolean isWorthRetrying;

    Undelivered(String message, boolean isWorthRetrying) {
      super(message);
      this.isWorthRetrying = isWorthRetrying;
    }
  }
}
