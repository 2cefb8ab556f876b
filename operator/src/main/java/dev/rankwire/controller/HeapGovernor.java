package dev.rankwire.controller;

import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the heap near what is in use. The serial and parallel collectors grow it to the maximum
 * before they collect old garbage, so resident memory would follow the container's limit and not
 * the work. {@code hack/bench memory} shows the difference.
 */
final class HeapGovernor {
  private static final long PERIOD_MILLIS = 100;

  private final Runtime runtime = Runtime.getRuntime();
  private long size = runtime.totalMemory();

  private HeapGovernor() {}

  @SuppressWarnings("FutureReturnValueIgnored")
  static void start() {
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(
            new HeapGovernor()::collectIfGrown,
            PERIOD_MILLIS,
            PERIOD_MILLIS,
            TimeUnit.MILLISECONDS);
  }

  /** A collection resizes the heap to the live data plus the headroom that jvm.options gives. */
  private void collectIfGrown() {
    if (runtime.totalMemory() > size) {
      runtime.gc();
      size = runtime.totalMemory();
    }
  }
}
