#include "common/check/options.h"

#include "common/base/env.h"
#include "common/base/error.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { OPTIONS_BYTES = 4096, ON_REQUEST = 1U << WR_FLAW_LEAK | 1U << WR_FLAW_UNSET_DOWNLOAD };

static struct {
    uint32_t unwanted; /* a bit for each flaw */
    int exit_status;
    char patterns[OPTIONS_BYTES]; /* each ends with a NUL, and an empty one ends them */
    size_t patterns_length;
} options;

/* The rest of `word` if it starts with `prefix` and goes on; otherwise NULL. */
static const char *after(const char *word, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncasecmp(word, prefix, length) == 0 && word[length] != '\0' ? word + length : NULL;
}

static uint32_t flaws_named(const char *kind)
{
    uint32_t flaws = 0;

    for (wr_flaw flaw = 0; flaw < WR_FLAWS; flaw++)
        if (strcasecmp(kind, wr_flaw_word(flaw)) == 0)
            flaws |= 1U << flaw;
    return flaws;
}

static bool set_exit_status(const char *digits)
{
    char *end;
    unsigned long status = strtoul(digits, &end, 10);

    options.exit_status = (int)(status & 0xff);
    return *end == '\0' && status <= 0xff;
}

static bool take_word(const char *word)
{
    const char *kind = after(word, "no-"), *status = after(word, "exitcode=");
    const char *pattern = after(word, "suppress=");
    uint32_t flaws = flaws_named(kind != NULL ? kind : word);

    if (status != NULL)
        return set_exit_status(status);
    if (pattern != NULL) {
        memcpy(options.patterns + options.patterns_length, pattern, strlen(pattern) + 1);
        options.patterns_length += strlen(pattern) + 1;
        return true;
    }
    options.unwanted = kind != NULL ? options.unwanted | flaws : options.unwanted & ~flaws;
    return flaws != 0;
}

static weir_status refuse(const char *word)
{
    char known[512];
    wr_text_buffer text = wr_text_in(known, sizeof(known));

    for (wr_flaw flaw = 0; flaw < WR_FLAWS; flaw++)
        if (flaw == 0 || strcmp(wr_flaw_word(flaw), wr_flaw_word(flaw - 1)) != 0)
            wr_text_add(&text, ", %s%s", ON_REQUEST >> flaw & 1 ? "" : "no-", wr_flaw_word(flaw));
    return wr_fail(WEIR_ERR_INVALID_VALUE,
                   "WEIR_CHECK_OPTIONS has \"%.100s\", which is none of suppress=PATTERN, "
                   "exitcode=0..255%s",
                   word, known);
}

weir_status wr_check_options_read(void)
{
    static const char separators[] = ", \t\n";
    const char *given = wr_env_text("WEIR_CHECK_OPTIONS");
    char words[OPTIONS_BYTES], *rest = words;

    memset(&options, 0, sizeof(options));
    options.unwanted = ON_REQUEST;
    if (given == NULL)
        return WEIR_OK;
    if (strlen(given) >= sizeof(words))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_CHECK_OPTIONS is longer than %zu bytes",
                       sizeof(words) - 1);
    memcpy(words, given, strlen(given) + 1);
    for (const char *word; (word = strsep(&rest, separators)) != NULL;)
        if (word[0] != '\0' && !take_word(word))
            return refuse(word);
    return WEIR_OK;
}

bool wr_flaw_is_wanted(wr_flaw flaw)
{
    return (options.unwanted >> flaw & 1) == 0;
}

bool wr_name_is_suppressed(const char *name)
{
    for (const char *at = options.patterns; name != NULL && *at != '\0'; at += strlen(at) + 1)
        if (fnmatch(at, name, 0) == 0)
            return true;
    return false;
}

int wr_check_exit_status(void)
{
    return options.exit_status;
}
