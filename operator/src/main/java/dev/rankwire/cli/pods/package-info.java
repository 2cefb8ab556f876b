/** Finds the pods that a Kubernetes object of any kind describes, for plan and check. */
@NullMarked
package dev.rankwire.cli.pods;

import org.jspecify.annotations.NullMarked;
