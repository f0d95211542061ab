#!/bin/bash
# saxpy gives 2 x + y.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/saxpy
output=$("$program")
expect "$output" "12 24 36 48 on $WEIR_BACKEND"
