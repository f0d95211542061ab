/* Calls of a layer above weir, which findings and the timeline show in place of weir's own. */
#include "common/runtime/call.h"
#include "common/stream/watcher.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { CALL_NAME_BYTES = 64 };

static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static void *names;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* A copy that lasts as long as the process and needs no escaping; NULL if there is no memory. */
static const char *lasting_name(const char *name)
{
    char plain[CALL_NAME_BYTES] = "";

    for (size_t i = 0; i + 1 < sizeof(plain) && name[i] != '\0'; i++) {
        plain[i] = name[i];
        if (name[i] < ' ' || name[i] > '~' || name[i] == '"' || name[i] == '\\')
            plain[i] = '?';
    }
    pthread_mutex_lock(&names_lock);
    char **found = tfind(plain, &names, compare_names);
    char *kept = found != NULL ? *found : strdup(plain);
    if (found == NULL && kept != NULL && tsearch(kept, &names, compare_names) == NULL) {
        free(kept);
        kept = NULL;
    }
    pthread_mutex_unlock(&names_lock);
    return kept;
}

void weir_call_begin(const char *name, const void *return_address)
{
    wr_phase phase = atomic_load_explicit(&wr_current_phase, memory_order_acquire);

    if (wr_self.outer_depth++ != 0)
        return;
    /* Before weir starts, nobody knows yet whether anything will watch. */
    if (phase == WR_PHASE_IDLE || (phase == WR_PHASE_RUNNING && wr_watching != NULL)) {
        wr_self.outer_call = name != NULL ? lasting_name(name) : NULL;
        wr_self.outer_site = return_address;
    }
}

void weir_call_end(void)
{
    if (wr_self.outer_depth != 0 && --wr_self.outer_depth == 0) {
        wr_self.outer_call = NULL;
        wr_self.outer_site = NULL;
    }
}
