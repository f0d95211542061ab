/* Unwinding takes microseconds, so it is done once for each stack. It shows where on the stack each
 * return address lies, and from then on those few words are simply read. */
#include "common/check/stack.h"

#include "common/base/error.h"
#include "common/base/loader.h"
#include "common/check/heap.h"
#include "common/check/tree.h"

#include <pthread.h>
#include <search.h>
#include <unwind.h>

#define UNWIND_SYMBOLS(X) X(_Unwind_Backtrace) X(_Unwind_GetIP) X(_Unwind_GetCFA)

enum { SHORTCUTS = 1 << 15, MOST_OWN_FRAMES = 64 };

typedef struct unwinder {
    UNWIND_SYMBOLS(WR_SYMBOL_FIELD)
} unwinder;

/* The key is a hash of the stack pointer and of the return addresses read so far. */
typedef struct shortcut {
    uint64_t key;
    const void *const *next_word; /* NULL once `stack` is known */
    wr_stack *stack;
} shortcut;

typedef struct walk {
    wr_stack stack;
    const void *const *words[WR_STACK_FRAMES];
    size_t count, skipped;
    bool words_found;
} walk;

static unwinder library;
static bool can_unwind;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *stacks;
static shortcut shortcuts[SHORTCUTS];
static size_t shortcut_count;

void wr_stacks_start(void)
{
#define UNWIND_ROW(name) WR_SYMBOL(unwinder, name, false)
    static const wr_symbol symbols[] = {UNWIND_SYMBOLS(UNWIND_ROW)};
    static const char *const sonames[] = {"libgcc_s.so.1", NULL};
    void *opened;

    wr_error_mute();
    can_unwind = wr_library_open(sonames, NULL, &opened) == WEIR_OK &&
                 wr_library_bind(opened, symbols, WR_COUNT(symbols), &library) == WEIR_OK;
    wr_error_unmute();
}

static shortcut *shortcut_for(uint64_t key)
{
    size_t at = key % SHORTCUTS;

    while (shortcuts[at].key != 0 && shortcuts[at].key != key)
        at = (at + 1) % SHORTCUTS;
    return &shortcuts[at];
}

/* The word is in another function's frame. */
__attribute__((no_sanitize_address)) static const void *read_word(const void *const *word)
{
    return *word;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    walk *made = data;
    const void *site = (const void *)library._Unwind_GetIP(context);
    const void *const *word = (const void *const *)library._Unwind_GetCFA(context) - 1;

    if (made->count == 0 && site != made->stack.sites[0])
        return ++made->skipped < MOST_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (site == NULL)
        return _URC_END_OF_STACK;
    /* That is where x86 keeps it. Elsewhere each call unwinds. */
    made->words_found &= read_word(word) == site;
    made->words[made->count] = word;
    made->stack.sites[made->count++] = site;
    return made->count < WR_STACK_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static int compare_sites(const void *a, const void *b)
{
    return memcmp(((const wr_stack *)a)->sites, ((const wr_stack *)b)->sites,
                  WR_STACK_FRAMES * sizeof(void *));
}

static wr_stack *intern(const wr_stack *stack)
{
    static wr_stack unknown;
    wr_stack **found = tfind(stack, &stacks, compare_sites);

    if (found != NULL)
        return *found;

    wr_stack *made = wr_check_alloc(sizeof(*made));
    if (made != NULL)
        *made = *stack;
    if (made != NULL && wr_check_allocated(tsearch(made, &stacks, compare_sites) != NULL))
        return made;
    free(made);
    return &unknown;
}

static void add_shortcuts(uint64_t key, const walk *made, wr_stack *stack)
{
    if (shortcut_count > SHORTCUTS / 2) {
        memset(shortcuts, 0, sizeof(shortcuts));
        shortcut_count = 0;
    }
    for (size_t i = 0; i <= made->count; i++) {
        shortcut *entry = shortcut_for(key);

        shortcut_count += entry->key == 0;
        if (i == made->count) {
            *entry = (shortcut){key, NULL, stack};
        } else {
            *entry = (shortcut){key, made->words[i], NULL};
            key = wr_mix(key + (uintptr_t)made->stack.sites[i]);
        }
    }
}

wr_stack *wr_stack_from(const void *site)
{
    uint64_t key = wr_mix(wr_mix((uintptr_t)__builtin_frame_address(0)) + (uintptr_t)site);

    pthread_mutex_lock(&lock);
    const shortcut *entry = shortcut_for(key);
    while (entry->next_word != NULL)
        entry = shortcut_for(wr_mix(entry->key + (uintptr_t)read_word(entry->next_word)));
    wr_stack *stack = entry->stack;
    pthread_mutex_unlock(&lock);
    if (stack != NULL)
        return stack;

    walk made = {.stack.sites = {site}, .words_found = true};
    if (can_unwind)
        library._Unwind_Backtrace(add_frame, &made);
    pthread_mutex_lock(&lock);
    stack = intern(&made.stack);
    if (made.words_found)
        add_shortcuts(key, &made, stack);
    pthread_mutex_unlock(&lock);
    return stack;
}
