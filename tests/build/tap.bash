# shellcheck shell=bash
# A TAP harness for shell tests: `run_tests` runs each function named test_*, in name order, in an
# empty folder of its own and under `set -e`.
set -u
WEIR_SRCDIR=${WEIR_SRCDIR:-$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)}

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

need() {
    local program
    for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "got:      $1"
}

expect_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# expect_status STATUS COMMAND...: leaves what the command printed in $output.
expect_status() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}" "$output"
}

run_tests() {
    local name title count=0 failures=0
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    for name in $(compgen -A function test_); do
        count=$((count + 1)) title=${name#test_}
        mkdir "$scratch/$count"
        (
            set -e
            cd -P "$scratch/$count"
            "$name"
        ) >"$scratch/log" 2>&1
        case $? in
        0) echo "ok $count - ${title//_/ }" ;;
        77) echo "ok $count - ${title//_/ } # SKIP $(tail -n 1 "$scratch/log")" ;;
        *)
            echo "not ok $count - ${title//_/ }"
            tail -n 40 "$scratch/log" | sed 's/^/# /'
            failures=$((failures + 1))
            ;;
        esac
    done
    echo "1..$count"
    ((failures == 0))
}
