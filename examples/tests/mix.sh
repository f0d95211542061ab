#!/bin/bash
# weir, a <<<>>> launch and cuBLAS agree on one stream.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

[[ $WEIR_BACKEND == cuda ]] || skip "cuBLAS needs the cuda backend"
need examples/mix
output=$("$program")
expect "$output" ".* on one stream: 0 of 512 values wrong"
