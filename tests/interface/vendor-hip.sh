#!/bin/bash
# <weir/vendor.h> and its test compile as HIP for an AMD GPU. Nothing is run.
set -euo pipefail

if ! command -v hipcc >/dev/null; then
    echo "skipped: no hipcc"
    exit 77
fi
HIP_PLATFORM=amd hipcc --offload-arch=gfx90a -Wall -Wextra -Werror -I"$WEIR_SRCDIR/include" \
    -c "$WEIR_SRCDIR/tests/interface/vendor.cu" -o /dev/null
