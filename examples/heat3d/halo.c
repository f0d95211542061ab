#include "halo.h"

#include <string.h>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include "fail.h"

/* One end of a copy. */
struct side {
    void *ptr;
    size_t pitch;
    size_t slice;
};

/* The MPI standard has no such query. An MPI that cannot say is taken not to be GPU-aware. */
static bool mpi_is_gpu_aware(void)
{
    const bool cuda = strcmp(weir_backend_name(), "cuda") == 0;
    const bool hip = strcmp(weir_backend_name(), "hip") == 0;
    int cuda_aware = 0;
    int hip_aware = 0;

#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    cuda_aware = MPIX_Query_cuda_support();
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
    hip_aware = MPIX_Query_rocm_support();
#endif
#if defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &cuda_aware);
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &hip_aware);
#endif
    return (cuda && cuda_aware) || (hip && hip_aware);
}

/* The layer of own cells on a face, or the layer of ghosts just outside it. */
static struct box layer(const struct grid *grid, int face, bool ghosts)
{
    const int axis = face / 2;
    struct box box = {{1, 1, 1}, {grid->cells[0], grid->cells[1], grid->cells[2]}};

    box.first[axis] = face % 2 ? grid->cells[axis] + ghosts : !ghosts;
    box.cells[axis] = 1;
    return box;
}

static struct side in_field(const struct grid *grid, double *field, const struct box *box)
{
    return (struct side){field + grid_index(grid, box->first), grid->stride[1] * sizeof *field,
                         grid->stride[2] * sizeof *field};
}

static struct side in_buffer(void *buffer, const struct box *box)
{
    const size_t pitch = box->cells[0] * sizeof(double);

    return (struct side){buffer, pitch, pitch * box->cells[1]};
}

static weir_copy3d box_copy(struct side to, struct side from, const struct box *box)
{
    return (weir_copy3d){
        .dst = to.ptr,
        .dst_pitch = to.pitch,
        .dst_slice = to.slice,
        .src = from.ptr,
        .src_pitch = from.pitch,
        .src_slice = from.slice,
        .width = box->cells[0] * sizeof(double),
        .height = box->cells[1],
        .depth = box->cells[2],
    };
}

static void enqueue(const struct halo *halo, const weir_copy3d *copies, size_t count,
                    weir_stream stream)
{
    if (!halo->per_face) {
        check(weir_memcpy3d_batch_async(copies, count, stream));
        return;
    }
    for (size_t i = 0; i < count; i++)
        check(weir_memcpy3d_async(&copies[i], stream));
}

static size_t face_bytes(const struct grid *grid, int face)
{
    const struct box box = layer(grid, face, false);

    return box_cells(&box) * sizeof(double);
}

static void *half_for(const struct halo *halo, void *buffer, int face, int step)
{
    return (char *)buffer + (halo->shared[face] && step % 2 ? face_bytes(halo->grid, face) : 0);
}

/* Sends to the neighbour on `face`, and receives from the one opposite. */
static void pass_on(const struct grid *grid, int face, const void *mine, void *theirs, int bytes)
{
    MPI_Sendrecv(mine, bytes, MPI_BYTE, grid->neighbour[face], face, theirs, bytes, MPI_BYTE,
                 grid->neighbour[face ^ 1], face, grid->comm, MPI_STATUS_IGNORE);
}

/* An import fails if the neighbour is on another node, or if no route joins the two devices. */
static void share_faces(struct halo *halo)
{
    const struct grid *grid = halo->grid;
    bool imported[FACES] = {false};

    for (int face = 0; face < FACES; face++) {
        const size_t bytes = 2 * face_bytes(grid, face);
        weir_share mine = {{0}};
        weir_share theirs;

        if (grid->neighbour[face] == grid->rank)
            continue;
        check(weir_malloc(grid->device, WEIR_MEMORY_DEVICE, bytes, &halo->incoming[face]));
        (void)weir_memory_export(halo->incoming[face], bytes, &mine);
        pass_on(grid, face, &mine, &theirs, sizeof mine);
        imported[face ^ 1] =
            weir_memory_import(grid->device, &theirs, &halo->outgoing[face ^ 1]) == WEIR_OK;
    }
    for (int face = 0; face < FACES; face++)
        pass_on(grid, face, &imported[face], &halo->shared[face ^ 1], sizeof(bool));
    for (int face = 0; face < FACES; face++) {
        halo->shared[face] &= imported[face];
        if (!halo->shared[face])
            check(weir_memory_close(halo->outgoing[face]));
    }
    MPI_Barrier(grid->comm);
    for (int face = 0; face < FACES; face++)
        if (!halo->shared[face])
            check(weir_free(halo->incoming[face]));
}

