#!/bin/bash
# Prints heat3d's step time with batched halos beside that with a vendor copy for each face.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/heat3d/heat3d
# shellcheck source=examples/tests/mpi.bash
source "$WEIR_SRCDIR/examples/tests/mpi.bash"
unset WEIR_CHECK

# Usage: compare.sh [RANKS [OPTION]...], where the options are heat3d's.
ranks=${1:-1}
options=(--size=256 --steps=500 "${@:2}")

batched=$(on_ranks "$ranks" "$program" "${options[@]}")
vendor=$(on_ranks "$ranks" "$program" "${options[@]}" --vendor-copies)
expect "$vendor" "$(grep ^checksum <<<"$batched")"

grep -E '^(problem|ranks|backend)' <<<"$batched"
awk '/^step time/ { time[++n] = $3 }
     END { printf "step time  %.1f us batched, %.1f us with vendor copies: %.2f times as fast\n",
                  time[1], time[2], time[2] / time[1] }' <<<"$batched"$'\n'"$vendor"
