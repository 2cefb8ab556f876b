package dev.rankwire.library.mooncake;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.io.StringReader;
import java.util.Optional;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;

/** Edits a YAML config in place. */
final class YamlConfig {
  private YamlConfig() {}

  static String set(String contents, String name, String value) {
    MappingNode root = mapping(contents);
    String line = ConfigFormat.YAML.line(name, value);
    // Of a repeated key, Python keeps the last.
    Optional<NodeTuple> old =
        root.getValue().stream()
            .filter(
                field ->
                    field.getKeyNode() instanceof ScalarNode key && key.getValue().equals(name))
            .reduce((first, second) -> second);
    if (old.isEmpty()) {
      Mark first = root.getValue().get(0).getKeyNode().getStartMark();
      int at = offset(contents, first);
      String separator =
          root.getFlowStyle() == FlowStyle.FLOW ? ", " : "\n" + " ".repeat(first.getColumn());
      return contents.substring(0, at) + line + separator + contents.substring(at);
    }
    if (old.get().getValueNode().getAnchor() != null) {
      throw new Refusal(
          Reason.InvalidInput, "its " + name + " is an anchor or an alias. Write " + line);
    }
    int start = offset(contents, old.get().getKeyNode().getStartMark());
    // A block takes in the line breaks and the indentation that follow it.
    int end =
        contents
            .substring(0, offset(contents, old.get().getValueNode().getEndMark()))
            .stripTrailing()
            .length();
    return contents.substring(0, start) + line + contents.substring(end);
  }

  private static MappingNode mapping(String contents) {
    String needed = "it must be one YAML mapping that is not empty";
    try {
      if (new Yaml().compose(new StringReader(contents)) instanceof MappingNode root
          && !root.getValue().isEmpty()) {
        return root;
      }
    } catch (YAMLException e) {
      throw new Refusal(Reason.InvalidInput, needed + ": " + e.getMessage());
    }
    throw new Refusal(Reason.InvalidInput, needed);
  }

  private static int offset(String contents, Mark mark) {
    return contents.offsetByCodePoints(0, mark.getIndex());
  }
}
