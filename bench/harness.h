/* The benchmark harness: times weir and what it is compared with, turn and turn about in one
 * process, and prints medians, their ratio and whether the floor was met. Each program is
 *
 *     int main(int argc, char **argv)
 *     {
 *         bench_start(argc, argv);
 *         bench_run(&(struct bench_case){.name = "launch", .weir = ..., .vendor = ...});
 *         return bench_finish();
 *     }
 *
 * and takes [--csv FILE] [--strict] [WORD]...: only cases whose name holds a WORD run, rows are
 * appended to FILE (default $WEIR_BENCH_CSV), and --strict makes a missed floor exit with 1.
 * The CSV columns are
 * program,case,backend,bytes,weir_ns,against,against_ns,ratio,floor,met,limit_gbps,value,unit
 */
#ifndef WEIR_BENCH_HARNESS_H
#define WEIR_BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <weir.h>

#include "../tests/support/random.h"
#include "../tests/support/vendor.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Does the operation `count` times. All of it is timed, so end with a sync to time completion. */
typedef void (*bench_fn)(void *data, size_t count);

struct bench_case {
    const char *name;
    void *data;
    bench_fn weir;
    bench_fn vendor;            /* left out when there is no GPU */
    bench_fn baseline;          /* in place of `vendor`, a comparison that every backend can run */
    const char *against;        /* names the comparison; by default, the vendor */
    void (*settle)(void *data); /* optional: runs untimed after each turn of either side */
    size_t count;        /* operations a turn; 0 picks enough for each side to take about 1 ms */
    int turns;           /* of each side; 0 picks from 5 to 101 that fit in about 0.3 s */
    double bytes;        /* moved by one operation, to print a rate; or 0 */
    double limit;        /* the hardware's limit on that rate, in bytes a second; or 0 */
    double min_ratio;    /* floor on the other side's time over weir's; or 0 */
    double max_extra_ns; /* ceiling on weir's time less the other side's; or 0 */
    bool quiet;          /* write the CSV row only: for the points of a sweep */
};

struct bench_result {
    bool ran;        /* false if the command line left the case out */
    double weir_ns;  /* median time of one operation */
    double other_ns; /* 0 if there was no other side */
    double ratio;    /* other_ns / weir_ns: above 1, weir is faster */
};

/* NULL on the host backend. Set by bench_start, with device 0 current on this thread. */
extern const struct vendor *bench_vendor;

/* Reads the command line and starts weir. Exits with 77 if the backend has no device. */
void bench_start(int argc, char **argv);
int bench_finish(void);

bool bench_selected(const char *name); /* to spare a case's costly set-up */
struct bench_result bench_run(const struct bench_case *bench);

/* Reports a figure that the caller measured, such as a sweep's worst point, against its bound. */
enum bench_bound { BENCH_NO_BOUND, BENCH_AT_LEAST, BENCH_AT_MOST };
void bench_figure(const char *name, double value, const char *unit, enum bench_bound kind,
                  double bound);
void bench_skip(const char *name, const char *reason);

double bench_now_ns(void);
/* Runs `fn` on `count` threads that start together with device 0 current, and joins them. The
 * threads are kept between calls, and index i is always the same thread. */
void bench_on_threads(int count, void (*fn)(int index, void *data), void *data);

/* A failure ends the program with exit code 1. */
#define BENCH_OK(call) bench_check_weir((call), #call, __FILE__, __LINE__)
#define BENCH_VENDOR_OK(call) bench_check_vendor((call), #call, __FILE__, __LINE__)
#define BENCH_VERIFY(condition)                                                                    \
    ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, "%s does not hold", #condition))

__attribute__((format(printf, 3, 4))) _Noreturn void bench_fail(const char *file, int line,
                                                                const char *format, ...);

static inline void bench_check_weir(weir_status status, const char *call, const char *file,
                                    int line)
{
    if (status != WEIR_OK)
        bench_fail(file, line, "%s: %s", call, weir_error_message());
}

static inline void bench_check_vendor(int code, const char *call, const char *file, int line)
{
    if (code != 0)
        bench_fail(file, line, "%s: vendor error %d", call, code);
}

#endif
