# Prints weir.f90:  awk -v template=weir.f90.in -f api.awk -f generate.awk HEADER...
# A C type that has no rule here stops the build, so the module cannot fall behind the headers.

BEGIN {
    scalar["int"] = scalar["unsigned"] = "integer(c_int)"
    scalar["unsigned char"] = "integer(c_signed_char)"
    scalar["size_t"] = "integer(c_size_t)"
    scalar["int64_t"] = scalar["uint64_t"] = "integer(c_int64_t)"
    scalar["double"] = "real(c_double)"
    scalar["void *"] = scalar["const void *"] = "type(c_ptr)"
    # Given a bare intent(in), gfortran assumes that what the addresses point to is not written.
    HOLDS_ADDRESSES = ", target, intent(in)"
    split("y z height depth", words, " ")
    for (w in words)
        defaults_to_one[words[w]] = 1
}

# Prints one statement, continued so that no line passes 100 columns.
function emit(depth, text,    margin, cut) {
    margin = substr("                    ", 1, 4 * depth)
    while (length(margin text) > 100) {
        for (cut = 98 - length(margin); substr(text, cut, 1) != " "; cut--)
            ;
        print margin substr(text, 1, cut) "&"
        text = substr(text, cut + 1)
        margin = substr("                        ", 1, 4 * depth + 4)
    }
    print margin text
}

function emit_lines(depth, text,    lines, n, k) {
    n = split(text, lines, "\n")
    for (k = 1; k < n; k++)
        emit(depth, lines[k])
}

