#!/bin/bash
# The checker finds the missing wait, with the report that the manual shows, and --mend mends it.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

# Takes out what differs from run to run and from build to build.
steady() {
    sed -E -e 's/at 0x[0-9a-f]+/at ADDRESS/' -e 's|at [^ ].*/(examples/race\.c)|at \1|' "$@"
}

need examples/race
output=$(WEIR_HOST_JITTER=1 WEIR_TRACE=$scratch/race.json "$program" --mend 2>&1)
expect "$output" "$WEIR_BACKEND backend: the sum is right"
expect "$output" "weir: check summary: 0 findings in [0-9]+ operations"
expect "$(<"$scratch/race.json")" '.*"name":"sum","cat":"kernel".*'
expect_failure 2 "$program" --mended

# The race is real, and ThreadSanitizer would say so too.
export WEIR_CHECK=1 TSAN_OPTIONS=${TSAN_OPTIONS:+$TSAN_OPTIONS:}report_bugs=0
expect_failure 1 "$program"
expect "$output" '  second: weir_memcpy_async writes on stream "upload"'
expect "$output" "weir: check summary: 2 findings in .*"

# On a GPU the first party is the declaration, and without libdw or -g there are no lines.
[[ $WEIR_BACKEND == host ]] || exit 0
sites='s/ at [^0A].*/ at SITE/'
[[ $output != *race.c:* ]] || sites=
first_report() {
    sed -n '/^weir: race: /,/weir_stream_wait_stream)/ { p; /weir_stream_wait_stream)/ q; }' |
        grep -Ev '^ +called from |^ +in .*block ' | steady -e 's/launched at/at/' -e "$sites"
}
diff <(first_report <"$WEIR_SRCDIR/docs/debugging.md") <(first_report <<<"$output") ||
    fail "docs/debugging.md shows another report"
