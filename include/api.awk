# Reads the public headers for the generators of weir.f90 and of the man pages, which are given to
# awk after this file and do their work in an END rule. POSIX awk.
#
# Each documented declaration (one that follows a /** comment) becomes item i of 1..items:
#   kind[i]    function, inline, enum, struct, callback or defines
#   name[i]    empty for defines and for an enum without a name
#   doc[i]     the comment without its frame, in lines
#   code[i]    the declaration as written, in lines
#   header[i]  the file that it stands in
# handle[1..handles] are the names of the opaque handle types.

function fail(message) {
    print "api.awk: " message | "cat >&2"
    failed = 1
    exit 1
}

function trim(text) {
    sub(/^[ \n]+/, "", text)
    sub(/[ \n]+$/, "", text)
    return text
}

function last_word(text) {
    match(text, /[A-Za-z0-9_]+$/)
    return substr(text, RSTART)
}

function finish(    head) {
    state = ""
    head = code[items] = trim(code[items])
    if (head ~ /^#define/) {
        kind[items] = "defines"
    } else if (head ~ /^typedef [a-z]+ \(\*/) {
        kind[items] = "callback"
        sub(/\).*/, "", head)
        name[items] = last_word(head)
    } else if (head ~ /^(typedef )?(enum|struct)/) {
        kind[items] = head ~ /^typedef struct/ ? "struct" : "enum"
        sub(/;$/, "", head)
        if (head ~ /^typedef/)
            name[items] = last_word(head)
    } else {
        kind[items] = sub(/^WEIR_API /, "", code[items]) ? "function" : "inline"
        name[items] = last_word(substr(head, 1, index(head, "(") - 1))
    }
}

state == "" && /^WEIR_API / {
    fail(FILENAME ":" FNR ": a function without a /** comment")
}

state == "" && /^typedef struct [a-z_]+ \*[a-z_]+;/ {
    handle[++handles] = last_word(substr($0, 1, index($0, ";") - 1))
}

state == "" && /^\/\*\* / {
    state = "doc"
    header[++items] = FILENAME
}

state == "doc" {
    line = $0
    if (sub(/ *\*\/$/, "", line))
        state = "code"
    sub(/^(\/\*\*| \*) ?/, "", line)
    doc[items] = doc[items] line "\n"
    next
}

state == "code" {
    if ($0 == "" || $0 == "{") {
        finish()
        next
    }
    code[items] = code[items] $0 "\n"
}

END {
    if (failed)
        exit 1
    if (!items)
        fail("no declarations found")
}
