#include "common/memory/release.h"

#include "common/base/spin.h"

static wr_spin lock;
static wr_list under_way = {&under_way, &under_way};

static bool try_begin(wr_release *release)
{
    bool taken = false;

    wr_spin_lock(&lock);
    WR_LIST_EACH (node, &under_way)
        taken |= WR_CONTAINER(node, wr_release, under_way)->base == release->base;
    if (!taken)
        wr_list_append(&under_way, &release->under_way);
    wr_spin_unlock(&lock);
    return !taken;
}

void wr_release_begin(wr_release *release, const void *base)
{
    release->base = base;
    for (unsigned round = 0; !try_begin(release);)
        wr_backoff(&round);
}

void wr_release_end(wr_release *release)
{
    wr_spin_lock(&lock);
    wr_list_remove(&release->under_way);
    wr_spin_unlock(&lock);
}
