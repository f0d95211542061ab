#include "common/base/env.h"

#include "common/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\n\v\f\r";

typedef struct span {
    const char *text;
    size_t length;
} span;

static span trim(span value)
{
    while (value.length > 0 && strchr(blanks, value.text[0]) != NULL) {
        value.text++;
        value.length--;
    }
    while (value.length > 0 && strchr(blanks, value.text[value.length - 1]) != NULL)
        value.length--;
    return value;
}

static span read_variable(const char *name)
{
    const char *text = secure_getenv(name);

    return text != NULL ? trim((span){text, strlen(text)}) : (span){"", 0};
}

/* Not tolower, whose answer for 'I' depends on the program's locale. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool equals(span value, const char *word)
{
    if (value.length != strlen(word))
        return false;
    for (size_t i = 0; i < value.length; i++)
        if (lower(value.text[i]) != word[i])
            return false;
    return true;
}

static bool means(span value, const char *word)
{
    if (strcmp(word, "on") == 0 &&
        (equals(value, "1") || equals(value, "true") || equals(value, "yes")))
        return true;
    if (strcmp(word, "off") == 0 &&
        (equals(value, "0") || equals(value, "false") || equals(value, "no")))
        return true;
    return equals(value, word);
}

static weir_status refuse(const char *name, span value, const char *expected)
{
    return wr_fail(WEIR_ERR_INVALID_VALUE, "%s is \"%.*s\", but must be %s", name,
                   (int)wr_min(value.length, 200), value.text, expected);
}

/* Takes the leading digits off `*value`. False if there are none, or too many. */
static bool take_digits(span *value, uint64_t *number)
{
    size_t count = 0;

    *number = 0;
    for (; count < value->length && value->text[count] >= '0' && value->text[count] <= '9'; count++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, value->text[count] - '0', number))
            return false;
    *value = trim((span){value->text + count, value->length - count});
    return count > 0;
}

/* Reads a unit such as "", "B", "k", "MB" or "GiB". */
static bool unit_shift(span unit, unsigned *shift)
{
    static const char prefixes[] = "kmgt";
    const char *prefix = unit.length > 0 ? strchr(prefixes, lower(unit.text[0])) : NULL;

    *shift = 0;
    if (prefix != NULL) {
        *shift = 10 * (unsigned)(prefix - prefixes + 1);
        unit = (span){unit.text + 1, unit.length - 1};
    }
    return unit.length == 0 || equals(unit, "b") || (prefix != NULL && equals(unit, "ib"));
}

weir_status wr_env_word(const char *name, const char *const *words, int *value)
{
    span given = read_variable(name);
    char expected[200] = "one of:";

    if (given.length == 0)
        return WEIR_OK;
    for (int i = 0; words[i] != NULL; i++) {
        if (means(given, words[i])) {
            *value = i;
            return WEIR_OK;
        }
        size_t used = strlen(expected);
        (void)snprintf(expected + used, sizeof(expected) - used, "%s %s", i ? "," : "", words[i]);
    }
    return refuse(name, given, expected);
}

weir_status wr_env_switch(const char *name, bool *value)
{
    static const char *const words[] = {"off", "on", NULL};
    int choice = *value;

    WR_TRY(wr_env_word(name, words, &choice));
    *value = choice != 0;
    return WEIR_OK;
}

weir_status wr_env_number(const char *name, uint64_t least, uint64_t most, uint64_t *value)
{
    span given = read_variable(name);
    span rest = given;
    uint64_t number = 0;
    char expected[80];

    if (given.length == 0)
        return WEIR_OK;
    if (take_digits(&rest, &number) && rest.length == 0 && number >= least && number <= most) {
        *value = number;
        return WEIR_OK;
    }
    (void)snprintf(expected, sizeof(expected), "a whole number from %" PRIu64 " to %" PRIu64, least,
                   most);
    return refuse(name, given, expected);
}

weir_status wr_env_bytes(const char *name, size_t *value)
{
    span given = read_variable(name);
    span unit = given;
    uint64_t number = 0;
    unsigned shift = 0;

    if (given.length == 0)
        return WEIR_OK;
    if (!take_digits(&unit, &number) || !unit_shift(unit, &shift) || number == 0 ||
        number > SIZE_MAX >> shift)
        return refuse(name, given, "a positive whole number of bytes, such as 512M or 8G");
    *value = number << shift;
    return WEIR_OK;
}

const char *wr_env_text(const char *name)
{
    return read_variable(name).length > 0 ? secure_getenv(name) : NULL;
}

bool wr_env_is_on(const char *name)
{
    return means(read_variable(name), "on");
}

bool wr_env_is_off(const char *name)
{
    return means(read_variable(name), "off");
}
