#!/bin/bash
# Runs the tests of weir.f90.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need tests/interface/binding
"$program"
