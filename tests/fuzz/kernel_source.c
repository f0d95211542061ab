/* Options, one a line, then a form feed and a source: through the option parser and the search for
 * include directives. No file is opened. */
#include "common/base/file.h"
#include "toolchain/directives.h"
#include "toolchain/job.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static weir_status check_name(void *context, const char *name, size_t length, bool quoted)
{
    (void)context;
    if (memchr(name, '\n', length) != NULL || name[length] != (quoted ? '"' : '>'))
        abort();
    return WEIR_OK;
}

static void check_job(const wr_compile_job *job)
{
    bool opaque = false;

    if (strchr(job->source, '\r') != NULL ||
        strncmp(job->options.items[job->options.count - 1], "-std=", strlen("-std=")) != 0)
        abort();
    wr_directives_scan((char *)job->source, check_name, NULL, &opaque);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *options[MAX_OPTIONS + 1] = {NULL};
    wr_compile_job job;
    wr_bytes copy;

    if (size == 0 || wr_bytes_copy(data, size, &copy) != WEIR_OK)
        return 0;
    char *source = copy.data, *lines = strsep(&source, "\f");
    for (size_t i = 0; i < MAX_OPTIONS && lines != NULL; i++)
        options[i] = strsep(&lines, "\n");

    if (wr_job_make(source != NULL ? source : "", options[0], options, &job) == WEIR_OK) {
        check_job(&job);
        wr_job_free(&job);
    }
    free(copy.data);
    return 0;
}
