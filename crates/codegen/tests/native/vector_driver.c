/* Holds the vector runtime, pasted above, against scalar C. Prints each failure. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int failures;
#define CHECK(condition) \
    if (!(condition) && failures++ < 20) printf("line %d: %s\n", __LINE__, #condition)
#define EACH_LANE for (int l = 0; l < LM_W; l++)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SEPARATE static __attribute__((noinline))

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static const float special[] = {
    0, NAN, INFINITY, 1, 2, 3, 0.5f, 1.5f, 1e-45f, 1e-40f, 0x1p-126f, 0x1.fffffep127f, 0x1p31f,
    0x1.fffffep30f, 0x1p24f, 0x1.fffffep23f, 0x1.000002p0f, 0x1.fffffep-1f, 3.14159274f, 1.57079637f,
    252.898209f, 12800, 1e9f, 88.72283f, 88.72284f, 89.41598f, 89.416f, 103.9f, 104.5f, 127, 128, 149, 150,
};

SEPARATE float random_f32(void) {
    uint32_t bits = random_bits();
    float x;
    switch (random_bits() % 4) {
    case 0: memcpy(&x, &bits, 4); return x * 1.0f == x ? x : NAN;
    case 1: return (float)(int32_t)bits * 0x1p-31f * (float)(1 << random_bits() % 15);
    default: return special[bits / 2 % COUNT(special)] * (bits & 1 ? -1 : 1);
    }
}

SEPARATE double random_f64(void) { return (double)random_f32() - (random_bits() % 4 ? 0 : 0.25); }
SEPARATE _Bool random_bool(void) { return random_bits() & 1; }

SEPARATE int32_t random_i32(void) {
    static const int32_t edges[] = {0, 1, -1, 2, -7, INT32_MIN, INT32_MAX};
    return random_bool() ? edges[random_bits() % COUNT(edges)] : (int32_t)random_bits() >> random_bits() % 32;
}

SEPARATE lm_vbool random_mask(void) {
    uint32_t kind = random_bits() % 4;
    lm_vbool m = {0};
    EACH_LANE m[l] = kind == 0 ? 0 : kind == 1 ? -1 : -random_bool();
    return m;
}

SEPARATE _Bool same(double a, double b) { return a == b ? !signbit(a) == !signbit(b) : a != a && b != b; }

static int32_t saturated(double x) {
    return x != x ? 0 : x >= 0x1p31 ? INT32_MAX : x <= -0x1p31 ? INT32_MIN : (int32_t)x;
}

#define RANDOM(T, name) lm_v##T name = {0}; EACH_LANE name[l] = random_##T()
#define CHECK_LANES(vector, expected) \
    { __typeof__(vector) got = vector; EACH_LANE CHECK(same(got[l], expected)); }

#define CHECK_NUMBERS(T)                                    \
    RANDOM(T, a); RANDOM(T, b);                             \
    lm_vbool m = random_mask();                             \
    CHECK_LANES(lm_splat_##T(a[1]), a[1])                   \
    CHECK_LANES(lm_select_##T(m, a, b), m[l] ? a[l] : b[l]) \
    CHECK_LANES(lm_vlt_##T(a, b), -(a[l] < b[l]))           \
    CHECK_LANES(lm_vle_##T(a, b), -(a[l] <= b[l]))          \
    CHECK_LANES(lm_veq_##T(a, b), -(a[l] == b[l]))          \
    CHECK_LANES(lm_vne_##T(a, b), -(a[l] != b[l]))          \
    CHECK_LANES(lm_vconvert_##T##_bool(a), -(a[l] != 0))    \
    CHECK_LANES(lm_vconvert_bool_##T(m), m[l] ? 1 : 0)      \
    lm_v##T counting = {0};                                 \
    EACH_LANE counting[l] = 1 << l;                         \
    CHECK(lm_sum_##T(counting) == (1 << LM_W) - 1);

#define CHECK_FLOATS(T)                                    \
    CHECK_NUMBERS(T)                                       \
    CHECK_LANES(lm_vconvert_##T##_i32(a), saturated(a[l])) \
    CHECK_LANES(lm_vfloor_##T(a), floor(a[l]))             \
    CHECK_LANES(lm_vrem_##T(a, b), fmod(a[l], b[l]))       \
    lm_v##T scaled = lm_vscale_##T(a, b);                  \
    EACH_LANE CHECK(a[l] == 0 || b[l] == 0 ? scaled[l] == 0 : same(scaled[l], a[l] * b[l]));

SEPARATE void check_f32(void) {
    CHECK_FLOATS(f32)
    CHECK_LANES(lm_vconvert_f32_f64(a), a[l])
    CHECK_LANES(lm_vsqrt_f32(a), sqrtf(a[l]))
}

SEPARATE void check_f64(void) {
    CHECK_FLOATS(f64)
    CHECK_LANES(lm_vconvert_f64_f32(a), (float)a[l])
    CHECK_LANES(lm_vsqrt_f64(a), sqrt(a[l]))
    CHECK_LANES(lm_vcos_f64(a), cos(a[l]))
    CHECK_LANES(lm_vpow_f64(a, b), pow(a[l], b[l]))
}

SEPARATE void check_i32(void) {
    CHECK_NUMBERS(i32)
    CHECK_LANES(lm_iota(), l)
    CHECK_LANES(lm_vconvert_i32_f32(a), (float)a[l])
    CHECK_LANES(lm_vconvert_i32_f64(a), a[l])
    CHECK_LANES(lm_vadd_i32(a, b), (int32_t)((int64_t)a[l] + b[l]))
    CHECK_LANES(lm_vsub_i32(a, b), (int32_t)((int64_t)a[l] - b[l]))
    CHECK_LANES(lm_vmul_i32(a, b), (int32_t)((int64_t)a[l] * b[l]))
    CHECK_LANES(lm_vneg_i32(a), (int32_t)-(int64_t)a[l])
    CHECK_LANES(lm_vdiv_i32(a, b), b[l] ? (int32_t)((int64_t)a[l] / b[l]) : got[l])
    CHECK_LANES(lm_vrem_i32(a, b), b[l] ? (int64_t)a[l] % b[l] : 0)
    CHECK_LANES(lm_vshl_i32(a, b), (uint32_t)b[l] < 32 ? (int32_t)((uint64_t)a[l] << b[l]) : 0)
    CHECK_LANES(lm_vshr_i32(a, b), (uint32_t)b[l] < 32 ? a[l] >> b[l] : -(a[l] < 0))
    CHECK_LANES(lm_vbelow(a, b), -((uint32_t)a[l] < (uint32_t)b[l]))
    CHECK_LANES(lm_select_bool(m, lm_splat_bool(0), lm_splat_bool(1)), ~m[l])
    uint32_t largest = 0, sum = 0, bits = 0;
    EACH_LANE {
        if ((uint32_t)a[l] > largest) largest = (uint32_t)a[l];
        sum += (uint32_t)a[l];
        bits |= (uint32_t)m[l] & 1u << l;
    }
    CHECK(lm_max_unsigned(a) == largest && lm_sum_i32(a) == (int32_t)sum);
    CHECK(lm_bits(m) == bits && lm_any(m) == (bits != 0) && lm_all(m) == (bits + 1 == 1u << LM_W));
}

/* Accessible for SPAN bytes, and not for SPAN bytes on either side. */
enum { SPAN = 1 << 16 };
static char *fenced;

