/* Imports. The vendors map a whole allocation, once for each device, so its imports share a
 * mapping. */
#include "common/base/list.h"
#include "common/base/segment.h"
#include "common/memory/extent.h"
#include "common/memory/private.h"
#include "common/runtime/call.h"
#include "common/runtime/layer.h"
#include "common/share/share.h"

#include <stdlib.h>

typedef struct mapping {
    wr_ledger *ledger; /* while it is mapped, the exporter keeps the allocation */
    char *base;
    size_t imports;
} mapping;

typedef struct import {
    wr_list in_all;
    wr_extent range;
    wr_exported_block block;
    mapping *mapped; /* NULL if this process exported it */
} import;

#define IMPORT_OF(node) WR_CONTAINER(node, import, in_all)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wr_list imports = {&imports, &imports};

static weir_status check_live(const wr_ledger *ledger, const wr_exported_block *block)
{
    if (ledger->secret != block->secret || ledger->serials[block->granule] != block->serial)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "the memory has been freed, or its process has ended or is on another node");
    return WEIR_OK;
}

static mapping *find_mapping(const import *wanted)
{
    WR_LIST_EACH (node, &imports) {
        const import *other = IMPORT_OF(node);

        if (other->mapped != NULL && other->block.secret == wanted->block.secret &&
            other->range.device == wanted->range.device)
            return other->mapped;
    }
    return NULL;
}

static weir_status make_mapping(import *entry, wr_ledger *ledger)
{
    mapping *made = malloc(sizeof(*made));
    void *base = NULL;

    if (made == NULL)
        return wr_fail_memory("an import");
    weir_status status = wr_active->memory_import(entry->range.device, &ledger->handle, &base);
    if (status != WEIR_OK) {
        free(made);
        return status;
    }
    *made = (mapping){.ledger = ledger, .base = base};
    entry->mapped = made;
    return WEIR_OK;
}

static weir_status join_mapping(import *entry)
{
    void *ledger = NULL;

    WR_TRY(wr_segment_map(entry->block.segment, sizeof(wr_ledger), &ledger));
    weir_status status = check_live(ledger, &entry->block);
    if (status == WEIR_OK && (entry->mapped = find_mapping(entry)) == NULL)
        status = make_mapping(entry, ledger);
    if (status != WEIR_OK || entry->mapped->ledger != ledger)
        wr_segment_unmap(ledger);
    if (status == WEIR_OK)
        entry->mapped->imports++;
    return status;
}

/* For an import that is not in the list. */
static weir_status let_go(const import *entry)
{
    mapping *mapped = entry->mapped;

    if (mapped == NULL)
        wr_exports_give_back(&entry->block);
    if (mapped == NULL || --mapped->imports > 0)
        return WEIR_OK;

    weir_status status = wr_active->memory_close(entry->range.device, mapped->base);
    wr_segment_unmap(mapped->ledger);
    free(mapped);
    return status;
}

static weir_status open_import(import *entry, size_t offset)
{
    weir_status status = WEIR_OK;
    char *block = NULL;
    int holder = 0;

    /* The vendors refuse a process's own handles. */
    if (wr_exports_borrow(&entry->block, &block, &holder)) {
        entry->range.base = block + offset;
        status = wr_peer_enable(entry->range.device, holder);
    } else {
        WR_TRY(join_mapping(entry));
        entry->range.base = entry->mapped->base + entry->block.offset + offset;
        entry->range.device_base = entry->range.base;
        status = wr_extent_add_imported(&entry->range);
    }
    if (status == WEIR_OK) {
        wr_list_append(&imports, &entry->in_all);
    } else {
        wr_error_mute();
        (void)let_go(entry);
        wr_error_unmute();
    }
    return status;
}

static weir_status import_memory(int index, const weir_share *share, void **ptr)
{
    wr_device *device = NULL;
    wr_share contents;

    WR_REQUIRE(share);
    WR_REQUIRE(ptr);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_share_read(share, &contents));
    if (contents.size == 0) {
        *ptr = NULL;
        return WEIR_OK;
    }

    import *entry = malloc(sizeof(*entry));
    if (entry == NULL)
        return wr_fail_memory("an import");
    *entry = (import){.block = contents.block,
                      .range = {.size = contents.size,
                                .kind = WEIR_MEMORY_DEVICE,
                                .device = index,
                                .origin = WR_ORIGIN_IMPORTED}};
    pthread_mutex_lock(&lock);
    weir_status status = open_import(entry, contents.offset);
    if (status == WEIR_OK)
        *ptr = entry->range.base;
    else
        free(entry);
    pthread_mutex_unlock(&lock);
    return status;
}

weir_status weir_memory_import(int device, const weir_share *share, void **ptr)
{
    WR_RETURN(import_memory(device, share, ptr), "%d, %p, %p", device, (const void *)share,
              (void *)ptr);
}

static bool is_still_imported(const wr_extent *joined)
{
    WR_LIST_EACH (node, &imports)
        if (wr_extent_holds(joined, IMPORT_OF(node)->range.base, 1))
            return true;
    return false;
}

static weir_status close_import(import *entry)
{
    wr_extent joined;

    wr_list_remove(&entry->in_all);
    if (entry->mapped != NULL && wr_extent_find(entry->range.base, &joined) &&
        !is_still_imported(&joined))
        (void)wr_extent_remove(joined.base, WR_ORIGIN_IMPORTED);

    weir_status status = let_go(entry);
    free(entry);
    return status;
}

static weir_status find_import(const void *ptr, import **found)
{
    *found = NULL;
    WR_LIST_EACH (node, &imports)
        if (IMPORT_OF(node)->range.base == ptr)
            *found = IMPORT_OF(node);
    return *found != NULL ? WEIR_OK
                          : wr_fail(WEIR_ERR_INVALID_VALUE, "no open import starts at %p", ptr);
}

static weir_status close_memory(void *ptr)
{
    import *entry = NULL;

    if (ptr == NULL)
        return WEIR_OK;
    pthread_mutex_lock(&lock);
    weir_status waited = find_import(ptr, &entry);
    wr_extent range = waited == WEIR_OK ? entry->range : (wr_extent){0};
    pthread_mutex_unlock(&lock);
    if (waited == WEIR_OK)
        waited = wr_finish_users(&range);
    if (waited != WEIR_OK && waited != WEIR_ERR_DEVICE_FAULT)
        return waited;

    pthread_mutex_lock(&lock);
    weir_status status = find_import(ptr, &entry); /* another thread may have closed it */
    if (status == WEIR_OK)
        status = close_import(entry);
    pthread_mutex_unlock(&lock);
    return status != WEIR_OK ? status : waited;
}

weir_status weir_memory_close(void *ptr)
{
    WR_RETURN_RELEASE(close_memory(ptr), "%p", ptr);
}

static void close_all(void)
{
    wr_error_mute();
    pthread_mutex_lock(&lock);
    WR_LIST_EACH (node, &imports)
        (void)close_import(IMPORT_OF(node));
    pthread_mutex_unlock(&lock);
    wr_error_unmute();
}

const wr_layer wr_share_layer = {.quiesce = close_all};
