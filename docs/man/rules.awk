# Prints weir(7):  awk -v version=VERSION -f rules.awk docs/rules.md
# It knows only the Markdown of that page: headings, paragraphs, lists and two-column tables.

function prose(text,    done) {
    gsub(/\\/, "&e", text)
    gsub(/-/, "\\-", text)
    while (match(text, /`[^`]*`/)) {
        done = done substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fP"
        text = substr(text, RSTART + RLENGTH)
    }
    text = done text
    return text ~ /^[.']/ ? "\\&" text : text
}

BEGIN {
    print ".\\\" Generated from docs/rules.md."
    print ".TH weir 7 \"\" \"weir " version "\" \"weir Manual\"\n.nr HY 0\n.nh\n.ad l"
    print ".SH NAME\nweir \\- one interface to NVIDIA GPUs, AMD GPUs and the CPU"
    print ".SH SYNOPSIS\n.EX\n.B #include <weir.h>\n.PP"
    print "cc program.c $(pkg\\-config \\-\\-cflags \\-\\-libs weir)\n.EE"
}

/^# /        { print ".SH DESCRIPTION"; block = "heading"; next }
/^## R[0-9]/ { print ".SS " substr($0, 4); block = "heading"; next }
/^## /       { print ".SH " toupper(substr($0, 4)); block = "heading"; next }
/^$/         { if (block != "heading") block = ""; next }
/^\|-/       { block = "table"; next }

/^\|/ {
    split($0, cells, / *\| */)
    if (block == "table")
        print ".TP\n" prose(cells[2]) "\n" prose(cells[3])
    next
}

{
    if (sub(/^- /, ""))
        print ".IP \\(bu 3"
    else if (block == "")
        print ".PP"
    block = "text"
    sub(/^ +/, "")
    print prose($0)
}

END {
    print ".SH SEE ALSO\n.BR weir\\-info (1),\n.BR weir\\-cc (1)\n.PP"
    print "Each function has a page in section 3;\n.B apropos weir_\nlists them."
}
