#include "common/watch/check/order.h"

#include "common/base/thread.h"
#include "common/watch/check/heap.h"

#include <string.h>

/* The join of the clocks of some of a device's streams. Lines that have moved since it was last
 * asked for are listed, so that idle streams cost nothing. */
typedef struct front {
    wr_clock *clock;
    wr_list unswept;
} front;

enum { ALL_STREAMS, BLOCKING_STREAMS };

typedef struct device_order {
    wr_line *null_line;
    front fronts[2];
} device_order;

/* A number is reused once its line is gone. What old clocks say of it is then earlier than any step
 * of the new line, and so harmless. */
typedef struct numbered {
    wr_line *line;
    uint32_t next_free;
} numbered;

static device_order devices[WR_MAX_DEVICES];
static numbered *numbers; /* 0 is the host's, and appears in no clock */
static uint32_t numbers_used, numbers_capacity, first_free_number;
static wr_tree natives;
static wr_line host = {.is_host = true, .references = 1};
static wr_spares spare_steps;
static wr_list open_steps = {&open_steps, &open_steps};
static wr_list known_steps = {&known_steps, &known_steps};
static uint64_t now;

static bool assign_number(wr_line *line)
{
    if (first_free_number != 0) {
        line->number = first_free_number;
        first_free_number = numbers[line->number].next_free;
    } else {
        if (numbers_used + 1 >= numbers_capacity) {
            uint32_t capacity = 2 * numbers_capacity + 16;
            numbered *grown = wr_check_resize(numbers, capacity * sizeof(*grown));

            if (grown == NULL)
                return false;
            numbers = grown;
            numbers_capacity = capacity;
        }
        line->number = ++numbers_used;
    }
    numbers[line->number].line = line;
    return true;
}

static void line_release(wr_line *line)
{
    if (--line->references != 0)
        return;
    if (line->number != 0) {
        numbers[line->number] = (numbered){NULL, first_free_number};
        first_free_number = line->number;
    }
    free(line->name);
    free(line);
}

static wr_line *line_new(void)
{
    wr_line *line = wr_check_alloc(sizeof(*line));

    if (line == NULL)
        return NULL;
    *line = (wr_line){.references = 1};
    wr_list_init(&line->pending);
    wr_list_init(&line->in_unswept[ALL_STREAMS]);
    wr_list_init(&line->in_unswept[BLOCKING_STREAMS]);
    return line;
}

static wr_line *line_to_share(const wr_stream *stream)
{
    if (stream->order == WR_ORDER_NULL)
        return devices[stream->device->index].null_line;
    if (stream->role != WR_ROLE_WRAPPED)
        return NULL;

    wr_node *node = wr_tree_find(&natives, (uintptr_t)stream->native, stream->device->index);
    return node != NULL ? WR_CONTAINER(node, wr_line, by_native) : NULL;
}

wr_line *wr_line_attach(const wr_stream *stream, const wr_label *label)
{
    device_order *device = &devices[label->device];
    wr_line *line = line_to_share(stream);

    if (line != NULL) {
        line->streams++;
        return line;
    }
    line = line_new();
    if (line == NULL || !assign_number(line)) {
        free(line);
        return NULL;
    }
    line->label = *label;
    line->order = stream->order;
    line->streams = 1;
    line->by_native = (wr_node){.start = (uintptr_t)stream->native,
                                .end = (uintptr_t)stream->native + 1,
                                .rank = label->device};
    wr_tree_insert(&natives, &line->by_native);
    if (line->order == WR_ORDER_NULL)
        device->null_line = line;
    for (size_t i = 0; i < WR_COUNT(device->fronts); i++)
        if (device->fronts[i].unswept.next == NULL)
            wr_list_init(&device->fronts[i].unswept);
    return line;
}

/* The line's clock with its own steps in it; the line keeps the reference. */
static wr_clock *own_clock(wr_line *line)
{
    if (line->latest > line->known)
        wr_clock_advance(&line->clock, line->number, line->latest);
    return line->clock;
}

static void sweep_line(wr_line *line, int which)
{
    if (wr_list_empty(&line->in_unswept[which]))
        return;
    wr_list_remove(&line->in_unswept[which]);
    if (line->latest > line->known)
        wr_clock_join(&devices[line->label.device].fronts[which].clock, own_clock(line));
}

static wr_clock *sweep(int device, int which)
{
    front *swept = &devices[device].fronts[which];

    while (swept->unswept.next != NULL && !wr_list_empty(&swept->unswept))
        sweep_line(WR_CONTAINER(swept->unswept.next - which, wr_line, in_unswept), which);
    return swept->clock;
}

void wr_line_detach(wr_line *line)
{
    device_order *device = &devices[line->label.device];

    if (--line->streams != 0)
        return;
    /* The program may not know that its work is done, so waits for the device must cover it. */
    sweep_line(line, ALL_STREAMS);
    sweep_line(line, BLOCKING_STREAMS);
    wr_tree_remove(&natives, &line->by_native);
    if (device->null_line == line)
        device->null_line = NULL;
    wr_clock_release(line->clock);
    line->clock = NULL;
    line_release(line);
}

