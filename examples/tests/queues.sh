#!/bin/bash
# The pipeline finishes every block with the right values, and frees what it took.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/queues
output=$(WEIR_HOST_JITTER=1 "$program")
expect "$output" "16 of 16 blocks finished on $WEIR_BACKEND: 0 wrong values, 0 pool bytes in use"
