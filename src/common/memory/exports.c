#include "common/memory/exports.h"

#include "common/base/segment.h"
#include "common/memory/index.h"
#include "common/memory/release.h"
#include "common/runtime/device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

typedef struct export_record {
    wr_list in_all;
    wr_extent whole;
    uint64_t vendor_id; /* if the memory is another library's, which may free it unseen */
    unsigned shift;     /* from an offset to a granule */
    int segment;
    wr_ledger *ledger;
    uint64_t last_serial;
    size_t blocks;      /* with shares */
    atomic_bool *held;  /* keeps a pool from releasing the memory; may be NULL */
    unsigned *borrowed; /* by granule */
} export_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wr_list all = {&all, &all};
static atomic_size_t count;

#define EXPORT_OF(node) WR_CONTAINER(node, export_record, in_all)

static size_t granule_of(const export_record *entry, const void *block)
{
    return (size_t)((const char *)block - entry->whole.base) >> entry->shift;
}

static void destroy(export_record *entry)
{
    if (entry->ledger != NULL) {
        entry->ledger->secret = 0;
        wr_segment_unmap(entry->ledger);
    }
    free(entry->borrowed);
    free(entry);
}

static void forget(export_record *entry)
{
    if (entry->held != NULL)
        *entry->held = false;
    wr_list_remove(&entry->in_all);
    count--;
    destroy(entry);
}

static bool was_freed_by_vendor(const export_record *entry)
{
    uint64_t id = 0;

    if (entry->whole.origin != WR_ORIGIN_VENDOR)
        return false;
    wr_error_mute();
    weir_status status = wr_active->memory_id(entry->whole.base, &id);
    wr_error_unmute();
    return status != WEIR_OK || id != entry->vendor_id;
}

static export_record *unless_freed(export_record *entry)
{
    if (!was_freed_by_vendor(entry))
        return entry;
    forget(entry);
    return NULL;
}

static export_record *export_holding(const void *ptr)
{
    WR_LIST_EACH (node, &all)
        if (wr_extent_holds(&EXPORT_OF(node)->whole, ptr, 1) && unless_freed(EXPORT_OF(node)))
            return EXPORT_OF(node);
    return NULL;
}

static export_record *export_named(const wr_exported_block *exported)
{
    WR_LIST_EACH (node, &all)
        if (EXPORT_OF(node)->ledger->secret == exported->secret)
            return unless_freed(EXPORT_OF(node));
    return NULL;
}

static weir_status fill_export(export_record *entry)
{
    const wr_extent *whole = &entry->whole;
    void *ledger = NULL;
    uint64_t secret = 0;

    entry->borrowed = calloc(entry->held ? WR_SLAB_GRANULES : 1, sizeof(*entry->borrowed));
    if (entry->borrowed == NULL)
        return wr_fail_memory("an export");
    if (getentropy(&secret, sizeof(secret)) != 0)
        return wr_fail(WEIR_ERR_BACKEND, "getentropy: %s", strerror(errno));
    if (whole->origin == WR_ORIGIN_VENDOR)
        WR_TRY(wr_active->memory_id(whole->base, &entry->vendor_id));
    WR_TRY(wr_segment_create(sizeof(wr_ledger), &entry->segment, &ledger));
    entry->ledger = ledger;
    entry->ledger->secret = secret | 1;
    return wr_active->memory_export(whole->device, whole->base, whole->size,
                                    &entry->ledger->handle);
}

static weir_status make_export(const wr_extent *whole, wr_slab_map *map)
{
    export_record *entry = calloc(1, sizeof(*entry));

    if (entry == NULL)
        return wr_fail_memory("an export");
    *entry = (export_record){.whole = *whole,
                             .shift = map != NULL ? map->shift : 0,
                             .held = map != NULL ? &map->exported : NULL};

    weir_status status = fill_export(entry);
    if (status != WEIR_OK) {
        destroy(entry);
        return status;
    }
    pthread_mutex_lock(&lock);
    WR_LIST_EACH (node, &all)
        (void)unless_freed(EXPORT_OF(node));
    wr_list_append(&all, &entry->in_all);
    count++;
    pthread_mutex_unlock(&lock);
    return WEIR_OK;
}

