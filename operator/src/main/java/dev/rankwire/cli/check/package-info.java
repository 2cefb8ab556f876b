/** The read-only survey behind {@code rankwire check}. */
@NullMarked
package dev.rankwire.cli.check;

import org.jspecify.annotations.NullMarked;
