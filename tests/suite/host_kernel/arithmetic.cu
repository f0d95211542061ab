/* Atomics, vector types, intrinsics and maths. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "expect.cuh"

#define NEAR(got, want, error) EXPECT(fabs((double)(got) - (want)) <= (error)*fabs(want))

struct totals {
    int sum, difference, least, most, swapped, exchanged;
    unsigned wrapped_up, wrapped_down, all, any, odd;
    unsigned long long wide;
    float single;
    double twice;
};

KERNEL(atomics)
{
    __shared__ totals t;
    int me = thread_number();

    if (me == 0)
        t = totals{0, 0, 0, 0, 0, 9, 0, 0, ~0u, 0, 0, 0, 0, 0};
    __syncthreads();
    atomicAdd(&t.sum, me);
    atomicSub(&t.difference, 2);
    atomicMin(&t.least, -me);
    atomicMax(&t.most, me);
    atomicInc(&t.wrapped_up, 9);
    atomicDec(&t.wrapped_down, 9);
    atomicAnd(&t.all, ~(1u << me % 8));
    atomicOr(&t.any, 1u << me % 8);
    atomicXor(&t.odd, me + 1);
    atomicAdd(&t.wide, 1ull << 33);
    atomicAdd(&t.single, 0.5f);
    atomicAdd_block(&t.twice, 0.25);
    int winners = __syncthreads_count(atomicCAS(&t.swapped, 0, me + 1) == 0);
    int first = __syncthreads_count(atomicExch(&t.exchanged, 1) == 9);

    EXPECT(t.sum == 2016 && t.difference == -128 && t.least == -63 && t.most == 63);
    EXPECT(t.wrapped_up == 4 && t.wrapped_down == 6);
    EXPECT(t.all == ~0xffu && t.any == 0xff && t.odd == 64);
    EXPECT(t.wide == 1ull << 39 && t.single == 32 && t.twice == 16);
    EXPECT(winners == 1 && first == 1);
    DONE();
}

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float2) == 8, "");
static_assert(alignof(uchar4) == 4 && alignof(short4) == 8 && alignof(int4) == 16, "");
static_assert(alignof(double2) == 16 && sizeof(double3) == 24 && sizeof(dim3) == 12, "");

static __device__ float3 operator+(float3 a, float3 b)
{
    return make_float3(a.x + b.x, a.y + b.y, a.z + b.z);
}

KERNEL(vectors)
{
    float3 sum = make_float3(1, 2, 3) + float3{4, 5, 6};
    uint3 index = threadIdx;
    dim3 extent = blockDim, row(5);

    EXPECT(sum.x == 5 && sum.z == 9 && make_char2(-1, 0).x < 0);
    EXPECT(index.y == threadIdx.y && extent.x * extent.y * extent.z == 64 && row.z == 1);
    DONE();
}

KERNEL(integers)
{
    unsigned x = opaque(0x12345678u), zero = opaque(0u);

    EXPECT(__popc(x) == 13 && __popcll(~0ull - zero) == 64);
    EXPECT(__clz(x) == 3 && __clz(zero) == 32 && __clzll(zero) == 64);
    EXPECT(__ffs(x) == 4 && __ffs(zero) == 0 && __ffsll((long long)x << 32) == 36);
    EXPECT(__brev(x) == 0x1e6a2c48 && __brevll(x) == 0x1e6a2c48ull << 32);
    EXPECT(__byte_perm(x, 0xaabbccdd, 0x0473) == 0x78ddaa12);
    EXPECT(__mulhi(-(int)x, 256) == -0x13 && __umulhi(x, 256) == 0x12);
    EXPECT(__umul64hi(~0ull, x) == x - 1 && __mul64hi(-1, x) == -1);
    EXPECT(__mul24(opaque(0x7fffffff), 5) == -5 && __umul24(x, 2) == 0x68acf0);
    EXPECT(__funnelshift_l(x, 0xab, 40) == 0xab12 && __funnelshift_r(x, 0xab, 8) == 0xab123456);
    EXPECT(__funnelshift_lc(x, 0xab, 40) == x && __funnelshift_rc(x, 0xab, 40) == 0xab);
    EXPECT(__sad(opaque(-3), 4, 10) == 17 && __hadd(opaque(INT_MAX), INT_MAX) == INT_MAX);
    EXPECT(__dp4a(opaque(0x01ff0203), 0x01020304, 100) == 117);
    EXPECT(__dp2a_lo(opaque(0x0002ffff), 0x01020304, 9) == 11 &&
           __dp2a_hi(x, 0x01000000u, 0u) == 0x1234);
    EXPECT(min(opaque(-1), 1) == -1 && min(opaque(-1), 1u) == 1 && max(x, 1u) == x);
    EXPECT(abs(opaque(-(1ll << 40))) == 1ll << 40 && abs(opaque(-3)) == 3);
    DONE();
}

KERNEL(rounding)
{
    float half = opaque(2.5f), tiny = opaque(1e-10f), one = opaque(1.0f);

    EXPECT(__float2int_rn(half) == 2 && __float2int_ru(half) == 3 && __float2int_rd(-half) == -3);
    EXPECT(__float2int_rz(half * 1e20f) == INT_MAX && __float2uint_rz(-half) == 0);
    EXPECT(__float2int_rz(nanf("") * one) == 0 && __double2ll_rn(-1e30 * one) == LLONG_MIN);
    EXPECT(__fadd_ru(one, tiny) == 1 + FLT_EPSILON && __fadd_rd(one, tiny) == 1);
    EXPECT(__fsub_rz(one, tiny) == 1 - FLT_EPSILON / 2 && one + tiny == 1);
    EXPECT(__ddiv_ru(one, 3) > __ddiv_rd(one, 3) && __fsqrt_ru(half) > __fsqrt_rd(half));
    EXPECT(__int2float_ru(opaque(16777217)) == 16777218.0f);
    EXPECT(__double2float_rd(0.1 * one) < 0.1 && __double2float_ru(0.1 * one) > 0.1);
    EXPECT(__float_as_int(one) == 0x3f800000 && __double2hiint(one) == 0x3ff00000);
    EXPECT(__hiloint2double(0x40000000, 0) == 2 && __saturatef(half) == 1);
    DONE();
}

KERNEL(maths)
{
    double x = opaque(0.75);
    float y = (float)x, sine, cosine;

    static_assert(sizeof(sqrt(y)) == 4 && sizeof(sqrt(x)) == 8 && sizeof(rsqrt(y)) == 4, "");
    static_assert(sizeof(abs(y)) == 4 && sizeof(max(y, x)) == 8 && sizeof(fma(y, y, y)) == 4, "");
    EXPECT(abs(-y) == y && fmaxf(y, nanf("")) == y && min(nanf(""), y) == y);
    EXPECT(isnan(sqrt(-x)) && isinf(1 / (y - y)) && isfinite(x) && signbit(-y));
    EXPECT(!isnan(opaque(1)) && !isinf(opaque(2L)) && isfinite(opaque(3u)) && signbit(opaque(-4)));
    EXPECT(sinpi(4 * x) == 0 && cospi(2 * x) == 0 && cospif(4 * y) == -1);
    NEAR(rsqrt(x), 1.1547005383792515, 1e-14);
    NEAR(sinpi(x), 0.7071067811865476, 1e-14);
    NEAR(erfinv(x), 0.8134198475976185, 1e-14);
    NEAR(erf(erfinv(x / 4)), 0.1875, 1e-14);
    NEAR(erfc(erfcinv(x * 1e-200)), 0.75e-200, 1e-11);
    NEAR(normcdf(x), 0.7733726476231317, 1e-14);
    NEAR(normcdfinv(x), 0.6744897501960817, 1e-14);
    NEAR(erfcx(40 * x), 0.01879588886141675, 1e-14);
    NEAR(norm3d(4 * x, 4.0, 12.0), 13.0, 1e-14);
    NEAR(pow(y, 2) + pow(x, 2) + pow(y, 2.0f), 1.6875, 1e-6);
    NEAR(__expf(y), 2.117000016612675, 1e-5);
    NEAR(__fdividef(y, 3), 0.25, 1e-5);
    sincosf(y, &sine, &cosine);
    NEAR(sine / cosine, 0.9315964599440725, 1e-5);
    DONE();
}
