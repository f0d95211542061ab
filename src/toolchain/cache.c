#include "toolchain/cache.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/archive.h"
#include "toolchain/device_library.h"
#include "toolchain/includes.h"
#include "toolchain/store.h"

#include <unistd.h>

enum { ENTRY_KEY, ENTRY_CODE, ENTRY_MEMBERS };

/* False if what the code depends on cannot be known beforehand. */
static bool make_key(const wr_toolchain *toolchain, const wr_compile_job *job, wr_digest *key)
{
    const char *const texts[] = {PACKAGE_VERSION, wr_device_library_digest, toolchain->backend,
                                 job->arch, job->source};
    const bool switches[] = {job->fast_math, job->default_device, job->relocatable, job->observed};
    wr_includes includes;
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    wr_error_mute();
    bool known = wr_includes_find(job, toolchain, &includes) == WEIR_OK && !includes.opaque &&
                 toolchain->identify(job, includes.reads_more, &hasher) == WEIR_OK;
    wr_error_unmute();
    wr_hasher_add(&hasher, &includes.digest, sizeof(includes.digest));
    wr_includes_free(&includes);
    for (size_t i = 0; i < WR_COUNT(texts); i++)
        wr_hasher_add_text(&hasher, texts[i]);
    wr_hasher_add(&hasher, switches, sizeof(switches));
    for (size_t i = 0; i < job->options.count; i++)
        wr_hasher_add_text(&hasher, job->options.items[i]);
    for (size_t i = 0; i < job->folders.count; i++)
        wr_hasher_add_text(&hasher, job->folders.items[i]);
    *key = wr_hasher_finish(&hasher);
    return known;
}

bool wr_cache_entry_read(const void *data, size_t size, const wr_digest *key, weir_image *code)
{
    wr_archive entry;

    if (wr_archive_open(WR_CACHE_MAGIC, data, size, &entry) != WEIR_OK ||
        entry.count != ENTRY_MEMBERS)
        return false;
    wr_member label = wr_archive_member(&entry, ENTRY_KEY),
              stored = wr_archive_member(&entry, ENTRY_CODE);
    *code = (weir_image){stored.data, stored.size};
    return label.size == sizeof(*key) && memcmp(label.data, key, sizeof(*key)) == 0;
}

static bool fetch(int store, const wr_digest *key, wr_bytes *image)
{
    wr_bytes entry = {0};
    weir_image code;

    wr_error_mute();
    bool hit = wr_store_get(store, key, &entry) &&
               wr_cache_entry_read(entry.data, entry.size, key, &code) &&
               wr_bytes_copy(code.data, code.size, image) == WEIR_OK;
    wr_error_unmute();
    free(entry.data);
    return hit;
}

static weir_status compile_and_store(const wr_toolchain *toolchain, const wr_compile_job *job,
                                     int store, const wr_digest *key, wr_bytes *image)
{
    wr_bytes entry = {0};
    wr_digest now;

    WR_TRY(toolchain->compile(job, image));
    const wr_member members[ENTRY_MEMBERS] = {
        [ENTRY_KEY] = {"key", "", 0, key, sizeof(*key)},
        [ENTRY_CODE] = {"code", "", 0, image->data, image->size}};

    /* Nothing is stored if a file changed meanwhile: the code might be of either version. */
    wr_error_mute();
    if (make_key(toolchain, job, &now) && memcmp(&now, key, sizeof(now)) == 0 &&
        wr_archive_write(WR_CACHE_MAGIC, members, ENTRY_MEMBERS, &entry) == WEIR_OK)
        wr_store_put(store, key, &entry);
    wr_error_unmute();
    free(entry.data);
    return WEIR_OK;
}

weir_status wr_cache_compile(const wr_toolchain *toolchain, const wr_compile_job *job,
                             wr_bytes *image)
{
    weir_status status = WEIR_OK;
    int store = wr_store_open();
    wr_digest key;

    if (store < 0 || !make_key(toolchain, job, &key)) {
        status = toolchain->compile(job, image);
    } else if (!fetch(store, &key, image)) {
        int claim = wr_store_claim(store, &key);

        if (!fetch(store, &key, image))
            status = compile_and_store(toolchain, job, store, &key, image);
        wr_store_release(store, &key, claim);
    }
    if (store >= 0)
        close(store);
    return status;
}
