#!/bin/bash
# The README shows examples/saxpy.c exactly, so that what a reader copies is what was tested.
set -euo pipefail

if [[ ! -f $WEIR_SRCDIR/README.md ]]; then
    echo "skipped: no README.md"
    exit 77
fi
fence='```'
listing=$fence$'c\n'$(<"$WEIR_SRCDIR/examples/saxpy.c")$'\n'$fence
if [[ $(<"$WEIR_SRCDIR/README.md") != *"$listing"* ]]; then
    echo "README.md has no ${fence}c block that equals examples/saxpy.c"
    exit 1
fi
