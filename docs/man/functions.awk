# Writes DIR/NAME.3 for every function of the headers:
#   awk -v dir=DIR -v version=VERSION -f api.awk -f functions.awk HEADER...
#
# The first line of a function's comment is its summary, and paragraphs follow. `name` marks a
# parameter, "@error STATUS text" describes a failure, and "@see NAME..." lists related functions.

function escape(text) {
    gsub(/\\/, "&e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function prose(text,    done, word) {
    text = escape(text)
    while (match(text, /`[a-z_]+`|weir_[a-z0-9_]+\(\)|WEIR_[A-Z0-9_]+/)) {
        word = substr(text, RSTART, RLENGTH)
        done = done substr(text, 1, RSTART - 1)
        text = substr(text, RSTART + RLENGTH)
        if (gsub(/`/, "", word))
            done = done "\\fI" word "\\fP"
        else if (sub(/\(\)/, "", word))
            done = done "\\fB" known(word) "\\fP()"
        else
            done = done "\\fB" word "\\fP"
    }
    return done text
}

function known(function_name) {
    if (!(function_name in is_function))
        fail(page " refers to " function_name ", which is not a function")
    return function_name
}

function put(text) {
    print text > page
}

function put_code(text,    lines, n, k) {
    n = split(text, lines, "\n")
    for (k = 1; k <= n; k++)
        put(escape(lines[k]))
}

# One parameter a line where the whole would not fit a terminal.
function prototype(i,    text) {
    text = code[i]
    gsub(/[ \n]+/, " ", text)
    sub(/inline /, "", text)
    sub(/;?$/, ";", text)
    if (length(text) > 70) {
        sub(/\(/, "(\n    ", text)
        gsub(/, /, ",\n    ", text)
    }
    return text
}

# Whether function i takes type t, or its comment names one of t's unnamed constants.
function uses(i, t,    text) {
    if (name[t] != "")
        return substr(code[i], index(code[i], "(")) ~ name[t] "[^a-z0-9_]"
    for (text = code[t]; match(text, /WEIR_[A-Z_]+/); text = substr(text, RSTART + RLENGTH))
        if (index(doc[i], substr(text, RSTART, RLENGTH)))
            return 1
    return 0
}

function put_types(i,    t, started) {
    for (t = 1; t <= items; t++) {
        if (name[t] in is_function || !uses(i, t))
            continue
        put(started++ ? ".PP" : ".SH DEFINITIONS")
        put(prose(trim(doc[t])))
        put(".PP\n.EX")
        put_code(code[t])
        put(".EE")
    }
}

function put_page(i,    lines, n, k, words, count, w, errors, related) {
    page = dir "/" name[i] ".3"
    n = split(trim(doc[i]), lines, "\n")
    if (!sub(/\.$/, "", lines[1]) || n < 3)
        fail(name[i] ": its comment needs a one-line summary and a description")
    put(".\\\" Generated from the comment in weir's headers.")
    put(".TH " name[i] " 3 \"\" \"weir " version "\" \"weir Manual\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME")
    put(name[i] " \\- " escape(tolower(substr(lines[1], 1, 1)) substr(lines[1], 2)))
    put(".SH LIBRARY\nweir (\\fIlibweir\\fP, \\fI\\-lweir\\fP)\n.SH SYNOPSIS\n.EX")
    put(".B #include <" (kind[i] == "inline" ? "weir/vendor.h" : "weir.h") ">\n.PP")
    put_code(prototype(i))
    put(".EE\n.SH DESCRIPTION")
    for (k = 3; k <= n; k++) {
        count = split(lines[k], words, " ")
        if (words[1] == "@see") {
            for (w = 2; w <= count; w++)
                related = related ".BR " known(words[w]) " (3),\n"
        } else if (words[1] == "@error") {
            sub(/^@error [A-Z_]+ /, "", lines[k])
            errors = errors "\n.TP\n.B " words[2] "\n" prose(lines[k])
        } else if (errors != "") {
            errors = errors "\n" prose(lines[k])
        } else if (count) {
            put(prose(lines[k]))
        } else if (lines[k + 1] !~ /^@/) {
            put(".PP")
        }
    }
    put_types(i)
    if (prototype(i) ~ /(^|> )weir_status /) {
        put(".SH RETURN VALUE\n\\fBWEIR_OK\\fP, or the status of a failure.")
        if (kind[i] == "function") {
            put("A refused call enqueues nothing and leaves its outputs unchanged;")
            put(".BR weir_error_message (3)\ngives the reason.")
            put(".BR weir (7)\nlists the failures that all calls have in common.")
        }
    }
    if (errors != "")
        put(".SH ERRORS" errors)
    put(".SH SEE ALSO\n" related ".BR weir (7)")
    close(page)
}

END {
    for (item = 1; item <= items; item++)
        if (kind[item] == "function" || kind[item] == "inline")
            is_function[name[item]] = 1
    for (item = 1; item <= items; item++)
        if (name[item] in is_function)
            put_page(item)
}
