#include "common/check/order.h"

#include "common/base/thread.h"
#include "common/check/heap.h"

#include <string.h>

/* The join of the clocks of some of a device's streams. Sequences that have moved since it was last
 * asked for are listed, so that idle streams cost nothing. */
typedef struct front {
    wr_clock *clock;
    wr_list unswept;
} front;

enum { ALL_STREAMS, BLOCKING_STREAMS };

/* The work of the streams that have ended with one owner. */
typedef struct ended_streams {
    uint64_t owner;
    wr_clock *clock;
} ended_streams;

typedef struct device_order {
    WR_ARRAY(ended_streams) ended;
    wr_sequence *null_sequence;
    front fronts[2];
} device_order;

wr_caller wr_current_caller;

static device_order devices[WR_MAX_DEVICES];
/* Sequence n is at n - 1; 0 is the host's, and appears in no clock. A number is reused once its
 * sequence is gone. What old clocks say of it is then earlier than any step of the new one. */
static WR_ARRAY(wr_sequence *) numbered;
static WR_ARRAY(uint32_t) free_numbers;
static wr_tree natives;
static wr_sequence host = {.is_host = true, .references = 1};
static wr_list open_steps = {&open_steps, &open_steps};
static wr_list known_steps = {&known_steps, &known_steps};
static uint64_t now, latest_work;

static bool assign_number(wr_sequence *sequence)
{
    if (free_numbers.count == 0 && !wr_check_allocated(WR_ARRAY_ADD(&numbered, NULL)))
        return false;
    sequence->number = free_numbers.count != 0 ? free_numbers.items[--free_numbers.count]
                                               : (uint32_t)numbered.count;
    numbered.items[sequence->number - 1] = sequence;
    return true;
}

static void sequence_release(wr_sequence *sequence)
{
    if (--sequence->references != 0)
        return;
    if (sequence->number != 0) {
        numbered.items[sequence->number - 1] = NULL;
        (void)WR_ARRAY_ADD(&free_numbers, sequence->number);
    }
    free(sequence->name);
    free(sequence);
}

static wr_sequence *sequence_new(void)
{
    wr_sequence *sequence = wr_check_alloc(sizeof(*sequence));

    if (sequence == NULL)
        return NULL;
    *sequence = (wr_sequence){.began = now + 1, .references = 1};
    wr_list_init(&sequence->pending);
    wr_list_init(&sequence->in_unswept[ALL_STREAMS]);
    wr_list_init(&sequence->in_unswept[BLOCKING_STREAMS]);
    return sequence;
}

static wr_sequence *sequence_to_share(const wr_stream *stream)
{
    if (stream->order == WR_ORDER_NULL)
        return devices[stream->device->index].null_sequence;
    if (stream->role != WR_ROLE_WRAPPED)
        return NULL;

    wr_node *node = wr_tree_find(&natives, (uintptr_t)stream->native, stream->device->index);
    return node != NULL ? WR_CONTAINER(node, wr_sequence, by_native) : NULL;
}

wr_sequence *wr_sequence_attach(const wr_stream *stream, const wr_label *label)
{
    device_order *device = &devices[label->device];
    wr_sequence *sequence = sequence_to_share(stream);

    if (sequence != NULL) {
        sequence->streams++;
        return sequence;
    }
    sequence = sequence_new();
    if (sequence == NULL || !assign_number(sequence)) {
        free(sequence);
        return NULL;
    }
    sequence->label = *label;
    sequence->order = stream->order;
    sequence->streams = 1;
    sequence->by_native =
        (wr_node){.bytes = wr_bounds_flat((uintptr_t)stream->native, 1), .rank = label->device};
    wr_tree_insert(&natives, &sequence->by_native);
    if (sequence->order == WR_ORDER_NULL)
        device->null_sequence = sequence;
    for (size_t i = 0; i < WR_COUNT(device->fronts); i++)
        if (device->fronts[i].unswept.next == NULL)
            wr_list_init(&device->fronts[i].unswept);
    return sequence;
}

/* The sequence's clock with its own steps in it; the sequence keeps the reference. */
static wr_clock *own_clock(wr_sequence *sequence)
{
    if (sequence->latest > sequence->known)
        wr_clock_advance(&sequence->clock, sequence->number, sequence->latest);
    return sequence->clock;
}

static void sweep_sequence(wr_sequence *sequence, int which)
{
    if (wr_list_empty(&sequence->in_unswept[which]))
        return;
    wr_list_remove(&sequence->in_unswept[which]);
    if (sequence->latest > sequence->known)
        wr_clock_join(&devices[sequence->label.device].fronts[which].clock, own_clock(sequence));
}

