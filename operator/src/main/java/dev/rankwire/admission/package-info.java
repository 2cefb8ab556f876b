/** The webhook that edits pods as they are created, its certificate, and the wrapper's reports. */
@NullMarked
package dev.rankwire.admission;

import org.jspecify.annotations.NullMarked;
