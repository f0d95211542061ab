/* Any text is rewritten or refused with a message, and rewriting loses no line. */
#include "common/base/error.h"
#include "toolchain/host/lockstep.h"
#include "toolchain/host/rewrite.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count_lines(const char *text, size_t size)
{
    size_t lines = 0;

    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(1, size + 1), name[64];
    wr_tokens tokens;
    wr_bytes output = {0};

    if (text == NULL || wr_tokens_scan(memcpy(text, data, size), size, &tokens) != WEIR_OK)
        abort();
    for (size_t i = 0; i < tokens.include_count; i++)
        wr_tokens_file_name(&tokens, tokens.includes[i], name, sizeof(name));
    weir_status status = wr_rewrite(&tokens, "", 0, &output);
    if (status == WEIR_OK ? count_lines(output.data, output.size) < count_lines(text, size)
                          : status != WEIR_ERR_COMPILE || *wr_error_cause() == '\0')
        abort();
    free(output.data);
    output = (wr_bytes){0};
    if (wr_add_lockstep(&tokens, size % 2, &output) != WEIR_OK ||
        (output.data != NULL && count_lines(output.data, output.size) != count_lines(text, size)))
        abort();
    free(output.data);
    wr_tokens_free(&tokens);
    free(text);
    return 0;
}