static wr_clock *sweep(int device, int which)
{
    front *swept = &devices[device].fronts[which];

    while (swept->unswept.next != NULL && !wr_list_empty(&swept->unswept))
        sweep_sequence(WR_CONTAINER(swept->unswept.next - which, wr_sequence, in_unswept), which);
    return swept->clock;
}

static void add_to_ended(device_order *device, uint64_t owner, wr_clock *clock)
{
    size_t at = 0;

    while (at < device->ended.count && device->ended.items[at].owner != owner)
        at++;
    if (at < device->ended.count ||
        wr_check_allocated(WR_ARRAY_ADD(&device->ended, (ended_streams){owner, NULL})))
        wr_clock_join(&device->ended.items[at].clock, clock);
}

wr_clock *wr_ended_streams_clock(int device)
{
    wr_clock *clock = NULL;

    for (size_t i = 0; i < devices[device].ended.count; i++) {
        const ended_streams *ended = &devices[device].ended.items[i];

        if (ended->owner == WR_SHARED || ended->owner == wr_self.id)
            wr_clock_join(&clock, ended->clock);
    }
    return clock;
}

void wr_ended_streams_share(int device)
{
    device_order *order = &devices[device];

    for (size_t i = 0; i < order->ended.count; i++) {
        ended_streams own = order->ended.items[i];

        if (own.owner == wr_self.id) {
            order->ended.items[i] = order->ended.items[--order->ended.count];
            add_to_ended(order, WR_SHARED, own.clock);
            wr_clock_release(own.clock);
            return;
        }
    }
}

void wr_sequence_detach(wr_sequence *sequence, uint64_t owner)
{
    device_order *device = &devices[sequence->label.device];

    if (--sequence->streams != 0)
        return;
    /* The program may not know that its work is done, so later waits must still cover it. */
    if (sequence->order != WR_ORDER_NULL && sequence->latest > sequence->known)
        add_to_ended(device, owner, own_clock(sequence));
    sweep_sequence(sequence, ALL_STREAMS);
    sweep_sequence(sequence, BLOCKING_STREAMS);
    wr_tree_remove(&natives, &sequence->by_native);
    if (device->null_sequence == sequence)
        device->null_sequence = NULL;
    wr_clock_release(sequence->clock);
    sequence->clock = NULL;
    sequence_release(sequence);
}

void wr_sequence_set_name(wr_sequence *sequence, const char *name)
{
    free(sequence->name);
    sequence->name = name != NULL && name[0] != '\0' ? wr_name_copy(name) : NULL;
}

wr_clock *wr_sequence_clock(wr_sequence *sequence)
{
    wr_clock *clock = wr_clock_retain(own_clock(sequence));

    if (wr_order_follows(sequence->order, WR_ORDER_BLOCKING))
        wr_clock_join(&clock, sweep(sequence->label.device, BLOCKING_STREAMS));
    return clock;
}

wr_clock *wr_device_clock(int device)
{
    return wr_clock_retain(sweep(device, ALL_STREAMS));
}

static void list_unswept(wr_sequence *sequence, int which)
{
    if (wr_list_empty(&sequence->in_unswept[which]))
        wr_list_append(&devices[sequence->label.device].fronts[which].unswept,
                       &sequence->in_unswept[which]);
}

/* Adds to `clock` what the null-stream rule puts before the sequence's next work. */
static void join_null_order(wr_sequence *sequence, wr_clock **clock)
{
    wr_sequence *null_sequence = devices[sequence->label.device].null_sequence;

    if (wr_order_follows(sequence->order, WR_ORDER_BLOCKING))
        wr_clock_join(clock, sweep(sequence->label.device, BLOCKING_STREAMS));
    else if (wr_order_follows(sequence->order, WR_ORDER_NULL) && null_sequence != NULL &&
             wr_clock_get(*clock, null_sequence->number) < null_sequence->latest)
        wr_clock_join(clock, own_clock(null_sequence));
}

void wr_sequence_advance(wr_sequence *sequence, wr_op_kind kind)
{
    if (wr_op_takes_null_order(kind, sequence->order))
        join_null_order(sequence, &sequence->clock);
    if (sequence->order == WR_ORDER_BLOCKING)
        list_unswept(sequence, BLOCKING_STREAMS);
    list_unswept(sequence, ALL_STREAMS);
    sequence->latest = latest_work = ++now;
}

void wr_sequence_wait(wr_sequence *sequence, wr_clock *clock)
{
    wr_clock_join(&sequence->clock, clock);
}

static void note_known(wr_step *step)
{
    step->known_from = now + 1;
    wr_list_remove(&step->in_pending);
    wr_list_append(&known_steps, &step->in_pending);
}

