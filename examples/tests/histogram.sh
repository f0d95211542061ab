#!/bin/bash
# histogram counts files of every kind, and reports those it cannot read.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

need examples/histogram
cd "$scratch"

printf 'aaaabbcd\377' >'-small file'
output=$("$program" --verify --counts -- '-small file')
expect "$output" '  bytes     9'
expect "$output" '  distinct  5 of 256 values'
expect "$output" '  mean      115\.333'
expect "$output" '  entropy   2\.059 bits per byte'
expect "$output" "  commonest 0x61 'a' 44\.4%, 0x62 'b' 22\.2%, .* 0xff 11\.1%"
expect "$output" "  backend   $WEIR_BACKEND \(.+\)"
expect "$output" '  verified .*'

# Several files in one run start from zero each, and one that fails does not stop the others.
: >empty
mkdir folder
seq 1 20000 | tr '0-4' '\000\200\377\r\032' >binary
expect_failure 1 "$program" --counts --verify './-small file' missing empty folder binary
expect "$output" 'histogram: missing: No such file or directory'
expect "$output" 'histogram: folder: Is a directory'
expect "$output" '  bytes     0'
[[ $output != *$'\r'* ]] || fail "progress was shown without a terminal"
[[ $(grep -c verified <<<"$output") == 3 ]] || fail "not all were verified: $output"
od -An -v -tx1 -w1 binary | LC_ALL=C sort | uniq -c | awk '{ print "0x" $2, $1 }' >expected
sed -n '/^binary/,$p' <<<"$output" | awk '$1 ~ /^0x/ { print $1, $2 }' | diff expected -

# A pipe that reuses every buffer, ends within a word, and exceeds the host device's memory.
size=$((25 * 1024 * 1024 + 3))
output=$(head -c $size /dev/urandom | WEIR_HOST_MEMORY=24M "$program" --verify -)
expect "$output" "  bytes     $size"
expect "$output" '  entropy   8\.000 bits per byte'
expect "$output" '  verified .*'

expect_failure 2 "$program"
expect_failure 2 "$program" --verbose empty
expect "$output" 'histogram: unknown option --verbose'
