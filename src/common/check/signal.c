/* A callback may tell the host that its stream's work is done, by a flag, a counter or a queue. In
 * code that was built with weir-check, a thread that reads what a callback wrote learns that much.
 */
#include "common/check/heap.h"
#include "common/check/private.h"

enum { SIGNALS = 4096 };

typedef struct callback {
    weir_callback fn;
    void *data;
    wr_clock *clock; /* of the work before it */
    wr_list in_pending;
} callback;

/* Written under the checker's lock. */
static struct signal {
    _Atomic(const void *) address; /* NULL while unused */
    wr_clock *clock;
} signals[SIGNALS];
static wr_list pending = {&pending, &pending};

static WR_THREAD_LOCAL callback *running;
/* A load is shown before it is made, and the callback's store may come between the two. */
static WR_THREAD_LOCAL const void *latest_load;

static void discard(callback *own)
{
    wr_check_lock();
    wr_list_remove(&own->in_pending);
    wr_clock_release(own->clock);
    wr_check_unlock();
    free(own);
}

static void call_back(void *data)
{
    running = data;
    running->fn(running->data);
    running = NULL;
    discard(data);
}

weir_status wr_check_callback(const wr_work *work, wr_pass_on *run)
{
    wr_sequence *sequence = wr_sequence_of(work->watched.stream);
    callback *own = wr_check_alloc(sizeof(*own));

    if (own == NULL)
        return run(work);
    wr_check_lock();
    wr_sequence_advance(sequence, WR_OP_CALLBACK);
    *own = (callback){
        work->op->function.fn, work->op->function.data, wr_sequence_clock(sequence), {NULL, NULL}};
    wr_list_append(&pending, &own->in_pending);
    wr_check_unlock();
    work->op->function.fn = call_back;
    work->op->function.data = own;

    weir_status status = run(work);
    if (status != WEIR_OK)
        discard(own);
    return status;
}

static struct signal *signal_for(const void *address)
{
    return &signals[(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) / (UINT64_MAX / SIGNALS + 1)];
}

static void deliver(struct signal *entry)
{
    wr_host_learn(entry->clock);
    wr_clock_release(entry->clock);
    entry->clock = NULL;
    atomic_store(&entry->address, NULL);
}

void wr_signal_send(const void *address)
{
    struct signal *entry = signal_for(address);

    if (running == NULL)
        return;
    wr_check_lock();
    /* To forget another callback's signal could raise a false alarm. */
    if (entry->address != address && entry->clock != running->clock)
        deliver(entry);
    wr_clock_join(&entry->clock, running->clock);
    atomic_store(&entry->address, address);
    if (address == NULL)
        deliver(entry);
    wr_check_unlock();
}

static void receive(const void *address)
{
    struct signal *entry = signal_for(address);

    if (WR_LIKELY(atomic_load(&entry->address) != address) || address == NULL)
        return;
    wr_check_lock();
    deliver(entry);
    wr_check_unlock();
}

void wr_signal_receive(const void *address)
{
    receive(latest_load);
    receive(address);
    latest_load = address;
}

void wr_signals_reset(void)
{
    for (size_t i = 0; i < SIGNALS; i++)
        deliver(&signals[i]);
    /* After a fault a callback may come late, or never. */
    WR_LIST_EACH (node, &pending) {
        callback *own = WR_CONTAINER(node, callback, in_pending);

        wr_clock_release(own->clock);
        own->clock = NULL;
    }
}
