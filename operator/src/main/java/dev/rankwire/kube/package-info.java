/** The client and the caches, shared by the commands and the operator. */
@NullMarked
package dev.rankwire.kube;

import org.jspecify.annotations.NullMarked;
