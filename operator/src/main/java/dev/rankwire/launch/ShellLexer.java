package dev.rankwire.launch;

import dev.rankwire.launch.Token.Literal;
import dev.rankwire.launch.Token.Operator;
import dev.rankwire.launch.Token.Part;
import dev.rankwire.launch.Token.Reference;
import dev.rankwire.launch.Token.Word;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits a script into words and operators in one pass, without recursion. Comments, redirections
 * and here-documents are dropped; command substitutions and arrays become holes. Any text is
 * accepted.
 */
final class ShellLexer {
  private final String script;
  private final List<Token> tokens = new ArrayList<>();
  private final List<String> hereDocumentEnds = new ArrayList<>();
  private final List<Part> parts = new ArrayList<>();
  private final StringBuilder literal = new StringBuilder();

  /** The script up to its latest comment, less the comments. */
  private final StringBuilder code = new StringBuilder();

  private int afterLastComment;
  private int at;

  private ShellLexer(String script) {
    this.script = script;
  }

  static List<Token> tokens(String script) {
    return lexed(script).tokens;
  }

  static String withoutComments(String script) {
    if (script.indexOf('#') < 0) {
      return script;
    }
    ShellLexer lexer = lexed(script);
    return lexer.code.append(script, lexer.afterLastComment, script.length()).toString();
  }

  private static ShellLexer lexed(String script) {
    ShellLexer lexer = new ShellLexer(script);
    while (lexer.at < script.length()) {
      lexer.next();
    }
    lexer.tokens.add(Operator.END);
    return lexer;
  }

  private void next() {
    if (take(" ") || take("\t") || take("\r") || take("\\\n")) {
      return;
    }
    if (take("#")) {
      code.append(script, afterLastComment, at - 1);
      at = endOf('\n');
      afterLastComment = at;
    } else if (take("\n")) {
      skipHereDocuments();
      Token last = tokens.isEmpty() ? Operator.END : tokens.get(tokens.size() - 1);
      if (last != Operator.AND && last != Operator.OR) {
        tokens.add(Operator.END);
      }
    } else if (take("&&")) {
      tokens.add(Operator.AND);
    } else if (take("||")) {
      tokens.add(Operator.OR);
    } else if (take(";;")) {
      tokens.add(Operator.END_OF_CASE);
    } else if (isAt("<>") || take("&>")) {
      redirection();
    } else if (take("|&") || take("|")) {
      tokens.add(Operator.PIPE);
    } else if (take("&")) {
      tokens.add(Operator.BACKGROUND);
    } else if (take(";")) {
      tokens.add(Operator.END);
    } else if (script.startsWith("((", at)) {
      // Arithmetic can assign, as let does.
      at++;
      tokens.add(new Word(List.of(new Literal("let"))));
      tokens.add(new Word(List.of(new Literal(enclosed(')')))));
    } else if (take("(")) {
      tokens.add(Operator.OPEN);
    } else if (take(")")) {
      tokens.add(Operator.CLOSE);
    } else {
      Word word = word();
      boolean fileDescriptor = isAt("<>") && word.head().matches("[0-9]");
      if (!fileDescriptor) {
        tokens.add(word);
      }
    }
  }

  private void redirection() {
    boolean hereDocument = !take("<<<") && (take("<<-") || take("<<"));
    while (isAt("<>&| \t")) {
      at++;
    }
    if (take("(")) {
      enclosed(')');
      return;
    }
    Word target = word();
    if (hereDocument) {
      hereDocumentEnds.add(target.head());
    }
  }

  private void skipHereDocuments() {
    for (String end : hereDocumentEnds) {
      boolean found = false;
      while (!found && at < script.length()) {
        found = upTo('\n').strip().equals(end);
      }
    }
    hereDocumentEnds.clear();
  }