static char *reserve(size_t size) {
    char *start = mmap(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) perror("mmap"), exit(1);
    return start;
}

/* Fills the memory around the lanes, of which the inactive ones at the end lie past the fence. */
#define CHECK_ACCESS(T, Scalar, sign, step, indices, load, store)                                \
    {                                                                                            \
        lm_vbool m = random_mask() & (lm_iota() < count);                                        \
        lm_vi32 index = indices;                                                                 \
        char *window = fenced + SPAN - 1024, expected[1024];                                     \
        char *p = fenced + SPAN - sizeof(Scalar) - (count - 1) * (step);                         \
        for (size_t i = 0; i < 1024 / sizeof(Scalar); i++) ((Scalar *)window)[i] = random_##T(); \
        CHECK_LANES(load, m[l] ? sign *(Scalar *)(p + index[l] * (step)) : 0)                    \
        lm_v##T v = {0};                                                                         \
        memcpy(expected, window, 1024);                                                          \
        EACH_LANE {                                                                              \
            Scalar x = random_##T();                                                             \
            v[l] = sign x;                                                                       \
            if (m[l]) memcpy(expected + (p - window) + index[l] * (step), &x, sizeof x);         \
        }                                                                                        \
        store;                                                                                   \
        CHECK(!memcmp(expected, window, 1024));                                                  \
    }

