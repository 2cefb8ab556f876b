package dev.rankwire.cli.pods;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.launch.EngineContainer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A pod or a pod template, without what Rankwire added to it.
 *
 * @param part tells it from the owner's other templates, as in {@code decode}; may be empty
 * @param labels those that its pods are known to have
 * @param probed whether 0.1.0 injected it per pod
 */
public record FoundPod(
    Owner owner,
    String part,
    PodTemplate template,
    Map<String, String> labels,
    Form form,
    boolean probed) {

  /** How much of the pod that will run is known. */
  public enum Form {
    /** The pod itself. */
    Pod,
    /** A template whose controller copies it as it stands. */
    Template,
    /** A patch, or a template whose controller may add a command, flags, devices and labels. */
    Draft
  }

  /**
   * The engines that ask for a GPU or a claim, since Rankwire injects no others. Where a pod has
   * several such containers and none shows an engine, they are all returned.
   */
  public List<EngineContainer> gpuEngines() {
    List<EngineContainer> withGpus = Containers.withGpus(template);
    List<EngineContainer> engines = withGpus.stream().filter(Containers::startsAnEngine).toList();
    return engines.isEmpty() ? withGpus : engines;
  }

  /**
   * What a draft leaves out may yet be added, so a finding about something missing is no fault
   * there. Returns the warning to give in its place.
   */
  public Optional<Finding> inDoubt(Finding finding) {
    boolean aboutSomethingMissing =
        Set.of(Reason.NoCommand, Reason.NoRdmaAccess, Reason.SizeUnknown)
            .contains(finding.reason());
    return form == Form.Draft && aboutSomethingMissing
        ? Optional.of(
            new Finding(
                finding.reason(),
                finding.message()
                    + " (Its controller or a patch may add this; rankwire check on the cluster sees the finished pods.)"))
        : Optional.empty();
  }

  @Override
  public String toString() {
    return (owner + " " + part).strip();
  }
}
