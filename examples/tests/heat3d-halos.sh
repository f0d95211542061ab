#!/bin/bash
# Prints heat3d's step time with batched halos beside that with a vendor copy for each face, and
# that with the step replayed as a graph.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/heat3d/heat3d
[[ $backend != host || $# -gt 0 ]] || skip "the host backend has no vendor to compare with"
# shellcheck source=examples/tests/mpi.bash
source "$WEIR_SRCDIR/examples/tests/mpi.bash"
unset WEIR_CHECK

# compare RANKS OPTION...
compare() {
    local batched vendor graph
    batched=$(on_ranks "$1" "$program" "${@:2}")
    vendor=$(on_ranks "$1" "$program" "${@:2}" --vendor-copies)
    graph=$(on_ranks "$1" "$program" "${@:2}" --graph)
    expect "$vendor" "$(grep ^checksum <<<"$batched")"
    expect "$graph" "$(grep ^checksum <<<"$batched")"
    awk -v title="$1 rank(s), ${*:2}" '/^step time/ { us[++n] = $3 }
        END { printf "%-48s %10.1f %10.1f %6.2f %10.1f %6.2f\n", title,
            us[1], us[2], us[2] / us[1], us[3], us[1] / us[3] }' \
        <<<"$batched"$'\n'"$vendor"$'\n'"$graph"
}

printf '%-48s %10s %10s %6s %10s %6s\n' 'heat3d, microseconds per step' batch vendor ratio graph gain
# Arguments (RANKS, then options of heat3d) choose another case.
if (($#)); then
    compare "$@"
else
    compare 1 --size=64 --steps=5000
    compare 1 --size=128 --steps=2000
    compare 1 --size=384 --steps=300
    compare 2 --size=128 --steps=500
    compare 2 --size=128 --steps=500 --no-sharing
fi
