/** Turns a plan and a launch into each library's values. No Kubernetes types. */
@NullMarked
package dev.rankwire.library;

import org.jspecify.annotations.NullMarked;
