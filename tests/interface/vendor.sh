#!/bin/bash
# Runs the tests of <weir/vendor.h>, as nvcc compiled them.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need tests/interface/vendor
if [[ $WEIR_BACKEND == cuda ]]; then
    "$program"
else
    "$program" --other-backend
fi
