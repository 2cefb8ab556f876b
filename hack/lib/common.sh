# Sourced by the scripts in hack/.
# shellcheck shell=bash

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rankwire

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the calling script, and exits as wrong usage does.
usage() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

# need NAME...: puts the named programs on PATH.
need() {
  local folders
  folders=$("$root/hack/tools" "$@") || exit
  PATH=$folders:$PATH
}

# eventually SECONDS COMMAND...: runs the command until it succeeds; fails when time is up.
eventually() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# Compiles the benchmarks and the generators, and prints their class path.
development_classpath() {
  local target=$root/operator/target
  mvn --batch-mode --quiet --file "$root/operator/pom.xml" test-compile dependency:build-classpath \
    -Dmdep.outputFile="$target/classpath" >&2 || return
  echo "$target/classes:$target/test-classes:$(<"$target/classpath")"
}

image_architecture() { uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'; }
