/** The three kinds of workload: which entries are Rankwire's, and how to write and remove them. */
@NullMarked
package dev.rankwire.target;

import org.jspecify.annotations.NullMarked;