function without_comments(text) {
    gsub(/\/\*[^*]*\*\//, "", text)
    gsub(/[ \n]+/, " ", text)
    return text
}

function between(text, opening, closing) {
    text = substr(text, index(text, opening) + 1)
    return substr(text, 1, index(text, closing) - 1)
}

function type_of(declarator) {
    return trim(substr(declarator, 1, length(declarator) - length(last_word(declarator))))
}

function number(text,    value, k) {
    gsub(/[() ]/, "", text)
    if (text !~ /^0x/)
        return text + 0
    for (k = 3; k <= length(text); k++)
        value = 16 * value + index("0123456789abcdef", tolower(substr(text, k, 1))) - 1
    return value
}

function emit_constants(i,    text, list, pair, n, k) {
    text = without_comments(code[i])
    if (kind[i] == "enum") {
        n = split(between(text, "{", "}"), list, ",")
    } else {
        n = split(substr(text, length("#define") + 1), list, "#define")
    }
    for (k = 1; k <= n; k++) {
        split(trim(list[k]), pair, /[ =]+/)
        emit(1, "integer(c_int), parameter, public :: " pair[1] " = " number(pair[2]))
    }
}

function emit_struct(i,    fields, members, type, member, first, n, m, k, j) {
    emit(1, "type, bind(c), public :: " name[i])
    n = split(between(without_comments(code[i]), "{", "}"), fields, ";")
    for (k = 1; k < n; k++) {
        m = split(fields[k], members, ",")
        for (j = 1; j <= m; j++) {
            member = trim(members[j])
            if (j == 1) {
                first = member
                sub(/\[.*/, "", first)
                type = type_of(first)
                member = trim(substr(member, length(type) + 1))
            }
            if (!(type in scalar))
                fail(name[i] ": no Fortran type for " type)
            sub(/\[/, "(", member)
            sub(/\]/, ")", member)
            emit(2, scalar[type] " :: " member " = " \
                 (type ~ /\*/ ? "c_null_ptr" : (member in defaults_to_one) ? 1 : 0))
        }
    }
    emit(1, "end type " name[i])
}

function emit_callback(i) {
    if (code[i] !~ /^typedef void .*\(void \*data\);$/)
        fail(name[i] ": no Fortran interface for this callback")
    emit(1, "public :: " name[i])
    emit(1, "abstract interface")
    emit(2, "subroutine " name[i] "(data) bind(c)")
    emit_lines(3, "import\ntype(c_ptr), value :: data\n")
    emit(2, "end subroutine " name[i])
    emit(1, "end interface")
}

function emit_declarations(    i) {
    for (i = 1; i <= handles; i++) {
        emit(1, "type, bind(c), public :: " handle[i])
        emit(2, "type(c_ptr) :: handle = c_null_ptr")
        emit(1, "end type " handle[i])
        print ""
    }
    for (i = 1; i <= items; i++) {
        if (kind[i] == "function")
            continue
        if (kind[i] == "struct")
            emit_struct(i)
        else if (kind[i] == "callback")
            emit_callback(i)
        else
            emit_constants(i)
        print ""
    }
    for (i = 1; i <= items; i++)
        if (kind[i] == "function")
            emit(1, "public :: " name[i])
    print ""
}

# Adds one parameter to the procedure being built: how the caller declares it, how C does, and
# what passes between them.
function add(outer, inner, actual, arg, shape) {
    outer_lines = outer_lines outer " :: " arg shape "\n"
    inner_lines = inner_lines inner " :: " arg (inner ~ /character/ || shape != "" ? "(*)" : "") "\n"
    dummies = dummies (dummies == "" ? "" : ", ") arg
    actuals = actuals (actuals == "" ? "" : ", ") actual
}

# Outputs are intent(inout), because a refused call leaves them as they were.
function add_parameter(type, arg, counted,    target) {
    target = type
    sub(/ ?\*$/, "", target)
    if (type in scalar) {
        add(scalar[type] ", value", scalar[type] ", value", arg, arg)
    } else if (type == "weir_stream") {
        add("type(weir_stream), intent(in), optional", "type(c_ptr), value",
            "stream_to_c(" arg ")", arg)
    } else if (class[type] == "handle") {
        add("type(" type "), intent(in)", "type(c_ptr), value", arg "%handle", arg)
    } else if (class[type] == "struct") {
        add("type(" type "), intent(in)", "type(" type "), value", arg, arg)
    } else if (class[type] == "callback") {
        add("procedure(" type ")", "type(c_funptr), value", "c_funloc(" arg ")", arg)
    } else if (type == "const char *") {
        add("character(*), intent(in)", "character(kind=c_char), intent(in)", "to_c(" arg ")", arg)
    } else if (type == "const char *const *") {
        add("character(*), intent(in), optional", "type(c_ptr)" HOLDS_ADDRESSES, "list", arg, "(:)")
        locals = locals "character(kind=c_char), allocatable, target :: storage(:, :)\n" \
                 "type(c_ptr), allocatable :: list(:)\n"
        before = before "call list_to_c(" arg ", storage, list)\n"
    } else if (type == "void *const *") {
        add("type(c_ptr)" HOLDS_ADDRESSES, "type(c_ptr)" HOLDS_ADDRESSES, arg, arg, "(*)")
    } else if (type == "const size_t *") {
        add("integer(c_size_t), intent(in)", "integer(c_size_t), intent(in)", arg, arg, "(*)")
    } else if (type == "const char **") {
        add("character(:), allocatable, intent(inout)", "type(c_ptr), intent(inout)", "string", arg)
        locals = locals "type(c_ptr) :: string\n"
        after = after "if (answer == WEIR_OK) call from_c(string, " arg ")\n"
    } else if (type == "bool *") {
        add("logical, intent(inout)", "logical(c_bool), intent(inout)", "flag", arg)
        locals = locals "logical(c_bool) :: flag\n"
        after = after "if (answer == WEIR_OK) " arg " = flag\n"
    } else if (target in scalar) {
        add(scalar[target] ", intent(inout)", scalar[target] ", intent(inout)", arg, arg)
    } else if (class[target] == "handle") {
        add("type(" target "), intent(inout)", "type(c_ptr), intent(inout)", arg "%handle", arg)
    } else if (class[target] == "struct") {
        add("type(" target "), intent(inout)", "type(" target "), intent(inout)", arg, arg)
    } else if (sub(/^const /, "", target) && class[target] == "struct") {
        add("type(" target ")" HOLDS_ADDRESSES, "type(" target ")" HOLDS_ADDRESSES, arg, arg,
            counted ? "(*)" : "")
    } else {
        fail("no Fortran rule for a parameter of type " type)
    }
}

function emit_interface(i, prefix, unit) {
    emit(2, "interface")
    emit(3, prefix unit " c_" name[i] "(" dummies ") bind(c, name='" name[i] "')")
    emit_lines(4, "import\n" inner_lines)
    emit(3, "end " unit " c_" name[i])
    emit(2, "end interface")
    print ""
}

# The length of a text result, for its declaration. The C function gives the same text twice.
function emit_length(i, invocation) {
    emit(1, "pure recursive function " name[i] "_length(" dummies ") result(length)")
    emit_lines(2, outer_lines "integer :: length\n")
    emit_interface(i, "pure ", "function")
    emit(2, "length = int(c_strlen(" invocation "))")
    emit(1, "end function " name[i] "_length")
    print ""
}

function emit_procedure(i,    text, returns, list, n, k, unit, invocation, prefix) {
    outer_lines = inner_lines = dummies = actuals = locals = before = after = ""
    text = without_comments(code[i])
    returns = type_of(substr(text, 1, index(text, "(") - 1))
    if (returns != "void" && returns != "const char *" && !(returns in scalar))
        fail(name[i] ": no Fortran rule for a result of type " returns)
    n = split(between(text, "(", ")"), list, ",")
    for (k = 1; k <= n && list[k] != "void"; k++)
        add_parameter(type_of(trim(list[k])), last_word(list[k]), k < n && list[k + 1] ~ / count$/)

    unit = returns == "void" ? "subroutine" : "function"
    invocation = "c_" name[i] "(" actuals ")"
    if (returns == "void") {
        invocation = "call " invocation
    } else if (returns == "const char *") {
        inner_lines = inner_lines "type(c_ptr) :: c_" name[i] "\n"
        emit_length(i, invocation)
        outer_lines = outer_lines "character(" name[i] "_length(" dummies ")) :: answer\n"
        invocation = "call copy_from_c(" invocation ", answer)"
        prefix = "pure "
    } else {
        outer_lines = outer_lines scalar[returns] " :: answer\n"
        inner_lines = inner_lines scalar[returns] " :: c_" name[i] "\n"
        invocation = "answer = " invocation
    }

    emit(1, "! " substr(doc[i], 1, index(doc[i], "\n") - 1))
    # Recursive, so that a deferred function may call weir and no compiler makes a local static.
    emit(1, "recursive " unit " " name[i] "(" dummies ")" (returns == "void" ? "" : " result(answer)"))
    emit_lines(2, outer_lines locals)
    emit_interface(i, prefix, unit)
    emit_lines(2, before invocation "\n" after)
    emit(1, "end " unit " " name[i])
    print ""
}

END {
    for (item = 1; item <= handles; item++)
        class[handle[item]] = "handle"
    for (item = 1; item <= items; item++) {
        if (kind[item] == "enum" && name[item] != "")
            scalar[name[item]] = "integer(c_int)"
        else if (kind[item] == "struct" || kind[item] == "callback")
            class[name[item]] = kind[item]
    }
    while ((got = (getline line < template)) > 0) {
        if (line == "@DECLARATIONS@") {
            emit_declarations()
        } else if (line == "@PROCEDURES@") {
            for (item = 1; item <= items; item++)
                if (kind[item] == "function")
                    emit_procedure(item)
        } else {
            print line
        }
    }
    if (got < 0)
        fail("cannot read " template)
}
