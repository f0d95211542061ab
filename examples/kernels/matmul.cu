/* c = a * b for row-major matrices of any size: a is rows by inner, and b is inner by columns.
 * Launch blocks of TILE by TILE threads, with x over the columns of c and y over its rows. */
#include <stddef.h>

#ifndef TILE
#define TILE 16
#endif

extern "C" __global__ void __launch_bounds__((TILE * TILE))
    matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c,
           int rows, int inner, int columns)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;

    for (int start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[(size_t)row * inner + start + x] : 0;
        b_tile[y][x] =
            start + y < inner && column < columns ? b[(size_t)(start + y) * columns + column] : 0;
        __syncthreads();

#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns)
        c[(size_t)row * columns + column] = sum;
}
