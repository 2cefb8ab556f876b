/** Settings and a pod spec in, additions and findings out, as pure functions. */
@NullMarked
package dev.rankwire.inject;

import org.jspecify.annotations.NullMarked;