  private Word word() {
    boolean quoted = false;
    while (at < script.length() && (quoted || !isAt(" \t\r\n;&|<>()"))) {
      char c = script.charAt(at++);
      if (c == '"') {
        quoted = !quoted;
      } else if (c == '\'' && !quoted) {
        literal.append(upTo('\''));
      } else if (c == '\\') {
        escape(quoted);
      } else if (c == '`') {
        upTo('`');
        literal.append(Text.HOLE);
      } else if (c == '$') {
        dollar(quoted);
      } else if (c == '=' && !quoted && take("(")) {
        enclosed(')');
        literal.append(c).append(Text.HOLE);
      } else {
        literal.append(c);
      }
    }
    endLiteral();
    Word word = new Word(List.copyOf(parts));
    parts.clear();
    return word;
  }

  private void escape(boolean quoted) {
    if (take("\n")) {
      return;
    }
    boolean escapes = at < script.length() && (!quoted || isAt("$`\"\\"));
    literal.append(escapes ? script.charAt(at++) : '\\');
  }

  private void dollar(boolean quoted) {
    if (take("(")) {
      String inner = enclosed(')');
      if (inner.startsWith("(") && inner.endsWith(")")) {
        endLiteral();
        parts.add(new Token.Calculation(inner.substring(1, inner.length() - 1)));
      } else {
        literal.append(Text.HOLE);
      }
    } else if (take("{")) {
      String name = name();
      reference(name, enclosed('}'), quoted);
    } else if (!quoted && take("'")) {
      enclosed('\'');
      literal.append(Text.HOLE);
    } else {
      String name = name();
      if (name.isEmpty()) {
        literal.append('$');
      } else {
        reference(name, "", quoted);
      }
    }
  }

  private void reference(String name, String modifier, boolean quoted) {
    endLiteral();
    parts.add(new Reference(name, modifier, quoted));
  }

  private String name() {
    int start = at;
    if (isAt("@*#?!$-0123456789")) {
      at++;
    } else {
      while (isAt("_") || (at < script.length() && Character.isLetterOrDigit(script.charAt(at)))) {
        at++;
      }
    }
    return script.substring(start, at);
  }

  /** The text up to the closer of what was just opened, minding the quotes and brackets inside. */
  private String enclosed(char closer) {
    int start = at;
    StringBuilder awaited = new StringBuilder().append(closer);
    while (at < script.length()) {
      char c = script.charAt(at++);
      char innermost = awaited.charAt(awaited.length() - 1);
      if (c == innermost) {
        awaited.setLength(awaited.length() - 1);
        if (awaited.isEmpty()) {
          return script.substring(start, at - 1);
        }
      } else if (c == '\\') {
        at = Math.min(at + 1, script.length());
      } else if (innermost != '\'') {
        if (c == '$' ? take("(") : c == '(' && innermost == ')') {
          awaited.append(')');
        } else if (c == '$' && take("{")) {
          awaited.append('}');
        } else if (c == '"') {
          awaited.append(c);
        } else if (c == '\'' && innermost != '"') {
          upTo(c);
        } else if (c == '#' && innermost == ')' && Character.isWhitespace(script.charAt(at - 2))) {
          upTo('\n');
        }
      }
    }
    return script.substring(start);
  }

  private void endLiteral() {
    if (!literal.isEmpty()) {
      parts.add(new Literal(literal.toString()));
      literal.setLength(0);
    }
  }

  /** The text before the next {@code end}, which is consumed too. */
  private String upTo(char end) {
    String text = script.substring(at, endOf(end));
    at = Math.min(at + text.length() + 1, script.length());
    return text;
  }

  private int endOf(char end) {
    int index = script.indexOf(end, at);
    return index < 0 ? script.length() : index;
  }

  private boolean isAt(String anyOf) {
    return at < script.length() && anyOf.indexOf(script.charAt(at)) >= 0;
  }

  private boolean take(String text) {
    boolean found = script.startsWith(text, at);
    if (found) {
      at += text.length();
    }
    return found;
  }
}
