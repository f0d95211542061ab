#!/bin/bash
# heat3d converges to the analytic solution, with the same bits however it is decomposed.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/heat3d/heat3d
# shellcheck source=examples/tests/mpi.bash
source "$WEIR_SRCDIR/examples/tests/mpi.bash"
cd "$scratch"

field() {
    awk -v key="$1" '$1 == key { print $2 }' <<<"$output"
}

solve() {
    output=$(on_ranks "$1" "$program" "${@:2}") || fail "heat3d $*:"$'\n'"$output"
    expect "$output" "backend    $WEIR_BACKEND .*"
    expect "$output" 'error .*: passed'
}

# 21 cells divide evenly among neither 2 nor 4 ranks.
problem=(--size=21 --steps=10)
solve 1 "${problem[@]}" --slice=one.pgm
checksum=$(field checksum)
coarse_error=$(field error)
[[ $(head -n 3 one.pgm) == $'P5\n21 21\n255' && $(wc -c <one.pgm) == $((13 + 21 * 21)) ]] ||
    fail "the slice is not a 21 by 21 PGM image"
(($(tail -c 441 one.pgm | od -An -v -tu1 -w1 | sort -u | wc -l) > 30)) || fail "the slice is flat"

same_as_one_rank() {
    solve "$@" "${problem[@]}" --slice=many.pgm
    expect "$output" "checksum   $checksum"
    cmp one.pgm many.pgm
    rm many.pgm
}

same_as_one_rank 1 --graph
same_as_one_rank 2 --graph
same_as_one_rank 2 --graph --no-sharing
same_as_one_rank 2
# Two GPUs may have no route between them.
[[ $WEIR_BACKEND != host ]] || expect "$output" 'shared     2 faces of rank 0'
same_as_one_rank 2 --no-sharing
expect "$output" 'shared     0 faces of rank 0'
WEIR_HOST_DEVICES=2 WEIR_HOST_JITTER=1 same_as_one_rank 4
expect "$output" 'ranks      1x2x2'
same_as_one_rank 4 --ranks=4x1x1 --vendor-copies --no-sharing
# Any MPI can read the host backend's device memory, so it can stand in for a GPU-aware one.
if [[ $WEIR_BACKEND == host ]]; then
    same_as_one_rank 2 --ranks=2x1x1 --buffers=device --no-sharing
fi

# Half the cell width, to the same time: a second-order scheme has a quarter of the error.
solve 1 --size=42 --steps=40
awk -v coarse="$coarse_error" -v fine="$(field error)" \
    'BEGIN { exit !(coarse > 3.5 * fine && coarse < 4.5 * fine) }' ||
    fail "the error went from $coarse_error to $(field error)"

expect_failure 2 on_ranks 2 "$program" --size=12cm
expect "$output" 'heat3d: bad argument --size=12cm'