static bool enter_block(const wr_extent *block, wr_exported_block *exported)
{
    pthread_mutex_lock(&lock);
    export_record *entry = export_holding(block->base);
    if (entry != NULL) {
        size_t granule = granule_of(entry, block->base);
        _Atomic(uint64_t) *serial = &entry->ledger->serials[granule];

        if (*serial == 0) {
            entry->blocks++;
            *serial = ++entry->last_serial;
        }
        if (entry->held != NULL)
            *entry->held = true;
        *exported = (wr_exported_block){.secret = entry->ledger->secret,
                                        .serial = *serial,
                                        .offset = (uint64_t)(block->base - entry->whole.base),
                                        .segment = entry->segment,
                                        .granule = (uint32_t)granule};
    }
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

/* The vendor is asked once for each allocation, since ROCm leaks at every export. */
weir_status wr_exports_add(const wr_extent *block, wr_exported_block *exported)
{
    weir_status status = WEIR_OK;
    wr_extent whole = *block;
    wr_slab_map *map = NULL;
    wr_release turn;

    if (block->origin != WR_ORIGIN_VENDOR && wr_index_whole(block->base, &whole, &map) == 0)
        return wr_freed_meanwhile(block->base);
    wr_release_begin(&turn, whole.base);
    if (!enter_block(block, exported)) {
        status = make_export(&whole, map);
        if (status == WEIR_OK && !enter_block(block, exported))
            status = wr_freed_meanwhile(block->base);
    }
    wr_release_end(&turn);
    return status;
}

bool wr_exports_borrow(const wr_exported_block *exported, char **block, int *device)
{
    pthread_mutex_lock(&lock);
    export_record *entry = export_named(exported);
    bool live = entry != NULL && entry->ledger->serials[exported->granule] == exported->serial;
    if (live) {
        entry->borrowed[exported->granule]++;
        *block = entry->whole.base + exported->offset;
        *device = entry->whole.device;
    }
    pthread_mutex_unlock(&lock);
    return live;
}

void wr_exports_give_back(const wr_exported_block *exported)
{
    pthread_mutex_lock(&lock);
    export_record *entry = export_named(exported);
    if (entry != NULL)
        entry->borrowed[exported->granule]--;
    pthread_mutex_unlock(&lock);
}

static weir_status end_block(export_record *entry, const void *block, atomic_bool *held)
{
    size_t granule = granule_of(entry, block);

    if (entry->borrowed[granule] > 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "%p is imported by this process too; use weir_memory_close", block);
    entry->blocks -= atomic_exchange(&entry->ledger->serials[granule], 0) != 0;
    if (held != NULL) {
        entry->held = held;
        *held = true;
    }
    if (entry->whole.origin == WR_ORIGIN_VENDOR)
        forget(entry);
    return WEIR_OK;
}

weir_status wr_exports_end(const void *block, atomic_bool *held)
{
    if (count == 0)
        return WEIR_OK;
    pthread_mutex_lock(&lock);
    export_record *entry = export_holding(block);
    weir_status status = entry != NULL ? end_block(entry, block, held) : WEIR_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

bool wr_exports_include(const void *base)
{
    if (count == 0)
        return false;
    pthread_mutex_lock(&lock);
    bool found = export_holding(base) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

/* An importer maps the ledger before it reads a serial, so it is either counted here or refused. */
void wr_exports_let_go(void)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&lock);
    WR_LIST_EACH (node, &all) {
        const export_record *entry = EXPORT_OF(node);

        if (entry->held && *entry->held && entry->blocks == 0 &&
            !wr_segment_is_shared(entry->segment))
            *entry->held = false;
    }
    pthread_mutex_unlock(&lock);
}

void wr_exports_forget(const void *base)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&lock);
    export_record *entry = export_holding(base);
    if (entry != NULL)
        forget(entry);
    pthread_mutex_unlock(&lock);
}

void wr_exports_close(int device)
{
    pthread_mutex_lock(&lock);
    WR_LIST_EACH (node, &all)
        if (EXPORT_OF(node)->whole.device == device)
            forget(EXPORT_OF(node));
    pthread_mutex_unlock(&lock);
}
