/* The planner's choices, which need no device. */
#include "tests/support/harness.h"

#include "common/copy/plan.h"

static const wr_side pageable = {WEIR_MEMORY_PAGEABLE, WEIR_HOST, false, 0, false};
static const wr_side pinned = {WEIR_MEMORY_PINNED, 0, true, 0, false};
static const wr_side unmapped = {WEIR_MEMORY_PINNED, 0, false, 0, false};
static const wr_side shifted_elsewhere = {WEIR_MEMORY_PINNED, 1, true, 4096, false};
static const wr_side managed = {WEIR_MEMORY_MANAGED, 0, true, 0, false};
static const wr_side local = {WEIR_MEMORY_DEVICE, 0, true, 0, false};
static const wr_side second = {WEIR_MEMORY_DEVICE, 1, true, 0, false};
static const wr_side third = {WEIR_MEMORY_DEVICE, 2, true, 0, false};

static const wr_traits nvidia = {.is_gpu = true, .has_kernels = true, .has_copy3d = true};
static const wr_traits amd = {.is_gpu = true, .is_amd = true, .has_kernels = true};
static const wr_traits bare = {.is_gpu = true};
static const wr_traits host = {.is_gpu = false};

static _Alignas(256) char address[256];

static weir_copy3d flat(size_t size)
{
    return wr_box_flat(address, address, size);
}

static weir_copy3d rows(size_t width, size_t pitch, size_t height)
{
    return (weir_copy3d){address,        pitch, pitch * height, address, pitch,
                         pitch * height, width, height,         1};
}

static weir_copy3d packing(weir_copy3d box)
{
    return wr_box_packed_into(&box, address);
}

static weir_copy3d unpacking(weir_copy3d box)
{
    return wr_box_unpacked_from(&box, address);
}

/* For a stream on device 0, in a machine whose devices are all alike. */
static wr_plan plan(wr_transfer transfer, wr_traits traits, bool dst_reaches, bool src_reaches)
{
    wr_traits devices[3] = {traits, traits, traits};

    devices[1].device = 1;
    devices[2].device = 2;
    return wr_plan_copy(
        &transfer,
        &(wr_parties){devices,
                      &devices[transfer.dst.kind == WEIR_MEMORY_DEVICE ? transfer.dst.device : 0],
                      &devices[transfer.src.kind == WEIR_MEMORY_DEVICE ? transfer.src.device : 0],
                      dst_reaches, src_reaches, false});
}

static wr_route route(wr_side dst, wr_side src, weir_copy3d box, wr_traits traits)
{
    return plan((wr_transfer){box, dst, src}, traits, false, false).route;
}

static wr_traits forcing(wr_forced forced, wr_traits traits)
{
    traits.forced = forced;
    return traits;
}

