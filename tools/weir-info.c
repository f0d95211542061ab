/* weir-info: the backends built, what they loaded, their devices, and why one did not start. */
#include "common/base/error.h"
#include "common/copy/builtin.h"
#include "tools/report.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: weir-info [--json]\n"
    "Show weir's backends and devices, and why a backend did not start.\n"
    "\n"
    "      --json     write JSON\n"
    "  -h, --help     show this help\n"
    "      --version  show the version\n"
    "\n"
    "The exit status is 0 if a program would get a device, 1 if not, and 2 for a bad option.\n";

static void report_attributes(report *out, int index)
{
    static const char *const texts[WR_DEVICE_TEXTS] = {[WEIR_DEVICE_NAME] = "name",
                                                       [WEIR_DEVICE_ARCH] = "arch",
                                                       [WEIR_DEVICE_PCI_BUS_ID] = "pci_bus_id",
                                                       [WEIR_DEVICE_UUID] = "uuid"};
    static const struct {
        const char *key;
        bool is_flag;
    } attrs[WR_DEVICE_ATTRS] = {
        [WEIR_DEVICE_COMPUTE_UNITS] = {"compute_units", false},
        [WEIR_DEVICE_WARP_SIZE] = {"warp_size", false},
        [WEIR_DEVICE_MAX_BLOCK_THREADS] = {"max_block_threads", false},
        [WEIR_DEVICE_MAX_SHARED_BYTES] = {"max_shared_bytes", false},
        [WEIR_DEVICE_COPY_ENGINES] = {"copy_engines", false},
        [WEIR_DEVICE_CONCURRENT_KERNELS] = {"concurrent_kernels", true},
        [WEIR_DEVICE_MAPS_HOST_MEMORY] = {"maps_host_memory", true},
        [WEIR_DEVICE_MANAGED_MEMORY] = {"managed_memory", true},
        [WEIR_DEVICE_INTEGRATED] = {"integrated", true},
        [WEIR_DEVICE_COMPUTE_MODE] = {"compute_mode", false},
        [WEIR_DEVICE_NUMA_NODE] = {"numa_node", false},
        [WEIR_DEVICE_MAX_UNIT_THREADS] = {"max_unit_threads", false},
        [WEIR_DEVICE_CONCURRENT_MANAGED] = {"concurrent_managed", true},
        [WEIR_DEVICE_MAX_BLOCK_X] = {"max_block_x", false},
        [WEIR_DEVICE_MAX_BLOCK_Y] = {"max_block_y", false},
        [WEIR_DEVICE_MAX_BLOCK_Z] = {"max_block_z", false},
        [WEIR_DEVICE_MAX_GRID_X] = {"max_grid_x", false},
        [WEIR_DEVICE_MAX_GRID_Y] = {"max_grid_y", false},
        [WEIR_DEVICE_MAX_GRID_Z] = {"max_grid_z", false},
    };
    const char *text = NULL;
    int64_t value = 0;

    for (int which = 0; which < WR_DEVICE_TEXTS; which++)
        if (weir_device_get_text(index, which, &text) == WEIR_OK)
            report_text(out, texts[which], text);
    for (int attr = 0; attr < WR_DEVICE_ATTRS; attr++) {
        if (weir_device_get_attr(index, attr, &value) != WEIR_OK)
            continue;
        if (attrs[attr].is_flag)
            report_flag(out, attrs[attr].key, value != 0);
        else
            report_number(out, attrs[attr].key, value);
    }
}

static void report_device(report *out, int index)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    const char *kernels = NULL;

    report_begin_item(out);
    report_number(out, "device", index);
    report_attributes(out, index);
    if (weir_device_memory(index, &free_bytes, &total_bytes) == WEIR_OK) {
        report_bytes(out, "total_bytes", total_bytes);
        report_bytes(out, "free_bytes", free_bytes);
        report_flag(out, "builtin_kernels", wr_builtin_loaded(wr_device_if_open(index), &kernels));
        report_text(out, "builtin_kernels_note", kernels);
    } else {
        report_text(out, "problem", wr_error_cause());
    }
    report_end_item(out);
}

/* The number of devices. If it is 0, the latest failure says why. */
static int start_weir(void)
{
    int count = 0;
    int current = 0;

    if (weir_device_count(&count) == WEIR_OK && count == 0)
        (void)weir_device_get(&current);
    return count;
}

static void report_backend(report *out, const wr_backend *backend)
{
    char libraries[4096];
    int count = setenv("WEIR_BACKEND", backend->name, 1) == 0 ? start_weir() : 0;

    report_begin_item(out);
    report_text(out, "backend", backend->name);
    report_flag(out, "started", count > 0);
    if (count == 0)
        report_text(out, "problem", wr_error_cause());
    backend->describe(libraries, sizeof(libraries));
    report_text(out, "libraries", libraries[0] != '\0' ? libraries : "none");
    report_begin_list(out, "devices");
    for (int i = 0; i < count; i++)
        report_device(out, i);
    report_end_list(out);
    report_end_item(out);
    (void)weir_shutdown();
}

static bool report_all(report *out)
{
    bool usable = start_weir() > 0;

    report_text(out, "version", weir_version());
    if (!usable)
        report_text(out, "problem", wr_error_cause());
    report_text(out, "selected", usable ? weir_backend_name() : "none");
    (void)weir_shutdown();
    report_begin_list(out, "backends");
    for (size_t rank = 0; wr_backend_ranked(rank) != NULL; rank++)
        report_backend(out, wr_backend_ranked(rank));
    report_end_list(out);
    return usable;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {NULL, 0, NULL, 0}};
    bool json = false;
    int option = 0;

    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'j')
        json = true;
    if (option == 'h')
        return fputs(usage, stdout) == EOF;
    if (option == 'v')
        return printf("weir-info %s\n", weir_version()) < 0;
    if (option != -1 || optind < argc) {
        (void)fputs(usage, stderr);
        return 2;
    }

    report out = report_begin(json);
    bool usable = report_all(&out);
    report_end(&out);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("weir-info: cannot write");
        return EXIT_FAILURE;
    }
    return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