void wr_line_set_name(wr_line *line, const char *name)
{
    free(line->name);
    line->name = name != NULL && name[0] != '\0' ? wr_name_copy(name) : NULL;
}

wr_clock *wr_line_clock(wr_line *line)
{
    wr_clock *clock = wr_clock_retain(own_clock(line));

    if (line->order == WR_ORDER_NULL)
        wr_clock_join(&clock, sweep(line->label.device, BLOCKING_STREAMS));
    return clock;
}

wr_clock *wr_device_clock(int device)
{
    return wr_clock_retain(sweep(device, ALL_STREAMS));
}

static void list_unswept(wr_line *line, int which)
{
    if (wr_list_empty(&line->in_unswept[which]))
        wr_list_append(&devices[line->label.device].fronts[which].unswept,
                       &line->in_unswept[which]);
}

void wr_line_advance(wr_line *line)
{
    wr_line *null_line = devices[line->label.device].null_line;

    if (line->order == WR_ORDER_NULL) {
        wr_clock_join(&line->clock, sweep(line->label.device, BLOCKING_STREAMS));
    } else if (line->order == WR_ORDER_BLOCKING) {
        if (null_line != NULL && line->null_joined != null_line->latest) {
            line->null_joined = null_line->latest;
            wr_clock_join(&line->clock, own_clock(null_line));
        }
        list_unswept(line, BLOCKING_STREAMS);
    }
    list_unswept(line, ALL_STREAMS);
    line->latest = ++now;
}

void wr_line_wait(wr_line *line, wr_clock *clock)
{
    wr_clock_join(&line->clock, clock);
}

static void mark_known(wr_step *step)
{
    step->known_from = now + 1;
    wr_list_remove(&step->in_pending);
    wr_list_append(&known_steps, &step->in_pending);
}

static void learn(uint32_t number, uint64_t time)
{
    wr_line *line = numbers[number].line;

    if (line == NULL || time <= line->known)
        return;
    line->known = time;
    WR_LIST_EACH (node, &line->pending) {
        wr_step *step = WR_CONTAINER(node, wr_step, in_pending);

        if (step->time > time)
            break;
        mark_known(step);
    }
}

void wr_host_learn(wr_clock *clock)
{
    wr_clock_absorb(clock, learn);
}

static wr_step *step_new(wr_line *line)
{
    wr_step *step = wr_spares_take(&spare_steps, sizeof(*step));

    if (step == NULL)
        return NULL;
    *step = (wr_step){.line = line,
                      .time = now,
                      .known_from = UINT64_MAX,
                      .clock = wr_clock_retain(line->clock),
                      .call = wr_self.call,
                      .site = wr_self.call_site,
                      .references = 1};
    line->references++;
    wr_list_init(&step->in_pending);
    wr_list_init(&step->records);
    wr_list_append(&open_steps, &step->in_open);
    return step;
}

wr_step *wr_step_on_line(wr_line *line)
{
    wr_line_advance(line);

    wr_step *step = step_new(line);
    if (step != NULL)
        wr_list_append(&line->pending, &step->in_pending);
    return step;
}

wr_step *wr_step_on_host(void)
{
    now++;

    wr_step *step = step_new(&host);
    if (step != NULL)
        mark_known(step);
    return step;
}

wr_step *wr_step_lasting(void)
{
    /* A line of its own, since the host's later steps do not follow it. */
    wr_line *line = line_new();

    if (line == NULL)
        return NULL;
    line->is_host = true;
    now++;

    wr_step *step = step_new(line);
    if (step == NULL) {
        free(line);
        return NULL;
    }
    line->references--;
    step->lasting = true;
    return step;
}

void wr_step_end_lasting(wr_step *step)
{
    mark_known(step);
}

void wr_step_close(wr_step *step)
{
    wr_list_remove(&step->in_open);
}

void wr_step_release(wr_step *step)
{
    if (step == NULL || --step->references != 0)
        return;
    wr_list_remove(&step->in_pending);
    wr_clock_release(step->clock);
    line_release(step->line);
    free(step->kernel);
    wr_spares_give(&spare_steps, step);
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
    for (uint32_t number = 1; number <= numbers_used; number++)
        learn(number, now);
}

void wr_order_reset(void)
{
    for (size_t i = 0; i < WR_COUNT(devices); i++) {
        wr_clock_release(devices[i].fronts[ALL_STREAMS].clock);
        wr_clock_release(devices[i].fronts[BLOCKING_STREAMS].clock);
    }
    memset(devices, 0, sizeof(devices));
    wr_spares_clear(&spare_steps);
    free(numbers);
    numbers = NULL;
    numbers_used = 0;
    numbers_capacity = 0;
    first_free_number = 0;
}
