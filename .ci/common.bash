# What every CI step shares. Steps run from the top of the tree and keep their files in $work.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$top"
work=${WEIR_CI_WORK:-$top/build-ci}
sdks=${WEIR_CI_SDKS:-${XDG_CACHE_HOME:-$HOME/.cache}/weir-ci}
jobs=${WEIR_CI_JOBS:-$(nproc)}
main_tree=$top/build
mkdir -p "$work/results" "$sdks"

# One kernel cache for the whole run: host kernels are compiled once, not once a build.
export WEIR_CACHE_DIR=$work/kernel-cache
# Libtool starts a shell for each file, and dash takes a fifth off a build.
export CONFIG_SHELL=/bin/dash
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

die() {
    echo "error: $*" >&2
    exit 1
}

as_root() {
    if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

# configure_in NAME ARGUMENT...: configures the tree $work/NAME, unless that was done just so.
configure_in() {
    local tree=$work/$1
    shift
    [[ -x configure ]] || ./bootstrap
    [[ -f $tree/Makefile && $(cat "$tree/arguments") == "$*" ]] && return
    rm -rf "$tree"
    mkdir -p "$tree"
    echo "$*" >"$tree/arguments"
    (cd "$tree" && "$top/configure" --enable-werror --disable-static "$@" >configure.out) ||
        die "configure failed in $tree"
}

make_in() {
    local tree=$work/$1
    shift
    make -s -j"$jobs" -C "$tree" V=1 LIBTOOLFLAGS=--silent "$@"
}

# run_checks LABEL TREE ARGUMENT...: runs suites, and leaves their counts for the final total.
run_checks() {
    local label=$1 tree=$2
    shift 2
    rm -rf "$work/results/$label"
    WEIR_BUILDDIR=$tree WEIR_SRCDIR=$top build-aux/run-checks --jobs="$jobs" \
        --logs="$work/results/$label" "$@"
}

# record_counts LABEL PASSED FAILED SKIPPED
record_counts() {
    mkdir -p "$work/results/$1"
    echo "$2 passed, $3 failed, $4 skipped" >"$work/results/$1/summary.txt"
    echo "$1: $2 passed, $3 failed, $4 skipped"
}

# run_tap LABEL COMMAND...: the whole output is in $work/LABEL.tap.
run_tap() {
    local label=$1 log=$work/$1.tap status=0
    shift
    "$@" >"$log" || status=$?
    ((status == 0)) || grep -v '^ok' "$log" | sed -n "1,200s/^/$label: /p" || true
    record_counts "$label" "$(grep '^ok' "$log" | grep -vc '# SKIP')" "$(grep -c '^not ok' "$log")" \
        "$(grep -c '^ok.*# SKIP' "$log")"
    return "$status"
}

# run_doubles TREE-NAME RUN...
run_doubles() {
    WEIR_BUILDDIR=$work/$1 WEIR_SRCDIR=$top run_tap "$1-doubles" tests/doubles/doubles.tap "${@:2}"
}

# count_make_check LABEL TREE: the suites count their own tests, and Automake the rest.
count_make_check() {
    local results
    results=$(find "$2" -name '*.trs' ! -name suites.trs -exec sed -n 's/^:test-result: //p' {} +)
    record_counts "$1" "$(grep -c ^PASS <<<"$results")" "$(grep -cE '^(FAIL|ERROR)' <<<"$results")" \
        "$(grep -c ^SKIP <<<"$results")"
    rm -rf "$work/results/$1-suites"
    [[ ! -d $2/check-logs ]] || cp -R "$2/check-logs" "$work/results/$1-suites"
}

# The value of a make variable in a tree.
make_value() {
    make -s -C "$1" --eval="print-value: ; @echo \$($2)" print-value
}

# With no GPU a program must fail and say why, not crash or fall back to the CPU.
expect_no_device() {
    local output status=0
    output=$("$1/examples/histogram" LICENSE 2>&1) || status=$?
    echo "$output"
    [[ $status == 1 && $output == *@(WEIR_ERR_NO_DEVICE|[Nn]o\ *device|[Nn]o\ *GPU|stub)* ]] ||
        die "histogram should have reported that there is no device (status $status)"
}
