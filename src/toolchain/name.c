#include "toolchain/name.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/loader.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define UNNAMED "(anonymous namespace)::"

/* No word grows by more than that: "uint" becomes "unsigned int", and "ulong" "unsigned long". */
enum { GROWTH = 4, MAX_DEPTH = 64 };

static const struct {
    const char *vector, *type; /* "uchar" is of uchar4 */
    const char *aliases;
} scalars[] = {
    {"char", "char", ""},
    {"char", "signed char", " int8_t "},
    {"uchar", "unsigned char", " uint8_t "},
    {"short", "short", " int16_t "},
    {"ushort", "unsigned short", " uint16_t ushort "},
    {"int", "int", " int32_t "},
    {"uint", "unsigned int", " uint32_t uint "},
    {"long", "long", " int64_t intptr_t ptrdiff_t ssize_t "},
    {"ulong", "unsigned long", " uint64_t uintptr_t size_t ulong "},
    {"longlong", "long long", ""},
    {"ulonglong", "unsigned long long", ""},
    {"float", "float", ""},
    {"double", "double", ""},
    {"", "__half", " half "},
    {"", "__half2", " half2 "},
    {"", "__nv_bfloat16", " nv_bfloat16 __hip_bfloat16 "},
    {"", "__nv_bfloat162", " nv_bfloat162 __hip_bfloat162 "},
};

typedef struct speller {
    const char *in;
    char *start, *out;
    /* For each bracket that is open: where it is, and where the latest type within it starts. */
    struct {
        char *bracket, *type;
    } open[MAX_DEPTH];
    size_t depth;
} speller;

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool wr_name_may_hold(char letter)
{
    return letter == '_' || is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z');
}

static size_t word_length(const char *at)
{
    size_t length = 0;

    while (wr_name_may_hold(at[length]))
        length++;
    return length;
}

/* The namespaces that compilers make up for what is private to a file. */
static bool is_made_up(const char *word)
{
    return wr_starts_with(word, "_GLOBAL__N") || wr_starts_with(word, "_INTERNAL");
}

weir_status wr_name_plain(const char *symbol, char **name)
{
    const char *end = symbol + strlen(symbol);
    bool nested = wr_starts_with(symbol, "_ZN");
    char *made = calloc(strlen(symbol) + 1, 2), *out = made, *at = (char *)symbol + 2 + nested;

    if (made == NULL)
        return wr_fail_memory("a name");
    /* An L marks what is static. */
    while (wr_starts_with(symbol, "_Z") && is_digit(*(at += *at == 'L'))) {
        size_t length = strtoul(at, &at, 10);

        if (length > (size_t)(end - at))
            break;
        if (!is_made_up(at))
            out += sprintf(out, "%s%.*s", out != made ? "::" : "", (int)length, at);
        at += length;
        if (!nested || *at == 'E' || *at == 'I') {
            *name = made;
            return WEIR_OK;
        }
    }
    free(made);
    return WEIR_ERR_NOT_FOUND;
}

/* Takes the next word if it is `word`. */
static bool take(speller *s, const char *word)
{
    const char *at = s->in + strspn(s->in, " \t\n");
    bool is = word_length(at) == strlen(word) && wr_starts_with(at, word);

    if (is)
        s->in = at + strlen(word);
    return is;
}

static void put_word(speller *s, const char *word, size_t length)
{
    if (s->out != s->start && (wr_name_may_hold(s->out[-1]) || s->out[-1] == '*'))
        *s->out++ = ' ';
    s->out = mempcpy(s->out, word, length);
}

/* Words such as "long unsigned int", in any order. */
static bool take_integer_type(speller *s)
{
    enum { UNSIGNED, SIGNED, CHAR, SHORT, LONG, INT, WORDS };
    static const char *const words[] = {"unsigned", "signed", "char", "short", "long", "int"};
    const char *before = s->in;
    int seen[WORDS] = {0};
    char type[32];

    for (int i = 0; i < WORDS; i++) {
        if (take(s, words[i])) {
            seen[i]++;
            i = -1;
        }
    }
    if (s->in == before)
        return false;
    const char *sign = seen[UNSIGNED] ? "unsigned " : seen[SIGNED] && seen[CHAR] ? "signed " : "";
    const char *width = seen[LONG] > 1 ? "long long" : seen[LONG] ? "long" : "int";
    put_word(s, type,
             (size_t)sprintf(type, "%s%s", sign,
                             seen[CHAR]    ? "char"
                             : seen[SHORT] ? "short"
                                           : width));
    return true;
}

static bool take_alias(speller *s)
{
    const char *word = s->in + (wr_starts_with(s->in, "std::") ? strlen("std::") : 0);
    size_t length = word_length(word);
    char sought[24];

    if (length == 0 || length + 3 > sizeof(sought))
        return false;
    sprintf(sought, " %.*s ", (int)length, word);
    for (size_t i = 0; i < WR_COUNT(scalars); i++) {
        if (strstr(scalars[i].aliases, sought) != NULL) {
            put_word(s, scalars[i].type, strlen(scalars[i].type));
            s->in = word + length;
            return true;
        }
    }
    return false;
}

/* It goes before its type, unless it is a pointer's. */
static void put_const(speller *s)
{
    char *type = s->open[s->depth].type;

    if (s->out == type || s->out[-1] == '*') {
        put_word(s, "const", strlen("const"));
        return;
    }
    memmove(type + strlen("const "), type, (size_t)(s->out - type));
    (void)mempcpy(type, "const ", strlen("const "));
    s->out += strlen("const ");
}

