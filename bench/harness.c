#include "harness.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TURN_NS 1e6
#define CASE_NS 3e8
#define ROW_FORMAT "%-44s %10s %10s %8s  %-10s %-6s %s\n"

enum { MIN_TURNS = 5, MAX_TURNS = 101, EXIT_USAGE = 2, EXIT_SKIP = 77, CELL_BYTES = 96 };

enum verdict { UNJUDGED, MET, MISSED };

/* One side of a comparison. */
struct side {
    bench_fn run;
    size_t count;
    double *turn_ns;
};

const struct vendor *bench_vendor;

static struct {
    char **words;
    int word_count;
    bool strict;
    FILE *csv;
    int verdicts[3];
} session;

static const char *const verdict_words[] = {[UNJUDGED] = "", [MET] = "met", [MISSED] = "MISSED"};

void bench_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;

    (void)fprintf(stderr, "%s:%d: ", file, line);
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE);
}

double bench_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void open_csv(const char *path)
{
    session.csv = fopen(path, "ae");
    if (!session.csv)
        bench_fail(__FILE__, __LINE__, "%s: %s", path, strerror(errno));
    if (fseek(session.csv, 0, SEEK_END) != 0 || ftell(session.csv) == 0)
        (void)fputs("program,case,backend,bytes,weir_ns,against,against_ns,ratio,floor,met,"
                    "limit_gbps,value,unit\n",
                    session.csv);
    (void)fflush(session.csv);
}

static void parse_options(int argc, char **argv)
{
    static const struct option names[] = {
        {"csv", required_argument, NULL, 'c'}, {"strict", no_argument, NULL, 's'}, {0}};
    const char *csv = getenv("WEIR_BENCH_CSV");

    for (int letter; (letter = getopt_long(argc, argv, "", names, NULL)) != -1;) {
        if (letter == 'c') {
            csv = optarg;
        } else if (letter == 's') {
            session.strict = true;
        } else {
            (void)fprintf(stderr, "usage: %s [--csv FILE] [--strict] [WORD]...\n", argv[0]);
            exit(EXIT_USAGE);
        }
    }
    session.words = argv + optind;
    session.word_count = argc - optind;
    if (csv && *csv)
        open_csv(csv);
}

void bench_start(int argc, char **argv)
{
    const char *device_name = NULL;

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    parse_options(argc, argv);
    weir_status status = weir_device_get_text(0, WEIR_DEVICE_NAME, &device_name);
    if (status == WEIR_ERR_NO_DEVICE) {
        printf("%s: skipped: %s\n", program_invocation_short_name, weir_error_message());
        exit(EXIT_SKIP);
    }
    BENCH_OK(status);
    BENCH_OK(weir_device_set(0));

    const char *backend = weir_backend_name();
    if (strcmp(backend, "host") != 0) {
        bench_vendor = vendor_open(backend);
        BENCH_VERIFY(bench_vendor);
        BENCH_VENDOR_OK(bench_vendor->device_set(0));
    }
    printf("%s: weir %s, backend %s, %s, %s%s\n", program_invocation_short_name, weir_version(),
           backend, device_name, bench_vendor ? "beside " : "no vendor to compare with",
           bench_vendor ? bench_vendor->name : "");
    printf(ROW_FORMAT, "case", "weir", "other", "ratio", "floor", "", "");
}