TEST(copy_plan, kernels_take_the_vendors_cliffs, NEEDS_NOTHING)
{
    weir_copy3d misaligned = wr_box_flat(address + 6, address + 1, GIB);

    ASSERT_EQ(route(local, local, misaligned, nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(local, local, rows(8, 4144, 262144), nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(pinned, local, packing(rows(8, 4144, 262144)), nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(local, pinned, unpacking(rows(1, 257, 512)), nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(local, managed, packing(rows(8, 4144, 262144)), nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(pinned, local, rows(8, 4 * GIB, 4), nvidia), WR_ROUTE_KERNEL);
}

TEST(copy_plan, the_vendor_keeps_what_it_does_well, NEEDS_NOTHING)
{
    weir_copy3d misaligned = wr_box_flat(address + 6, address + 1, GIB);

    ASSERT_EQ(route(local, local, flat(GIB), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(local, local, wr_box_flat(address + 3, address + 7, GIB), nvidia),
              WR_ROUTE_VENDOR);
    ASSERT_EQ(route(local, local, rows(101, 357, 128), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, misaligned, nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, rows(4096, 4144, 4096), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, rows(8, 4144, 262144), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, packing(rows(8, 4144, 2048)), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, packing(rows(101, 357, 32768)), nvidia), WR_ROUTE_VENDOR);
}

TEST(copy_plan, what_amds_copy_engine_refuses_goes_to_a_kernel, NEEDS_NOTHING)
{
    weir_copy3d shifted = rows(4096, 4144, 64);

    shifted.src = address + 7;
    ASSERT_EQ(route(pinned, local, shifted, amd), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(pinned, local, shifted, nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, local, rows(7, 512 * MIB, 8), amd), WR_ROUTE_KERNEL);
}

TEST(copy_plan, odd_pitches_avoid_amds_copy_engine, NEEDS_NOTHING)
{
    ASSERT_EQ(route(pinned, local, rows(4096, 4146, 4096), amd), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(local, pinned, rows(4096, 4097, 16), amd), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(pinned, local, rows(4096, 4144, 4096), amd), WR_ROUTE_VENDOR);
}

TEST(copy_plan, host_to_host_avoids_the_call_that_waits, NEEDS_NOTHING)
{
    ASSERT_EQ(route(pinned, pinned, flat(8), nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(pinned, pinned, flat(8), bare), WR_ROUTE_BOUNCE);
    ASSERT_EQ(route(pinned, unmapped, flat(8), nvidia), WR_ROUTE_BOUNCE);
    ASSERT_EQ(route(pinned, shifted_elsewhere, flat(8), nvidia), WR_ROUTE_BOUNCE);
    ASSERT_EQ(route(managed, pinned, flat(8), amd), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(managed, pinned, flat(8), nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, pinned, flat(8), host), WR_ROUTE_VENDOR);
}

TEST(copy_plan, the_vendor_never_sees_pageable_memory, NEEDS_NOTHING)
{
    for (wr_forced forced = WR_FORCE_NOTHING; forced <= WR_FORCE_STAGED; forced++) {
        ASSERT_EQ(route(local, pageable, flat(8), forcing(forced, nvidia)), WR_ROUTE_STAGED);
        ASSERT_EQ(route(pinned, pageable, flat(MIB), forcing(forced, nvidia)), WR_ROUTE_STAGED);
        ASSERT_EQ(route(pageable, local, flat(8), forcing(forced, nvidia)), WR_ROUTE_STAGED);
        ASSERT_EQ(route(pageable, pinned, flat(8), forcing(forced, nvidia)), WR_ROUTE_HOST);
    }
    ASSERT_EQ(route(pinned, pageable, flat(MIB + 1), nvidia), WR_ROUTE_HOST);
    ASSERT_EQ(route(pageable, second, flat(8), nvidia), WR_ROUTE_STAGED);
}

TEST(copy_plan, a_forced_route_is_taken_where_it_applies, NEEDS_NOTHING)
{
    ASSERT_EQ(route(local, pinned, flat(8), forcing(WR_FORCE_KERNEL, nvidia)), WR_ROUTE_KERNEL);
    ASSERT_EQ(route(local, unmapped, flat(8), forcing(WR_FORCE_KERNEL, nvidia)), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(local, local, flat(8), forcing(WR_FORCE_KERNEL, bare)), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(pinned, pageable, flat(GIB), forcing(WR_FORCE_STAGED, nvidia)),
              WR_ROUTE_STAGED);
    ASSERT_EQ(route(pinned, pinned, flat(8), forcing(WR_FORCE_STAGED, host)), WR_ROUTE_BOUNCE);
}

static int runner(wr_side dst, wr_side src, bool dst_reaches_src, bool src_reaches_dst)
{
    return plan((wr_transfer){flat(8), dst, src}, nvidia, dst_reaches_src, src_reaches_dst).device;
}

TEST(copy_plan, work_runs_on_a_device_that_owns_a_side, NEEDS_NOTHING)
{
    ASSERT_EQ(runner(pinned, managed, false, false), 0);
    ASSERT_EQ(runner(pinned, second, false, false), 1);
    ASSERT_EQ(runner(second, pinned, false, false), 1);
    ASSERT_EQ(runner(second, second, false, false), 1);
    ASSERT_EQ(runner(local, second, true, true), 0);
    ASSERT_EQ(runner(second, local, true, true), 0);
    ASSERT_EQ(runner(local, second, false, true), 1);
    ASSERT_EQ(runner(second, third, true, false), 1);
    ASSERT_EQ(route(local, second, flat(8), nvidia), WR_ROUTE_RELAY);
}

static wr_route fill_route(wr_side dst, weir_copy3d box, size_t pattern_size, wr_traits traits)
{
    return wr_plan_fill(&(wr_fill){box, dst, .pattern.size = pattern_size}, &traits);
}

TEST(copy_plan, fills_need_no_kernel_but_prefer_one, NEEDS_NOTHING)
{
    ASSERT_EQ(fill_route(local, flat(GIB), 1, nvidia), WR_ROUTE_VENDOR);
    ASSERT_EQ(fill_route(local, flat(GIB), 4, nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(fill_route(local, flat(GIB), 4, bare), WR_ROUTE_DOUBLE);
    ASSERT_EQ(fill_route(local, rows(8, 4144, 262144), 1, nvidia), WR_ROUTE_KERNEL);
    ASSERT_EQ(fill_route(local, rows(8, 4144, 262144), 1, bare), WR_ROUTE_VENDOR);
    ASSERT_EQ(fill_route(pageable, flat(8), 4, nvidia), WR_ROUTE_HOST);
}

static wr_plan when_busy(wr_side dst, wr_side src, weir_copy3d box, wr_traits traits)
{
    wr_plan idle = plan((wr_transfer){box, dst, src}, traits, false, false);
    wr_plan busy = wr_plan_copy(&(wr_transfer){box, dst, src},
                                &(wr_parties){&traits, &traits, &traits, .others_busy = true});

    ASSERT(idle.minds_busy || busy.route == idle.route);
    return busy;
}

TEST(copy_plan, a_busy_device_leaves_the_link_to_copy_engines, NEEDS_NOTHING)
{
    weir_copy3d face = rows(8, 4144, 262144);

    ASSERT_EQ(when_busy(pinned, local, packing(face), nvidia).route, WR_ROUTE_VENDOR);
    ASSERT_EQ(when_busy(local, pinned, unpacking(face), amd).route, WR_ROUTE_VENDOR);
    ASSERT_EQ(when_busy(pinned, pinned, flat(MIB), nvidia).route, WR_ROUTE_BOUNCE);
    ASSERT_EQ(when_busy(pinned, pinned, flat(MIB), nvidia).route_if_idle, WR_ROUTE_HOST);
    ASSERT_EQ(when_busy(pinned, pinned, flat(GIB), nvidia).route_if_idle, WR_ROUTE_BOUNCE);
    ASSERT_EQ(when_busy(local, local, face, nvidia).route, WR_ROUTE_KERNEL);
    ASSERT_EQ(when_busy(pinned, local, packing(rows(3, 1001, 262144)), amd).route, WR_ROUTE_KERNEL);
    ASSERT_EQ(when_busy(pinned, local, packing(face), forcing(WR_FORCE_KERNEL, nvidia)).route,
              WR_ROUTE_KERNEL);
}

TEST(copy_plan, a_small_upload_is_staged_unless_the_vendor_reads_it_at_once, NEEDS_NOTHING)
{
    wr_traits prompt = nvidia;

    prompt.prompt_upload_bytes = 4096;
    ASSERT_EQ(route(local, pageable, flat(4096), prompt), WR_ROUTE_VENDOR);
    ASSERT_EQ(route(local, pageable, flat(4097), prompt), WR_ROUTE_STAGED);
    ASSERT_EQ(route(local, pageable, rows(8, 16, 2), prompt), WR_ROUTE_STAGED);
    ASSERT_EQ(route(second, pageable, flat(8), prompt), WR_ROUTE_STAGED);
    ASSERT_EQ(route(local, pageable, flat(8), nvidia), WR_ROUTE_STAGED);
}

static void check_short_paths(wr_side dst, wr_side src, size_t size, wr_traits traits)
{
    weir_copy3d box = wr_box_flat(address + 1, address + 2, size);

    if (wr_plan_is_plain(&dst, &src, size, &traits)) {
        ASSERT_EQ(route(dst, src, box, traits), WR_ROUTE_VENDOR);
        ASSERT_EQ(runner(dst, src, false, false), 0);
    }
    if (wr_plan_is_plain_memset(&dst, &traits))
        ASSERT_EQ(fill_route(dst, box, 1, traits), WR_ROUTE_VENDOR);
}

TEST(copy_plan, the_short_paths_agree_with_the_planner, NEEDS_NOTHING)
{
    const wr_side sides[] = {pageable, pinned, unmapped, managed, local, second};
    const wr_traits machines[] = {nvidia, amd, bare, host};

    ASSERT(wr_plan_is_plain(&local, &pinned, 64, &nvidia));
    ASSERT(wr_plan_is_plain_memset(&local, &nvidia));
    for (size_t m = 0; m < COUNT_OF(machines); m++)
        for (wr_forced forced = WR_FORCE_NOTHING; forced <= WR_FORCE_STAGED; forced++)
            for (size_t pair = 0; pair < COUNT_OF(sides) * COUNT_OF(sides); pair++)
                for (size_t size = 1; size <= 8 * GIB; size *= 2)
                    check_short_paths(sides[pair / COUNT_OF(sides)], sides[pair % COUNT_OF(sides)],
                                      size, forcing(forced, machines[m]));
}