/* What stands before it in its argument can only be a sign or a cast. */
static void take_number(speller *s)
{
    char *type = s->open[s->depth].type, *end;
    bool negative = s->out != type && s->out[-1] == '-';
    unsigned long long value = strtoull(s->in, &end, 0);

    if (s->out != type && *type == '(' && s->out[-1 - negative] == ')') {
        s->out = type;
        s->out += sprintf(s->out, "%s", negative ? "-" : "");
    }
    s->out += sprintf(s->out, "%llu", value);
    s->in = end + strspn(end, "uUlL");
}

static void take_word(speller *s)
{
    size_t length = word_length(s->in);

    if (take(s, "const")) {
        put_const(s);
    } else if (take(s, "__restrict") || take(s, "__restrict__") || take(s, "restrict") ||
               take(s, "struct") || take_integer_type(s) || take_alias(s)) {
        return;
    } else if (is_made_up(s->in) && wr_starts_with(s->in + length, "::")) {
        s->in += length + strlen("::");
    } else {
        /* The device library puts this before its stand-ins for a vendor's types. */
        size_t prefix = wr_starts_with(s->in, "__weir_") ? strlen("__weir_") : 0;

        put_word(s, s->in + prefix, length - prefix);
        s->in += length;
    }
}

/* AMD's "HIP_vector_type<unsigned int, 3>" is uint3. The closing bracket has been written. */
static void rename_vector(speller *s, char *bracket)
{
    static const char template[] = "HIP_vector_type";
    char arguments[32];

    if ((size_t)(bracket - s->start) < strlen(template) ||
        !wr_starts_with(bracket - strlen(template), template))
        return;
    for (size_t i = 0; i < WR_COUNT(scalars); i++) {
        char count = s->out[-2];
        int length = sprintf(arguments, "<%s, %c>", scalars[i].type, count);

        if (s->out - bracket == length && memcmp(bracket, arguments, (size_t)length) == 0) {
            s->out = bracket - strlen(template);
            s->out += sprintf(s->out, "%s%c", scalars[i].vector, count);
            return;
        }
    }
}

static void take_mark(speller *s)
{
    char mark = *s->in++;

    if (mark == ' ' || mark == '\t' || mark == '\n')
        return;
    *s->out++ = mark;
    if (mark == ',') {
        *s->out++ = ' ';
        s->open[s->depth].type = s->out;
    } else if ((mark == '<' || mark == '(') && s->depth + 1 < MAX_DEPTH) {
        s->open[++s->depth].bracket = s->out - 1;
        s->open[s->depth].type = s->out;
    } else if ((mark == '>' || mark == ')') && s->depth > 0) {
        rename_vector(s, s->open[s->depth--].bracket);
    }
}

weir_status wr_name_respell(const char *written, char **name)
{
    char *made = calloc(strlen(written) + 1, GROWTH);
    speller s = {.in = written, .start = made, .out = made, .open = {{.type = made}}};

    if (made == NULL)
        return wr_fail_memory("a name");
    while (*s.in != '\0') {
        if (wr_starts_with(s.in, UNNAMED))
            s.in += strlen(UNNAMED);
        else if (is_digit(*s.in))
            take_number(&s);
        else if (wr_name_may_hold(*s.in))
            take_word(&s);
        else if (wr_starts_with(s.in, "::") && s.out == s.open[s.depth].type)
            s.in += strlen("::");
        else
            take_mark(&s);
    }
    *s.out = '\0';
    *name = made;
    return WEIR_OK;
}

static struct cxx_library {
    char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);
} cxx;

static weir_status open_demangler(void)
{
    static const char *const sonames[] = {"libstdc++.so.6", NULL};
    static const wr_symbol symbol = {"__cxa_demangle", 0, false};
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    void *library;

    pthread_mutex_lock(&opening);
    bool is_open = cxx.demangle != NULL || (wr_library_open(sonames, NULL, &library) == WEIR_OK &&
                                            wr_library_bind(library, &symbol, 1, &cxx) == WEIR_OK);
    pthread_mutex_unlock(&opening);
    if (!is_open)
        wr_error_prefix("template arguments and parameters are read with libstdc++");
    return is_open ? WEIR_OK : WEIR_ERR_UNSUPPORTED;
}

/* A template's name follows its result's type, which may be an enable_if. */
static const char *after_result(const char *text)
{
    const char *name = text;
    int depth = 0;

    for (const char *at = text;
         *at != '\0' && (depth > 0 || *at != '(' || wr_starts_with(at, UNNAMED)); at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 && *at == ' ')
            name = at + 1;
    }
    return name;
}

weir_status wr_name_in_full(const char *symbol, char **name)
{
    enum { NO_MEMORY = -1 };
    int outcome = 0;

    WR_TRY(open_demangler());
    char *demangled =
        wr_starts_with(symbol, "_Z") ? cxx.demangle(symbol, NULL, NULL, &outcome) : NULL;
    if (outcome == NO_MEMORY)
        return wr_fail_memory("a name");
    weir_status status =
        wr_name_respell(demangled != NULL ? after_result(demangled) : symbol, name);
    free(demangled);
    return status;
}

bool wr_name_is_full(const char *name)
{
    return strpbrk(name, "<(") != NULL;
}

int wr_name_compare(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    int order = strncmp(name, wanted, length);

    return order != 0 ? order : name[length] != '\0' && name[length] != '(';
}
