package dev.rankwire.inject;

/** How the wrapper gets into the pods that need it. */
public sealed interface WrapperSource {
  /** The template is marked, and the webhook wraps its pods later. */
  record Webhook() implements WrapperSource {}

  /** It is written into the template, as {@code render} does. */
  record Template(String image) implements WrapperSource {}

  /** It is written into a pod that is being admitted. */
  record Pod(String image) implements WrapperSource {}

  /** It cannot. {@code why} says what is missing and how to supply it. */
  record None(String why) implements WrapperSource {}
}
