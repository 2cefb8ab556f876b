package dev.rankwire.launch;

import dev.rankwire.launch.ShellVariables.Branch;
import dev.rankwire.launch.Token.Operator;
import dev.rankwire.launch.Token.Word;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Where in a script's ifs, loops, functions, lists and pipelines the current command stands. */
final class ControlFlow {
  private record Block(Branch branch, boolean subshell, boolean repeats, boolean inFunction) {}

  private final Deque<Block> enclosing = new ArrayDeque<>();
  private Block block = new Block(new Branch(null), false, false, false);

  /** The commands of this list that are certain to run. */
  private Branch list = new Branch(block.branch());

  /** Those after an && or || that may skip them. */
  private @Nullable Branch conditional;

  private boolean afterOr;
  private boolean inPipeline;
  private boolean functionFollows;

  /** How far an assignment made here holds. */
  Branch branch() {
    if (inPipeline) {
      Branch subshell = new Branch(null);
      subshell.end();
      return subshell;
    }
    return conditional == null ? list : conditional;
  }

  /** Whether this is a loop or a function. */
  boolean repeats() {
    return block.repeats();
  }

  boolean inFunction() {
    return block.inFunction();
  }

  void functionFollows() {
    functionFollows = true;
  }

  /** Looks at a command's first word, and returns whether it is no part of the command. */
  boolean takeKeyword(Word word) {
    switch (word.parts().size() == 1 ? word.head() : "") {
      case "if", "{" -> open(false, false);
      case "while", "until" -> open(false, true);
      case "elif", "else" -> nextBranch();
      case "fi", "done", "esac", "}" -> close();
      case "then", "do", "!" -> {}
      case "for", "case" -> {
        open(false, word.is("for"));
        return false;
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  void commandBefore(Operator operator) {
    inPipeline |= operator == Operator.PIPE;
  }

  void take(Operator operator, boolean commandCanFail) {
    boolean canFail = commandCanFail || inPipeline;
    inPipeline = operator == Operator.PIPE;
    switch (operator) {
      case AND -> {
        if (afterOr || (canFail && conditional == null)) {
          nextConditional(false);
        }
      }
      case OR -> nextConditional(true);
      case OPEN -> open(true, false);
      case CLOSE -> {
        // Any other closing bracket ends a case pattern.
        if (block.subshell()) {
          close();
        }
      }
      case END_OF_CASE -> nextBranch();
      case BACKGROUND -> {
        list.end();
        nextList();
      }
      case END -> nextList();
      case PIPE -> {}
    }
  }

  private void open(boolean subshell, boolean loop) {
    boolean function = functionFollows || block.inFunction();
    enclosing.push(block);
    functionFollows = false;
    enter(new Block(new Branch(null), subshell, loop || function || block.repeats(), function));
  }

  private void nextBranch() {
    block.branch().end();
    enter(new Block(new Branch(null), block.subshell(), block.repeats(), block.inFunction()));
  }

  private void close() {
    if (!enclosing.isEmpty()) {
      block.branch().end();
      enter(enclosing.pop());
      // We no longer know what came before the block in its list, so what follows may be skipped.
      nextConditional(false);
    }
  }

  private void enter(Block next) {
    block = next;
    inPipeline = false;
    nextList();
  }

  private void nextList() {
    nextConditional(false);
    conditional = null;
    list = new Branch(block.branch());
  }

  private void nextConditional(boolean or) {
    if (conditional != null) {
      conditional.end();
    }
    conditional = new Branch(null);
    afterOr = or;
  }
}
