package dev.rankwire.launch;

import static java.util.stream.Collectors.joining;

import dev.rankwire.launch.ShellVariables.Branch;
import dev.rankwire.launch.Token.Literal;
import dev.rankwire.launch.Token.Operator;
import dev.rankwire.launch.Token.Part;
import dev.rankwire.launch.Token.Reference;
import dev.rankwire.launch.Token.Word;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Walks a script once, following its assignments, and hands each command to the reader. */
final class ShellScript {
  /** No argument can hold a NUL, so it marks the places where a value becomes several. */
  static final String SPLIT = "\0";

  private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*+");
  private static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z_]\\w*+)(\\+?)=");

  private final CommandReader reader;
  private final ShellVariables variables;
  private final ControlFlow flow = new ControlFlow();
  private final Set<String> setByFunctions = new HashSet<>();
  private final Map<String, Integer> lastMention = new HashMap<>();
  private Text arguments;
  private int commandStart;

  ShellScript(CommandReader reader, Map<String, Setting> env, Text arguments) {
    this.reader = reader;
    this.variables = new ShellVariables(env, reader.environmentIsComplete());
    this.arguments = arguments;
  }

  /** Reads the script, and returns the environment that it ends with. */
  Map<String, Setting> read(String script) {
    List<Token> tokens = ShellLexer.tokens(script);
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i) instanceof Word word) {
        for (String name : namesIn(word)) {
          lastMention.put(name, i);
        }
      }
    }
    List<Word> command = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (token instanceof Word word) {
        if (word.is("{") && command.size() == 2 && command.get(0).is("function")) {
          command.clear();
          flow.functionFollows();
        }
        if (!command.isEmpty() || !flow.takeKeyword(word)) {
          command.add(word);
        }
      } else if (token == Operator.OPEN && tokens.get(i + 1) == Operator.CLOSE) {
        command.clear();
        flow.functionFollows();
        i++;
      } else if (token instanceof Operator operator) {
        commandStart = i - command.size();
        flow.commandBefore(operator);
        flow.take(operator, run(command));
        command.clear();
      }
    }
    return environment();
  }

  /** Returns whether the command can fail. */
  private boolean run(List<Word> command) {
    int assignments = 0;
    while (assignments < command.size()
        && ASSIGNMENT.matcher(command.get(assignments).head()).lookingAt()) {
      assignments++;
    }
    if (assignments == command.size()) {
      command.forEach(this::assign);
      return command.isEmpty();
    }
    List<Word> operands = command.subList(assignments + 1, command.size());
    switch (command.get(assignments).head()) {
      case "export", "declare", "typeset", "readonly", "local" -> {
        declare(operands, command.get(assignments).is("export"));
        return false;
      }
      case "unset" ->
          operands.forEach(word -> variables.unset(word.head(), branchOfChange(word.head())));
      case "for", "read", "let", "getopts", "mapfile", "readarray" ->
          operands.stream()
              .flatMap(word -> namesIn(word).stream())
              .forEach(name -> set(name, Text.UNKNOWN));
      case "shift" -> arguments = Text.UNKNOWN;
      case "set" -> {
        if (operands.stream().anyMatch(word -> word.is("--"))) {
          arguments = Text.UNKNOWN;
        }
      }
      case "source", "." -> {
        if (operands.isEmpty() || !joined(operands.get(0)).baseName().equals("activate")) {
          sourceFile();
        }
      }
      case "eval" -> {
        String script = fields(operands).stream().map(Text::chars).collect(joining(" "));
        if (!reader.launchesIn(script, this::environment, arguments)) {
          sourceFile();
        }
      }
      default -> {
        List<Text> argv = new ArrayList<>();
        for (Word word : command.subList(0, assignments)) {
          if (!keepsValue(word)) {
            argv.add(joined(word));
          }
        }
        argv.addAll(fields(command.subList(assignments, command.size())));
        reader.command(argv, this::environment);
      }
    }
    return true;
  }

  private void declare(List<Word> operands, boolean export) {
    for (Word word : operands) {
      assign(word);
      Matcher name = NAME.matcher(word.head());
      if (name.lookingAt()) {
        if (export) {
          variables.export(name.group(), branchOfChange(name.group()));
        }
      } else if (!word.head().startsWith("-")) {
        // As in export $(cat file).
        sourceFile();
      }
    }
  }

  private void assign(Word word) {
    Matcher assignment = ASSIGNMENT.matcher(word.head());
    if (assignment.lookingAt() && !keepsValue(word)) {
      String name = assignment.group(1);
      String before = assignment.group(2).isEmpty() ? "" : expand(new Reference(name, "", true));
      set(name, new Text(before + joined(word).chars().substring(assignment.end())));
    }
  }

  /** Whether the word is {@code X=${X:-default}}, which it then records. */
  private boolean keepsValue(Word word) {
    if (word.parts().size() == 2
        && word.parts().get(1) instanceof Reference reference
        && word.head().equals(reference.name() + "=")
        && (reference.hasDefault() || reference.modifier().isEmpty())) {
      variables.assignIfUnset(reference, branchOfChange(reference.name()));
      return true;
    }
    return false;
  }

  private void set(String name, Text value) {
    variables.assign(name, value, branchOfChange(name));
  }

  private Branch branchOfChange(String name) {
    if (flow.inFunction()) {
      setByFunctions.add(name);
    }
    return flow.branch();
  }

  private void sourceFile() {
    variables.sourceFile();
    reader.sourcesFile();
  }

  private Map<String, Setting> environment() {
    Map<String, Setting> environment = variables.environment();
    lastMention.keySet().stream()
        .filter(this::changesOutOfOrder)
        .forEach(name -> environment.put(name, Setting.MAYBE));
    return environment;
  }

  /** A loop or function can run after later lines, and a function wherever it is called. */
  private boolean changesOutOfOrder(String name) {
    return (flow.repeats() && lastMention.getOrDefault(name, -1) >= commandStart)
        || (!flow.inFunction() && setByFunctions.contains(name));
  }

  private String valueOf(Part part) {
    if (part instanceof Token.Calculation calculation) {
      Arithmetic.assignedIn(calculation.expression()).forEach(name -> set(name, Text.UNKNOWN));
      return Arithmetic.evaluate(calculation.expression(), name -> new Text(expand(name))).chars();
    }
    return part instanceof Literal literal ? literal.text() : expand((Reference) part);
  }

  private String expand(Reference reference) {
    if (reference.name().equals("@") && reference.modifier().isEmpty() && !flow.inFunction()) {
      return reader.copy(arguments);
    }
    if (reference.assignsDefault()) {
      variables.assignIfUnset(reference, branchOfChange(reference.name()));
    }
    return reader.copy(
        changesOutOfOrder(reference.name()) ? Text.UNKNOWN : variables.expand(reference));
  }

  /** A word's value where the shell does not split it, as in an assignment. */
  private Text joined(Word word) {
    return new Text(
        word.parts().stream().map(this::valueOf).collect(joining()).replace(SPLIT, " "));
  }

  /** The arguments that the words become: an unquoted reference splits at white space. */
  private List<Text> fields(List<Word> words) {
    List<Text> fields = new ArrayList<>();
    for (Word word : words) {
      StringBuilder value = new StringBuilder();
      boolean splits = false;
      for (Part part : word.parts()) {
        boolean unquoted = part instanceof Reference reference && !reference.quoted();
        splits |= unquoted;
        value.append(unquoted ? valueOf(part).replaceAll("\\s", SPLIT) : valueOf(part));
      }
      for (String field : value.toString().split(SPLIT, -1)) {
        if (!field.isEmpty() || !splits) {
          fields.add(new Text(field));
        }
      }
    }
    return fields;
  }

  private static List<String> namesIn(Word word) {
    Stream<String> calculated =
        word.parts().stream()
            .flatMap(
                part ->
                    part instanceof Token.Calculation calculation
                        ? Arithmetic.assignedIn(calculation.expression()).stream()
                        : Stream.empty());
    return Stream.concat(NAME.matcher(word.head()).results().map(name -> name.group()), calculated)
        .toList();
  }
}
