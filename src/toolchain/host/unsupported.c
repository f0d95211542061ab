#include "toolchain/host/unsupported.h"

#include "common/base/error.h"

#include <limits.h>

/* An empty statement only steers the compiler, and is allowed. */
static bool is_assembly(const wr_tokens *tokens, size_t at)
{
    if (!WR_TOKEN_IS_ONE_OF(tokens, at, "asm", "__asm", "__asm__"))
        return false;
    do
        at++;
    while (tokens->items[at].kind == WR_TOKEN_WORD);
    if (!wr_token_is(tokens, at++, "("))
        return false;
    while (wr_token_is(tokens, at, "\"\""))
        at++;
    return tokens->items[at].kind == WR_TOKEN_LITERAL;
}

static bool is_texture(const wr_tokens *tokens, size_t at)
{
    if (WR_TOKEN_IS_ONE_OF(tokens, at, "cudaTextureObject_t", "cudaSurfaceObject_t",
                           "hipTextureObject_t", "hipSurfaceObject_t"))
        return true;
    /* These words could also be the source's own, so they count only as a GPU spells their use. */
    if (WR_TOKEN_IS_ONE_OF(tokens, at, "texture", "surface"))
        return wr_token_is(tokens, at + 1, "<") && wr_token_is(tokens, at + 3, ",") &&
               (at == 0 || WR_TOKEN_IS_ONE_OF(tokens, at - 1, ";", "}", "static", "extern"));
    return WR_TOKEN_IS_ONE_OF(tokens, at + 1, "<", "(") &&
           WR_TOKEN_IS_ONE_OF(tokens, at, "tex1D", "tex1Dfetch", "tex1DLayered", "tex2D",
                              "tex2DLayered", "tex2Dgather", "tex3D", "texCubemap", "surf1Dread",
                              "surf1Dwrite", "surf2Dread", "surf2Dwrite", "surf3Dread",
                              "surf3Dwrite");
}

static bool is_launch(const wr_tokens *tokens, size_t at)
{
    return wr_token_is(tokens, at, "hipLaunchKernelGGL") ||
           (wr_token_is(tokens, at, "<") && wr_token_is(tokens, at + 1, "<") &&
            wr_token_is(tokens, at + 2, "<") && !wr_token_is(tokens, at - 1, "operator"));
}

weir_status wr_refuse_token(const wr_tokens *tokens, size_t index, const char *problem)
{
    const wr_token *token = &tokens->items[index];
    char file[PATH_MAX];

    wr_tokens_file_name(tokens, token->file, file, sizeof(file));
    return wr_fail(WEIR_ERR_COMPILE, "%s:%u: error: %s", file, token->line, problem);
}

weir_status wr_refuse_unsupported(const wr_tokens *tokens)
{
    for (size_t at = 0; at < tokens->count; at++) {
        if (tokens->items[at].in_system_header)
            continue;
        if (is_assembly(tokens, at))
            return wr_refuse_token(tokens, at,
                                   "the host backend cannot run inline PTX or other GPU assembly; "
                                   "give it plain code under #ifdef WEIR_ON_HOST");
        if (is_texture(tokens, at))
            return wr_refuse_token(tokens, at,
                                   "the host backend has no textures or surfaces; read through a "
                                   "pointer under #ifdef WEIR_ON_HOST");
        if (is_launch(tokens, at))
            return wr_refuse_token(tokens, at,
                                   "the host backend cannot run a <<<>>> launch in kernel source; "
                                   "call weir_launch from the program");
    }
    return WEIR_OK;
}