int bench_finish(void)
{
    printf("%d floors met, %d missed\n\n", session.verdicts[MET], session.verdicts[MISSED]);
    if (session.csv && (ferror(session.csv) || fclose(session.csv) != 0))
        bench_fail(__FILE__, __LINE__, "the CSV file could not be written");
    return session.strict && session.verdicts[MISSED] > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

bool bench_selected(const char *name)
{
    for (int i = 0; i < session.word_count; i++)
        if (strstr(name, session.words[i]))
            return true;
    return session.word_count == 0;
}

void bench_skip(const char *name, const char *reason)
{
    if (bench_selected(name))
        printf("%-44s skipped: %s\n", name, reason);
}

static void csv_text(const char *text, char end)
{
    (void)fputc('"', session.csv);
    for (; *text; text++) {
        if (*text == '"')
            (void)fputc('"', session.csv);
        (void)fputc(*text, session.csv);
    }
    (void)fprintf(session.csv, "\"%c", end);
}

/* Zero stands for "none" in every numeric column but `value`. */
static void csv_number(double number)
{
    if (number != 0)
        (void)fprintf(session.csv, "%.12g", number);
    (void)fputc(',', session.csv);
}

static void csv_row(const struct bench_case *bench, const struct bench_result *result,
                    const char *floor, enum verdict verdict, const double *value, const char *unit)
{
    const char *against = bench->against ? bench->against : bench_vendor ? bench_vendor->name : "";

    if (!session.csv)
        return;
    csv_text(program_invocation_short_name, ',');
    csv_text(bench->name, ',');
    csv_text(weir_backend_name(), ',');
    csv_number(bench->bytes);
    csv_number(result->weir_ns);
    csv_text(result->other_ns > 0 ? against : "", ',');
    csv_number(result->other_ns);
    csv_number(result->ratio);
    csv_text(floor, ',');
    csv_text(verdict == UNJUDGED ? "" : verdict == MET ? "yes" : "no", ',');
    csv_number(bench->limit / 1e9);
    if (value)
        (void)fprintf(session.csv, "%.12g", *value);
    (void)fputc(',', session.csv);
    csv_text(unit, '\n');
    (void)fflush(session.csv);
}

void bench_figure(const char *name, double value, const char *unit, enum bench_bound kind,
                  double bound)
{
    enum verdict verdict = UNJUDGED;
    char value_text[CELL_BYTES];
    char floor[CELL_BYTES] = "";

    if (kind != BENCH_NO_BOUND) {
        verdict = (kind == BENCH_AT_LEAST ? value >= bound : value <= bound) ? MET : MISSED;
        (void)snprintf(floor, sizeof(floor), "%s%.4g", kind == BENCH_AT_LEAST ? ">=" : "<=", bound);
    }
    session.verdicts[verdict]++;
    (void)snprintf(value_text, sizeof(value_text), "%.4g %s", value, unit);
    printf(ROW_FORMAT, name, value_text, "", "", floor, verdict_words[verdict], "");
    csv_row(&(struct bench_case){.name = name}, &(struct bench_result){0}, floor, verdict, &value,
            unit);
}

static void format_time(char text[CELL_BYTES], double ns)
{
    if (ns == 0)
        (void)snprintf(text, CELL_BYTES, "-");
    else if (ns < 1e4)
        (void)snprintf(text, CELL_BYTES, "%.1f ns", ns);
    else if (ns < 1e7)
        (void)snprintf(text, CELL_BYTES, "%.1f us", ns / 1e3);
    else
        (void)snprintf(text, CELL_BYTES, "%.1f ms", ns / 1e6);
}

static void print_row(const struct bench_case *bench, const struct bench_result *result,
                      const char *floor, enum verdict verdict)
{
    char weir[CELL_BYTES];
    char other[CELL_BYTES];
    char ratio[CELL_BYTES] = "-";
    char rate[CELL_BYTES] = "";
    char limit[CELL_BYTES] = "";
    char notes[4 * CELL_BYTES];
    bool names_other = bench->against && result->other_ns > 0;

    format_time(weir, result->weir_ns);
    format_time(other, result->other_ns);
    if (result->ratio > 0)
        (void)snprintf(ratio, sizeof(ratio), "%.3fx", result->ratio);
    if (bench->bytes > 0)
        (void)snprintf(rate, sizeof(rate), "%.1f GB/s ", bench->bytes / result->weir_ns);
    if (bench->limit > 0)
        (void)snprintf(limit, sizeof(limit), "(limit %.1f GB/s) ", bench->limit / 1e9);
    (void)snprintf(notes, sizeof(notes), "%s%s%s%s", rate, limit, names_other ? "against " : "",
                   names_other ? bench->against : "");
    printf(ROW_FORMAT, bench->name, weir, other, ratio, floor, verdict_words[verdict], notes);
}

static void report(const struct bench_case *bench, const struct bench_result *result)
{
    enum verdict verdict = UNJUDGED;
    char floor[CELL_BYTES] = "";

    if (result->other_ns > 0 && bench->min_ratio > 0) {
        verdict = result->ratio >= bench->min_ratio ? MET : MISSED;
        (void)snprintf(floor, sizeof(floor), ">=%.3gx", bench->min_ratio);
    } else if (result->other_ns > 0 && bench->max_extra_ns > 0) {
        verdict = result->weir_ns - result->other_ns <= bench->max_extra_ns ? MET : MISSED;
        (void)snprintf(floor, sizeof(floor), "<=+%.0f ns", bench->max_extra_ns);
    }
    session.verdicts[verdict]++;
    if (!bench->quiet || verdict == MISSED)
        print_row(bench, result, floor, verdict);
    csv_row(bench, result, floor, verdict, NULL, "");
}

static double time_turn(const struct bench_case *bench, const struct side *side)
{
    double start = bench_now_ns();
    side->run(bench->data, side->count);
    double elapsed = bench_now_ns() - start;

    if (bench->settle)
        bench->settle(bench->data);
    return elapsed;
}

/* Returns the time of a warm turn. The first turn is dropped: it pays for lazy set-up. */
static double warm_up(const struct bench_case *bench, struct side *side)
{
    side->count = bench->count > 0 ? bench->count : 1;
    time_turn(bench, side);
    double elapsed = time_turn(bench, side);
    while (bench->count == 0 && elapsed < TURN_NS / 2) {
        side->count *= 2;
        elapsed = time_turn(bench, side);
    }
    return elapsed;
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;

    return (left > right) - (left < right);
}

static double median_ns(struct side *side, size_t turns)
{
    qsort(side->turn_ns, turns, sizeof(double), compare_doubles);
    return (side->turn_ns[(turns - 1) / 2] + side->turn_ns[turns / 2]) / 2 / (double)side->count;
}

/* A turn that ends with a sync spreads that cost over its operations, so two sides of like speed
 * must do the same number of them. */
static void even_out_counts(struct side *a, struct side *b)
{
    size_t smaller = a->count < b->count ? a->count : b->count;
    size_t larger = a->count < b->count ? b->count : a->count;

    if (larger <= 4 * smaller)
        a->count = b->count = larger;
}

struct bench_result bench_run(const struct bench_case *bench)
{
    bench_fn other = bench->baseline ? bench->baseline : bench_vendor ? bench->vendor : NULL;
    struct side sides[2] = {{.run = bench->weir}, {.run = other}};
    size_t side_count = other ? 2 : 1;
    struct bench_result result = {.ran = bench_selected(bench->name)};
    double round_ns = 0;

    if (!result.ran)
        return result;
    for (size_t i = 0; i < side_count; i++)
        round_ns += warm_up(bench, &sides[i]);
    if (other)
        even_out_counts(&sides[0], &sides[1]);

    size_t turns = (size_t)(CASE_NS / round_ns);
    turns = turns < MIN_TURNS ? MIN_TURNS : turns > MAX_TURNS ? MAX_TURNS : turns;
    if (bench->turns > 0)
        turns = (size_t)bench->turns;
    double *times = calloc(2 * turns, sizeof(double));
    BENCH_VERIFY(times);
    sides[0].turn_ns = times;
    sides[1].turn_ns = times + turns;

    /* Each side goes first in every other round, so neither always inherits the other's caches. */
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t i = 0; i < side_count; i++) {
            struct side *side = &sides[(turn + i) % side_count];
            side->turn_ns[turn] = time_turn(bench, side);
        }
    }
    result.weir_ns = median_ns(&sides[0], turns);
    if (other) {
        result.other_ns = median_ns(&sides[1], turns);
        result.ratio = result.other_ns / result.weir_ns;
    }
    free(times);
    report(bench, &result);
    return result;
}
