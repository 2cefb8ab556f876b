package dev.rankwire.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Gives a test class a running operator, and each test a namespace. */
public abstract class OperatorTestBase {
  protected static OperatorProcess operator;
  protected Space space;

  @BeforeAll
  static void startOperator() {
    operator =
        OperatorProcess.start(
            TestCluster.shared(), OperatorProcess.withAdmission().toArray(String[]::new));
  }

  @AfterAll
  static void stopOperator() {
    String log = operator.log();
    operator.close();
    assertThat(log).doesNotContain(" ERROR ", "forbidden: User", "\tat ");
  }

  protected static void whileOperatorIsDown(Runnable steps) {
    stopOperator();
    try {
      steps.run();
    } finally {
      startOperator();
    }
  }

  @BeforeEach
  void createNamespace() {
    space = new Space(TestCluster.shared());
  }
}
