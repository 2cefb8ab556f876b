/** What {@code rankwire explain} prints: what is stored, with nothing planned anew. */
@NullMarked
package dev.rankwire.cli.explain;

import org.jspecify.annotations.NullMarked;