static void learn(uint32_t number, uint64_t time)
{
    wr_sequence *sequence = numbered.items[number - 1];

    if (sequence == NULL || time <= sequence->known)
        return;
    sequence->known = time;
    WR_LIST_EACH (node, &sequence->pending) {
        wr_step *step = WR_CONTAINER(node, wr_step, in_pending);

        if (step->time > time)
            break;
        note_known(step);
    }
}

void wr_host_learn(wr_clock *clock)
{
    wr_clock_absorb(clock, learn);
}

wr_step wr_step_unplaced(wr_sequence *sequence)
{
    return (wr_step){.sequence = sequence != NULL ? sequence : &host,
                     .time = now,
                     .known_from = UINT64_MAX,
                     .call = wr_current_caller.call,
                     .stack = wr_current_caller.stack,
                     .origin = wr_mix((uintptr_t)wr_current_caller.stack->sites[0]),
                     .references = 1};
}

static wr_step *step_new(wr_sequence *sequence)
{
    wr_step *step = wr_check_alloc(sizeof(*step));

    if (step == NULL)
        return NULL;
    *step = wr_step_unplaced(sequence);
    step->clock = wr_clock_retain(sequence->clock);
    sequence->references++;
    wr_list_init(&step->in_pending);
    wr_list_init(&step->records);
    wr_list_append(&open_steps, &step->in_open);
    return step;
}

wr_step *wr_step_on_sequence(wr_sequence *sequence, wr_op_kind kind)
{
    wr_sequence_advance(sequence, kind);

    wr_step *step = step_new(sequence);
    if (step == NULL)
        return NULL;
    /* A freed block waits for its stream's next work, so the free follows what that will. */
    if (kind == WR_OP_FREE)
        join_null_order(sequence, &step->clock);
    wr_list_append(&sequence->pending, &step->in_pending);
    return step;
}

wr_step *wr_step_on_host(void)
{
    now++;

    wr_step *step = step_new(&host);
    if (step != NULL)
        note_known(step);
    return step;
}

wr_step *wr_step_lasting(void)
{
    /* A sequence of its own, since the host's later steps do not follow it. */
    wr_sequence *sequence = sequence_new();

    if (sequence == NULL)
        return NULL;
    sequence->is_host = true;
    now++;

    wr_step *step = step_new(sequence);
    if (step == NULL) {
        free(sequence);
        return NULL;
    }
    sequence->references--;
    step->lasting = true;
    return step;
}

void wr_step_end_lasting(wr_step *step)
{
    note_known(step);
}

void wr_step_done(wr_step *step)
{
    if (step != NULL)
        wr_list_remove(&step->in_open);
    wr_step_release(step);
}

void wr_step_release(wr_step *step)
{
    if (step == NULL || --step->references != 0)
        return;
    wr_list_remove(&step->in_pending);
    wr_clock_release(step->clock);
    sequence_release(step->sequence);
    wr_kernel_code_release(step->code);
    free(step->samples.items);
    free(step->kernel);
    free(step);
}

bool wr_memo_is_before(wr_memo memo, const wr_step *step)
{
    const wr_sequence *sequence = memo.time != 0 ? numbered.items[memo.sequence - 1] : NULL;

    return sequence != NULL && sequence->began <= memo.time && memo.time <= step->time &&
           (sequence == step->sequence || wr_clock_get(step->clock, memo.sequence) >= memo.time);
}

uint64_t wr_latest_work_time(void)
{
    return latest_work;
}

uint64_t wr_oldest_open_time(void)
{
    if (wr_list_empty(&open_steps))
        return UINT64_MAX;
    return WR_CONTAINER(open_steps.next, wr_step, in_open)->time;
}

uint64_t wr_operation_count(void)
{
    return now;
}

wr_step *wr_step_next_expired(void)
{
    if (wr_list_empty(&known_steps))
        return NULL;

    wr_step *step = WR_CONTAINER(known_steps.next, wr_step, in_pending);
    if (step->known_from > wr_oldest_open_time())
        return NULL;
    wr_list_remove(&step->in_pending);
    wr_clock_release(step->clock);
    step->clock = NULL;
    return wr_step_retain(step);
}

void wr_order_finish(void)
{
    for (uint32_t number = 1; number <= numbered.count; number++)
        learn(number, now);
}

void wr_order_reset(void)
{
    for (size_t i = 0; i < WR_COUNT(devices); i++) {
        while (devices[i].ended.count != 0)
            wr_clock_release(devices[i].ended.items[--devices[i].ended.count].clock);
        free(devices[i].ended.items);
        wr_clock_release(devices[i].fronts[ALL_STREAMS].clock);
        wr_clock_release(devices[i].fronts[BLOCKING_STREAMS].clock);
    }
    memset(devices, 0, sizeof(devices));
    free(numbered.items);
    free(free_numbers.items);
    memset(&numbered, 0, sizeof(numbered));
    memset(&free_numbers, 0, sizeof(free_numbers));
}
