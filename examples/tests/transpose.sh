#!/bin/bash
# The Fortran example transposes its matrix.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/transpose
output=$("$program")
expect "$output" "transposed 300 by 20 on $WEIR_BACKEND: 0 wrong values"
