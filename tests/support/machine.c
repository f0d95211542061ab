/* Finds out what the tests run on, and which needs that meets. */
#include "runner.h"

#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_SECONDS = 120 };

struct test_machine test_machine;

struct probe_report {
    struct test_machine machine;
    enum test_probe outcome;
    char why[2048];
};

bool test_variable_on(const char *name)
{
    static const char *const off[] = {"", "0", "off", "false", "no"};
    const char *value = getenv(name);

    if (!value)
        return false;
    for (size_t i = 0; i < COUNT_OF(off); i++)
        if (strcasecmp(value, off[i]) == 0)
            return false;
    return true;
}

static void probe(struct probe_report *report)
{
    struct test_machine *machine = &report->machine;
    int64_t managed = 0;
    weir_status status = weir_device_count(&machine->devices);

    if (status == WEIR_OK)
        status = weir_device_get_attr(0, WEIR_DEVICE_MANAGED_MEMORY, &managed);
    (void)snprintf(report->why, sizeof(report->why), "%s", weir_error_message());
    (void)snprintf(machine->backend, sizeof(machine->backend), "%s", weir_backend_name());
    machine->managed = managed != 0;
    if (status == WEIR_OK)
        report->outcome = TEST_PROBE_DEVICE;
    else if (status == WEIR_ERR_NO_DEVICE)
        report->outcome = TEST_PROBE_NO_DEVICE;
}

/* In a child, because a started driver does not survive the fork that each test begins with. */
enum test_probe test_probe_machine(char *why, size_t why_size)
{
    struct probe_report *report =
        mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (report == MAP_FAILED) {
        (void)snprintf(why, why_size, "no memory for the probe");
        return TEST_PROBE_BROKEN;
    }
    *report = (struct probe_report){.outcome = TEST_PROBE_BROKEN,
                                    .why = "the probe for a device crashed or hung"};
    pid_t child = fork();
    if (child == 0) {
        alarm(PROBE_SECONDS);
        probe(report);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);

    enum test_probe outcome = report->outcome;
    test_machine = report->machine;
    test_machine.host = strcmp(test_machine.backend, "host") == 0;
    bool vendor = outcome == TEST_PROBE_DEVICE && !test_machine.host;
    test_machine.is_double = vendor && test_variable_on("WEIR_TEST_DOUBLE");
    test_machine.gpu = vendor && !test_machine.is_double;
    test_machine.checked = test_variable_on("WEIR_CHECK");
    (void)snprintf(why, why_size, "%s", report->why);
    munmap(report, sizeof(*report));
    return outcome;
}

static bool asked_to_skip(const char *word)
{
    const char *list = getenv("WEIR_TEST_SKIP");

    while (list && *list) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length;
        list += strspn(list, ", ");
    }
    return false;
}

/* compute-sanitizer tells the library that it injects where to reach it. */
static bool under_compute_sanitizer(void)
{
    static const char prefix[] = "NV_SANITIZER_";

    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, prefix, sizeof(prefix) - 1) == 0)
            return true;
    return false;
}

const char *test_unmet_need(unsigned needs)
{
    const struct test_machine *machine = &test_machine;
    const struct {
        unsigned need;
        bool met;
        const char *word;
        const char *otherwise;
    } rules[] = {
        {NEEDS_HOST, machine->host, "host", "needs the host backend"},
        {NEEDS_CUDA, strcmp(machine->backend, "cuda") == 0, "cuda", "needs the CUDA backend"},
        {NEEDS_HIP, strcmp(machine->backend, "hip") == 0, "hip", "needs the HIP backend"},
        {NEEDS_VENDOR, machine->gpu || machine->is_double, "vendor", "needs CUDA or HIP"},
        {NEEDS_GPU, machine->gpu, "gpu", "needs a real GPU"},
        {NEEDS_DOUBLE, machine->is_double, "double", "needs a test double"},
        {NEEDS_TWO_DEVICES, machine->devices >= 2, "two-devices", "needs two devices"},
        {NEEDS_KERNELS, machine->host || machine->gpu, "kernels", "needs to run kernels"},
        {NEEDS_MANAGED, machine->managed, "managed", "needs managed memory"},
        {NEEDS_UNCHECKED, !machine->checked, "unchecked", "needs WEIR_CHECK off"},
        {NEEDS_FAULTS, !under_compute_sanitizer(), "faults", "faults under compute-sanitizer"},
        {NEEDS_NO_INJECTION, !under_compute_sanitizer(), "no-injection",
         "cannot run under compute-sanitizer"},
        {NEEDS_PLAIN_HEAP, !SANITIZED_HEAP, "plain-heap", "needs libc's own heap"},
        {NEEDS_NO_TSAN, !UNDER_TSAN, "no-tsan", "cannot run under ThreadSanitizer"},
        {NEEDS_FULL_SIZE, machine->scale == 1, "full-size", "needs its full size"},
        {NEEDS_HEAVY, true, "heavy", NULL},
        {NEEDS_HOLDS, !test_variable_on("WEIR_LAUNCH_BLOCKING"), "holds",
         "holds a stream, and WEIR_LAUNCH_BLOCKING is on"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!(needs & rules[i].need))
            continue;
        if (!rules[i].met)
            return rules[i].otherwise;
        if (asked_to_skip(rules[i].word))
            return "left out by WEIR_TEST_SKIP";
    }
    return NULL;
}

int test_scaled(int count)
{
    return 1 + (count - 1) / test_machine.scale;
}

bool test_can(unsigned needs)
{
    return !test_unmet_need(needs);
}
