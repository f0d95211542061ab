# Shared by the tests of the examples, which run on the backend that WEIR_BACKEND names.
set -euo pipefail

# Every example is free of races, so the checker is on unless a test turns it off.
export WEIR_CHECK=abort
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Sets `backend`, or skips if there is no device.
need_device() {
    local status=0
    backend=$("$WEIR_BUILDDIR/examples/tests/probe") || status=$?
    case $status:${WEIR_TEST_REQUIRE_GPU:-0} in
    0:*) ;;
    77:0 | 77:off | 77:false | 77:no) skip "$backend" ;;
    *) fail "$backend" ;;
    esac
}

# need PATH: sets `program` to a built program, or skips if it cannot run on this machine.
need() {
    program=$WEIR_BUILDDIR/$1
    [[ -x $program ]] || skip "$1 was not built"
    local missing
    missing=$(ldd "$program" 2>/dev/null | awk '/not found/ && !/libweir/ { print $1 }' || true)
    [[ -z $missing ]] || skip "$1 needs $missing"
    need_device
}

# expect TEXT PATTERN: some whole line of TEXT matches the extended regular expression.
expect() {
    grep -Eqx -- "$2" <<<"$1" || fail "no line matches '$2' in:"$'\n'"$1"
}

# expect_failure STATUS COMMAND...: sets `output` to all that the command printed.
expect_failure() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "${*:2} ended with $status, not $1:"$'\n'"$output"
}
