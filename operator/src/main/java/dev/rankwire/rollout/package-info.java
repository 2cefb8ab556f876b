/** Decides which pods to restart, and when. */
@NullMarked
package dev.rankwire.rollout;

import org.jspecify.annotations.NullMarked;
