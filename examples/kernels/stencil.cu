/* A seven-point stencil over the interior of a 3D field, in which x varies fastest.
 *
 * Launch a 2D grid with a thread for each interior (x, y), and (blockDim.x + 2) * (blockDim.y + 2)
 * doubles of dynamic shared memory. Each block marches up z with one plane in shared memory. */
#include <stddef.h>

struct Extent {
    int x, y, z;
};

__constant__ double weights[2]; /* of the point itself, and of each neighbour */

extern "C" __global__ void stencil(const double *__restrict__ in, double *__restrict__ out,
                                   Extent n)
{
    extern __shared__ double tile[];
    const int width = blockDim.x + 2, height = blockDim.y + 2, threads = blockDim.x * blockDim.y;
    const int left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y;
    const int x = left + threadIdx.x + 1, y = top + threadIdx.y + 1;
    const int centre = (threadIdx.y + 1) * width + threadIdx.x + 1;
    const size_t plane = (size_t)n.x * n.y;

    for (int z = 1; z < n.z - 1; z++) {
        for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < width * height; i += threads) {
            int from_x = left + i % width, from_y = top + i / width;

            if (from_x < n.x && from_y < n.y)
                tile[i] = in[z * plane + (size_t)from_y * n.x + from_x];
        }
        __syncthreads();

        if (x < n.x - 1 && y < n.y - 1) {
            size_t at = z * plane + (size_t)y * n.x + x;
            double around = tile[centre - 1] + tile[centre + 1] + tile[centre - width] +
                            tile[centre + width] + in[at - plane] + in[at + plane];

            out[at] = weights[0] * tile[centre] + weights[1] * around;
        }
        __syncthreads();
    }
}
