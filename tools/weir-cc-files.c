#include "weir-cc.h"

#include "common/base/bytes.h"
#include "toolchain/bounds.h"

#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

/* Windows editors call UTF-16 "Unicode". */
static weir_status convert_utf16(const char *path, wr_bytes *text)
{
    size_t unread = text->size, room = 2 * text->size;
    char *from = text->data, *converted = malloc(room + 1), *to = converted;

    if (converted == NULL)
        return wr_fail_memory(path);

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool done = converter != (iconv_t)-1;
    if (done) {
        done = iconv(converter, &from, &unread, &to, &room) != (size_t)-1;
        iconv_close(converter);
    }
    *to = '\0';
    free(text->data);
    *text = (wr_bytes){converted, (size_t)(to - converted)};
    return done ? WEIR_OK : wr_fail(WEIR_ERR_COMPILE, "%s is not valid UTF-16", path);
}

weir_status cc_read(const char *path, size_t limit, wr_bytes *content)
{
    if (strcmp(path, "-") == 0)
        return wr_file_read_open(STDIN_FILENO, "the standard input", limit, content);
    return wr_file_read(path, limit, content);
}

weir_status cc_decode_source(const char *path, wr_bytes *source)
{
    if (wr_has_magic(source->data, source->size, "\xff\xfe") ||
        wr_has_magic(source->data, source->size, "\xfe\xff"))
        WR_TRY(convert_utf16(path, source));

    size_t length = strlen(source->data);
    if (length < source->size)
        return wr_fail(WEIR_ERR_COMPILE, "%s is not UTF-8 text: byte %zu is a NUL", path, length);
    return WEIR_OK;
}

weir_status cc_read_source(const char *path, wr_bytes *source)
{
    WR_TRY(cc_read(path, WR_MAX_SOURCE_BYTES, source));
    return cc_decode_source(path, source);
}

weir_status cc_write(const char *path, const void *data, size_t size)
{
    bool is_stdout = strcmp(path, "-") == 0;
    struct stat info;

    /* A rename would replace a link or /dev/null itself. */
    if (!is_stdout && (lstat(path, &info) != 0 || S_ISREG(info.st_mode)))
        return wr_file_replace(AT_FDCWD, path, 0666, data, size);

    if (is_stdout
            ? !wr_write_all(STDOUT_FILENO, data, size)
            : !wr_write_and_close(wr_file_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666),
                                  data, size))
        return wr_fail(WEIR_ERR_INVALID_VALUE, "cannot write %s: %m", path);
    return WEIR_OK;
}

static weir_status write_and_close(const char *path, wr_memfile *text)
{
    WR_TRY(wr_memfile_close(text));
    weir_status status = cc_write(path, text->data, text->size);
    free(text->data);
    return status;
}

weir_status cc_write_array(const char *path, const char *name, const wr_bytes *image)
{
    enum { PER_LINE = 24 };
    const unsigned char *bytes = image->data;
    wr_memfile text;

    WR_TRY(wr_memfile_open(&text));
    fprintf(text.out,
            "/* Written by weir-cc. Give it to weir_module_load or weir_module_link. */\n"
            "#include <stddef.h>\n\n"
            "extern const unsigned char %s[];\nextern const size_t %s_size;\n\n"
            "const size_t %s_size = %zu;\nconst unsigned char %s[] = {",
            name, name, name, image->size, name);
    for (size_t i = 0; i < image->size; i++)
        fprintf(text.out, "%s%d,", i % PER_LINE == 0 ? "\n" : "", bytes[i]);
    fputs("\n};\n", text.out);
    return write_and_close(path, &text);
}

static void write_for_make(FILE *out, const char *path)
{
    while (wr_starts_with(path, "./"))
        path += 2;
    for (; *path != '\0'; path++) {
        if (*path == '$')
            fputc('$', out);
        else if (strchr(" \t#:", *path) != NULL)
            fputc('\\', out);
        fputc(*path, out);
    }
}

weir_status cc_write_rule(const char *path, const char *target, const wr_memfile *files,
                          bool always_stale)
{
    const char *end = files->data + files->size;
    wr_memfile text;

    if (memchr(files->data, '\n', files->size) != NULL || strchr(target, '\n') != NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "make cannot name a file that holds a line break");
    WR_TRY(wr_memfile_open(&text));
    write_for_make(text.out, target);
    fputc(':', text.out);
    for (const char *file = files->data; file < end; file += strlen(file) + 1) {
        fputs(file == files->data ? " " : " \\\n ", text.out);
        write_for_make(text.out, file);
    }
    if (always_stale)
        fputs(" weir-cc-unknown-inputs\nweir-cc-unknown-inputs:", text.out);
    fputc('\n', text.out);

    /* Empty rules, so that make goes on when a header has been removed. */
    for (const char *file = files->data; (file += strlen(file) + 1) < end;) {
        write_for_make(text.out, file);
        fputs(":\n", text.out);
    }
    return write_and_close(path, &text);
}