void halo_open(struct halo *halo, const struct grid *grid, const struct options *options)
{
    const bool on_device = options->buffers == BUFFERS_DEVICE ||
                           (options->buffers == BUFFERS_AUTO && mpi_is_gpu_aware());

    *halo = (struct halo){
        .grid = grid,
        .kind = on_device ? WEIR_MEMORY_DEVICE : WEIR_MEMORY_PINNED,
        .per_face = options->vendor_copies,
    };
    if (!options->no_sharing)
        share_faces(halo);
    for (int face = 0; face < FACES; face++) {
        if (grid->neighbour[face] == grid->rank || halo->shared[face])
            continue;
        const size_t bytes = face_bytes(grid, face);
        check(weir_malloc(grid->device, halo->kind, bytes, &halo->outgoing[face]));
        check(weir_malloc(grid->device, halo->kind, bytes, &halo->incoming[face]));
    }
}

void halo_close(struct halo *halo)
{
    for (int face = 0; face < FACES; face++)
        check(halo->shared[face] ? weir_memory_close(halo->outgoing[face])
                                 : weir_free(halo->outgoing[face]));
    MPI_Barrier(halo->grid->comm); /* the neighbours have closed what this rank exported */
    for (int face = 0; face < FACES; face++)
        check(weir_free(halo->incoming[face]));
}

void halo_pack(const struct halo *halo, double *field, int step, weir_stream stream)
{
    const struct grid *grid = halo->grid;
    weir_copy3d copies[FACES];

    for (int face = 0; face < FACES; face++) {
        const struct box own = layer(grid, face, false);
        const struct box opposite = layer(grid, face ^ 1, true);
        /* A rank that is its own neighbour copies straight into its ghosts on the far side. */
        const struct side to =
            halo->outgoing[face] ? in_buffer(half_for(halo, halo->outgoing[face], face, step), &own)
                                 : in_field(grid, field, &opposite);
        copies[face] = box_copy(to, in_field(grid, field, &own), &own);
    }
    enqueue(halo, copies, FACES, stream);
}

/* The race checker cannot see MPI, so it is told how long each buffer is in use. */
static void start_messages(const struct halo *halo, int face, MPI_Request *receive,
                           MPI_Request *send)
{
    const struct grid *grid = halo->grid;
    const size_t bytes = halo->shared[face] ? 0 : face_bytes(grid, face);
    const size_t cells = bytes / sizeof(double);

    if (!halo->shared[face]) {
        check(weir_check_host_begin(halo->incoming[face], bytes, WEIR_WRITE));
        check(weir_check_host_begin(halo->outgoing[face], bytes, WEIR_READ));
    }
    /* The tag is the sender's face, since both neighbours on an axis can be the same rank. */
    MPI_Irecv(halo->incoming[face], (int)cells, MPI_DOUBLE, grid->neighbour[face], face ^ 1,
              grid->comm, receive);
    MPI_Isend(halo->outgoing[face], (int)cells, MPI_DOUBLE, grid->neighbour[face], face, grid->comm,
              send);
}

void halo_exchange(const struct halo *halo, weir_stream stream)
{
    MPI_Request requests[2 * FACES];
    MPI_Status statuses[2 * FACES];
    int remote[FACES];
    size_t count = 0;

    for (int face = 0; face < FACES; face++)
        if (halo->outgoing[face])
            remote[count++] = face;
    if (count == 0)
        return;

    /* MPI knows nothing of streams. This covers the packing, and the previous step's unpacking. */
    check(weir_stream_sync(stream));
    for (size_t i = 0; i < count; i++)
        start_messages(halo, remote[i], &requests[2 * i], &requests[2 * i + 1]);
    MPI_Waitall((int)(2 * count), requests, statuses);

    for (size_t i = 0; i < count; i++) {
        if (halo->shared[remote[i]])
            continue;
        check(weir_check_host_end(halo->incoming[remote[i]]));
        check(weir_check_host_end(halo->outgoing[remote[i]]));
    }
}

void halo_unpack(const struct halo *halo, double *field, int step, weir_stream stream)
{
    weir_copy3d copies[FACES];
    size_t count = 0;

    for (int face = 0; face < FACES; face++) {
        if (!halo->outgoing[face])
            continue;
        void *incoming = half_for(halo, halo->incoming[face], face, step);
        const struct box ghosts = layer(halo->grid, face, true);
        copies[count++] =
            box_copy(in_field(halo->grid, field, &ghosts), in_buffer(incoming, &ghosts), &ghosts);
    }
    if (count > 0)
        enqueue(halo, copies, count, stream);
}
