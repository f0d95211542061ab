#!/bin/bash
# The manual keeps up with the code: it names every variable that the library reads and every option
# of the tools, it names no function that does not exist, and its man pages are valid.
set -euo pipefail

status=0
complain() {
    echo "$*"
    status=1
}

variables=$(grep -rhoE 'wr_env_[a-z_]+\("WEIR_[A-Z_]+' "$WEIR_SRCDIR/src" | cut -d '"' -f 2 | sort -u)
for name in $variables; do
    grep -qF "| \`$name\` |" "$WEIR_SRCDIR/docs/rules.md" || complain "rules.md lacks $name"
done

for page in "$WEIR_SRCDIR"/docs/man/*.1; do
    tool=$(basename "$page" .1)
    options=$("$WEIR_BUILDDIR/tools/$tool" --help | grep -oE -- '--[a-z][a-z-]*')
    for option in $options; do
        grep -qF -- "${option//-/\\-}" "$page" || complain "$tool.1 lacks $option"
    done
done

names=$(grep -ohE '\bweir_[a-z0-9_]+' "$WEIR_SRCDIR"/docs/{rules,porting}.md | sort -u)
for name in $names; do
    grep -rqw "$name" "$WEIR_SRCDIR/include/weir" || complain "the manual has an unknown $name"
done

if command -v groff >/dev/null; then
    # weir.7 is in the sources of a tarball, and in the build tree of a checkout.
    shopt -s nullglob
    for page in {"$WEIR_SRCDIR","$WEIR_BUILDDIR"}/docs/man/*.[17] "$WEIR_BUILDDIR"/docs/man/man3/*.3; do
        warnings=$(groff -Tutf8 -t -man -ww -z "$page" 2>&1)
        [[ -z $warnings ]] || complain "$warnings"
    done
fi
exit $status