#define CHECK_STRIDED(T, Scalar, sign, step)                                        \
    CHECK_ACCESS(T, Scalar, sign, step, lm_iota(), lm_load_strided_##T(p, step, m), \
                 lm_store_strided_##T(p, step, v, m))

SEPARATE lm_vi32 random_indices(lm_vbool m, int count) {
    lm_vi32 index = {0};
    EACH_LANE index[l] = m[l] ? (int32_t)(random_bits() % (uint32_t)(count + 1)) - 1 : random_i32();
    return index;
}

#define CHECK_INDEXED(T, Scalar, sign, stride)                      \
    CHECK_ACCESS(T, Scalar, sign, stride, random_indices(m, count), \
                 lm_gather_##T(p, index, stride, m), lm_scatter_##T(p, index, stride, v, m))

#define CHECK_MEMORY(T, Scalar, sign)                                                \
    CHECK_ACCESS(T, Scalar, sign, (int)sizeof(Scalar), lm_iota(), lm_load_##T(p, m), \
                 lm_store_##T(p, v, m))                                              \
    CHECK_STRIDED(T, Scalar, sign, 24)                                               \
    CHECK_INDEXED(T, Scalar, sign, 24)

SEPARATE void check_memory(void) {
    int count = random_bool() ? LM_W : 1 + (int)(random_bits() % LM_W);
    CHECK_MEMORY(f32, float, +)
    CHECK_MEMORY(f64, double, +)
    CHECK_MEMORY(bool, _Bool, -)
    CHECK_STRIDED(i32, int32_t, +, 12)
    CHECK_INDEXED(i32, int32_t, +, 4)
}

SEPARATE void check_far_and_backward_addresses(void) {
    size_t far = (size_t)12 << 30;
    char *start = reserve(far + SPAN);
    mprotect(start + far, SPAN, PROT_READ | PROT_WRITE);
    lm_vi32 index = lm_iota() + (1 << 30);
    lm_scatter_i32(start, index, 12, lm_iota(), lm_splat_bool(1));
    CHECK_LANES(lm_gather_i32(start, index, 12, lm_splat_bool(1)), l)
    CHECK_LANES(lm_load_strided_i32(start + far + 12 * (LM_W - 1), -12, lm_splat_bool(1)), LM_W - 1 - l)
}

SEPARATE void check_close(const char *name, float x, float y, float got, double exact) {
    float nearest = (float)exact;
    int exponent;
    frexp(exact, &exponent);
    double ulp = ldexp(1, exponent < -125 ? -149 : exponent - 24);
    _Bool is_special = exact == 0 || !isfinite(nearest);
    if (is_special ? same(got, nearest) : fabs(got - exact) <= 4 * ulp && !signbit(got) == !signbit(exact))
        return;
    if (failures++ < 20) printf("%s(%a, %a) is %a, not %a\n", name, x, y, got, exact);
}

#define CHECK_CLOSE(name, vector, exact) \
    { lm_vf32 got = vector; EACH_LANE check_close(name, x[l], y[l], got[l], exact); }

SEPARATE void check_math(void) {
    RANDOM(f32, x); RANDOM(f32, y);
    CHECK_CLOSE("sin", lm_vsin_f32(x), sin(x[l]))
    CHECK_CLOSE("cos", lm_vcos_f32(x), cos(x[l]))
    CHECK_CLOSE("exp", lm_vexp_f32(x), exp(x[l]))
    CHECK_CLOSE("log", lm_vlog_f32(x), log(x[l]))
    CHECK_CLOSE("pow", lm_vpow_f32(x, y), pow(x[l], y[l]))
    CHECK_CLOSE("expm1", lm_vexpm1_f32(x), expm1(x[l]))
    CHECK_CLOSE("log1p", lm_vlog1p_f32(x), log1p(x[l]))
    CHECK_CLOSE("sinh", lm_vsinh_f32(x), sinh(x[l]))
    CHECK_CLOSE("cosh", lm_vcosh_f32(x), cosh(x[l]))
    CHECK_CLOSE("tanh", lm_vtanh_f32(x), tanh(x[l]))
}

/* A program may truncate such a power to an int. */
SEPARATE void check_whole_powers_are_exact(void) {
    lm_vf32 n = lm_vconvert_i32_f32(lm_iota());
    for (int base = -4096; base <= 4096; base++)
        CHECK_LANES(lm_vpow_f32(lm_splat_f32((float)base), n),
                    fabs(pow(base, l)) <= 0x1p24 ? pow(base, l) : got[l])
}

int main(void) {
    fenced = reserve(3 * SPAN) + SPAN;
    mprotect(fenced, SPAN, PROT_READ | PROT_WRITE);
    for (int round = 0; round < 1000; round++) check_f32(), check_f64(), check_i32(), check_memory();
    for (int round = 0; round < 50000; round++) check_math();
    check_far_and_backward_addresses();
    check_whole_powers_are_exact();
    return failures != 0;
}
