/* The race checker, as the watcher sees it. Every function takes the checker's lock itself. */
#ifndef WR_CHECK_CHECKER_H
#define WR_CHECK_CHECKER_H

#include "common/memory/extent.h"
#include "common/stream/watched.h"

/* checker.c: the order of things. */
void wr_check_start(bool abort_at_first);
void wr_check_stop(void); /* once every stream and event has ended */
void wr_check_stream_began(wr_watched_stream *watched, const wr_label *label);
void wr_check_stream_named(wr_watched_stream *watched, const char *name);
void wr_check_stream_ended(wr_watched_stream *watched);
void wr_check_event_ended(wr_watched_event *watched);
weir_status wr_check_submit(const wr_work *work, wr_pass_on *run);
weir_status wr_check_record(wr_stream *stream, wr_op *op, bool *taken);
struct wr_clock *wr_check_wait_begin(const wr_wait *wait, const wr_subjects *watched);
void wr_check_wait_end(struct wr_clock *covered, bool done);
void wr_check_thread_covered(const wr_device *device, const wr_watched_stream *waiter);
void wr_check_thread_ended(const wr_device *device);

struct wr_stack *wr_check_call_stack(void);
bool wr_op_is_poisoning(const wr_op *op);

/* lifetime.c */
void wr_check_freed_at_exit(const void *ptr);
void wr_check_leaks(void);
void wr_check_memory_began(const wr_extent *extent);
void wr_check_memory_ended(const wr_extent *extent);
void wr_check_gap_used(const void *ptr, size_t size);

/* declared.c: `access` is valid, and the range does not wrap round. NULL stands for the host. */
weir_status wr_check_declare(const void *ptr, size_t size, unsigned access,
                             const wr_watched_stream *stream);
weir_status wr_check_declare_begin(const void *ptr, size_t size, unsigned access);
weir_status wr_check_declare_end(const void *ptr);

/* host_access.c */
void wr_check_host_touch(const void *ptr, size_t size, unsigned access, const void *site);

#endif
