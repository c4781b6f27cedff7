/* Math functions on vectors: within 4 ULP, with C99's special cases, fused or not.
 *
 * Each polynomial minimises the largest relative error of its function on the stated interval.
 * It was fitted by Lawson's reweighted least squares on 2,000 Chebyshev points, fixing one rounded
 * coefficient at a time from the lowest and refitting the rest. */

#define LM_INFINITY __builtin_inff()

/* Adding this rounds a float below 2^22 to an integer, which is then in the sum's low bits. */
#define LM_ROUNDER 0x1.8p23f

LM_INLINE lm_vf32 lm_magnitude(lm_vf32 x) { return (lm_vf32)((lm_vi32)x & INT32_MAX); }
LM_INLINE lm_vf32 lm_zero_where(lm_vbool m, lm_vf32 x) { return (lm_vf32)((lm_vi32)x & ~m); }

/* An odd function of x, given its value y at the magnitude of x. */
LM_INLINE lm_vf32 lm_odd(lm_vf32 x, lm_vf32 y) { return (lm_vf32)((lm_vi32)y ^ ((lm_vi32)x & INT32_MIN)); }

/* Up to here an angle has fewer than 2^13 quarter turns, whose products with 11 bits are exact. */
#define LM_LARGEST_REDUCED_ANGLE 12800.0f

/* The sine of a non-negative angle plus some quarter turns. */
LM_INLINE lm_vf32 lm_turned_sine(lm_vf32 angle, uint32_t quarter_turns) {
    lm_vf32 rounded = angle * 0.63661977f + LM_ROUNDER, k = rounded - LM_ROUNDER;
    lm_vf32 r = angle - k * 0x1.92p0f - k * 0x1.fb4p-12f - k * 0x1.444p-24f - k * 0x1.68c234p-39f;
    /* |r| <= pi / 4 */
    lm_vf32 z = r * r;
    lm_vf32 sine = r + r * z * (-0.16666654f + z * (0.008332106f + z * -0.00019507846f));
    lm_vf32 cosine = 1.0f + z * (-0.5f + z * (0.041666646f + z * (-0.0013887308f + z * 2.4432102e-5f)));
    lm_vu32 quadrant = (lm_vu32)rounded + quarter_turns;
    lm_vf32 y = lm_select_f32((quadrant & 1) == 0, sine, cosine);
    return (lm_vf32)((lm_vu32)y ^ (quadrant >> 1 << 31));
}

LM_RARE __attribute__((const))
lm_vf32 lm_huge_angles(lm_vf32 y, lm_vf32 x, lm_vbool huge, _Bool is_cosine) {
    LM_FOR_ACTIVE(lane, huge) y[lane] = is_cosine ? __builtin_cosf(x[lane]) : __builtin_sinf(x[lane]);
    return y;
}

LM_INLINE lm_vf32 lm_sine_or_cosine(lm_vf32 x, _Bool is_cosine) {
    lm_vf32 angle = lm_magnitude(x), y = lm_turned_sine(angle, is_cosine);
    if (!is_cosine) y = lm_odd(x, y);
    lm_vbool huge = (angle > LM_LARGEST_REDUCED_ANGLE) & (angle < LM_INFINITY);
    return LM_UNLIKELY(lm_any(huge)) ? lm_huge_angles(y, x, huge, is_cosine) : y;
}

LM_INLINE lm_vf32 lm_vsin_f32(lm_vf32 x) { return lm_sine_or_cosine(x, 0); }
LM_INLINE lm_vf32 lm_vcos_f32(lm_vf32 x) { return lm_sine_or_cosine(x, 1); }

/* x * 2^k, given k + LM_ROUNDER. Two factors reach both the denormals and infinity. */
LM_INLINE lm_vf32 lm_times_power_of_two(lm_vf32 x, lm_vf32 rounded) {
    lm_vu32 both = (lm_vu32)rounded + 2 * 127, first = both >> 1;
    return x * (lm_vf32)(first << 23) * (lm_vf32)((both - first) << 23);
}

/* exp(x) as (1 + excess) * 2^k, with `rounded` being k + LM_ROUNDER. */
typedef struct {
    lm_vf32 excess, rounded;
} lm_split_power;

LM_INLINE lm_split_power lm_split_exp(lm_vf32 x) {
    lm_vf32 rounded = x * 1.442695f + LM_ROUNDER, k = rounded - LM_ROUNDER;
    lm_vf32 r = x - k * 0x1.62e4p-1f - k * 0x1.7f7d1cp-20f;
    /* |r| <= log(2) / 2 */
    lm_vf32 z = r * r;
    lm_vf32 tail = (0.49999994f + r * 0.16666521f)
                 + z * ((0.041668277f + r * 0.008368687f) + z * 0.0013819826f);
    return (lm_split_power){r + z * tail, rounded};
}

LM_INLINE lm_vf32 lm_at_most(lm_vf32 x, float most) { return lm_select_f32(x > most, lm_splat_f32(most), x); }

LM_INLINE lm_vf32 lm_vexp_f32(lm_vf32 x) {
    /* Lanes that vanish compute exp(0) instead, since an underflow is slow on some CPUs. */
    lm_vbool vanishes = x < -104.0f;
    lm_split_power power = lm_split_exp(lm_at_most(lm_zero_where(vanishes, x), 89.0f));
    return lm_zero_where(vanishes, lm_times_power_of_two(1.0f + power.excess, power.rounded));
}

/* (exp(x) - 1) / 4 for x >= -80. The quarter stays finite for as long as sinh and cosh do. */
LM_INLINE lm_vf32 lm_quarter_expm1(lm_vf32 x) {
    lm_split_power power = lm_split_exp(lm_at_most(x, 89.5f));
    lm_vf32 scale = (lm_vf32)(((lm_vu32)power.rounded + (127 - 2)) << 23);
    return scale * power.excess + (scale - 0.25f);
}

/* The value y of a function that is the identity near 0, put right there: y may have underflowed. */
LM_INLINE lm_vf32 lm_identity_near_zero(lm_vf32 x, lm_vf32 y) {
    return lm_select_f32(lm_magnitude(x) < 0x1p-25f, x, y);
}

LM_INLINE lm_vf32 lm_vexpm1_f32(lm_vf32 x) {
    return lm_identity_near_zero(x, 4.0f * lm_quarter_expm1(-lm_at_most(-x, 20.0f)));
}

LM_INLINE lm_vf32 lm_vsinh_f32(lm_vf32 x) {
    lm_vf32 q = lm_quarter_expm1(lm_magnitude(x));
    return lm_identity_near_zero(x, lm_odd(x, 2.0f * q + 0.5f * (q / (q + 0.25f))));
}

LM_INLINE lm_vf32 lm_vcosh_f32(lm_vf32 x) {
    lm_vf32 half = 2.0f * lm_quarter_expm1(lm_magnitude(x)) + 0.5f;
    return half + 0.25f / half;
}

LM_INLINE lm_vf32 lm_vtanh_f32(lm_vf32 x) {
    lm_vf32 q = lm_quarter_expm1(2.0f * lm_magnitude(x));
    return lm_identity_near_zero(x, lm_odd(x, q / (q + 0.5f)));
}

/* A positive, finite float as mantissa * 2^exponent, the mantissa in [sqrt(1/2), sqrt(2)). */
typedef struct {
    lm_vf32 mantissa, exponent;
} lm_split_float;

LM_INLINE lm_split_float lm_split(lm_vf32 x) {
    enum { lm_root_half_bits = 0x3f3504f3 };
    lm_vbool denormal = x < 0x1p-126f;
    lm_vu32 bits = (lm_vu32)lm_select_f32(denormal, x * 0x1p23f, x) - lm_root_half_bits;
    return (lm_split_float){(lm_vf32)((bits & 0x7fffff) + lm_root_half_bits),
                            lm_vconvert_i32_f32(((lm_vi32)bits >> 23) - (denormal & 23))};
}

/* A logarithm y of x, put right where x is 0, infinity or NaN. */
LM_INLINE lm_vf32 lm_log_at_ends(lm_vf32 x, lm_vf32 y) {
    return lm_select_f32(x == 0, lm_splat_f32(-LM_INFINITY), lm_select_f32(x < LM_INFINITY, y, x));
}

LM_INLINE lm_vf32 lm_nan_where(lm_vbool m, lm_vf32 x) { return (lm_vf32)((lm_vi32)x | m); }

LM_INLINE lm_vf32 lm_vlog_f32(lm_vf32 x) {
    lm_split_float split = lm_split(x);
    lm_vf32 f = split.mantissa - 1.0f, z = f * f;
    lm_vf32 tail = (-0.4999999f + f * 0.33333945f)
                 + z * ((-0.25001773f + f * 0.19962235f)
                 + z * ((-0.16570395f + f * 0.149165f) + z * (-0.14307174f + f * 0.08737681f)));
    lm_vf32 y = split.exponent * 0.6931472f + (f + z * tail);
    return lm_nan_where(x < 0, lm_log_at_ends(x, y));
}

/* The logarithm of the rounded sum, plus the first-order effect of that rounding. */
LM_INLINE lm_vf32 lm_vlog1p_f32(lm_vf32 x) {
    lm_vf32 sum = 1.0f + x, lost = (x - (sum - 1.0f)) / sum;
    return lm_identity_near_zero(x, lm_vlog_f32(sum) + lm_zero_where(lost != lost, lost));
}

/* 2^(y log2 x) for x >= 0. Working in doubles also makes pow(3, 2) exactly 9. */
LM_INLINE lm_vf32 lm_positive_power(lm_vf32 x, lm_vf32 y) {
    lm_split_float split = lm_split(x);
    lm_vf64 m = lm_vconvert_f32_f64(split.mantissa), s = (m - 1.0) / (m + 1.0), z = s * s;
    lm_vf64 log2_x = lm_vconvert_f32_f64(lm_log_at_ends(x, split.exponent))
                   + s * (2.885390081790081 + z * (0.9617966733440806 + z * (0.5770835846822382
                   + z * (0.41167273206040744 + z * 0.3407299055660076))));
    lm_vf64 t = lm_vconvert_f32_f64(y) * log2_x;

    lm_vf32 rough = lm_vconvert_f64_f32(t), rounded = rough + LM_ROUNDER;
    lm_vf64 r = t - lm_vconvert_f32_f64(rounded - LM_ROUNDER);
    /* |r| <= 1 / 2 */
    lm_vf64 p = 1.0 + r * (0.6931472028810081 + r * (0.24022647910294173 + r * (0.05550332409557169
              + r * (0.009618437605295183 + r * (0.001339890021232542 + r * 0.00015353341308432618)))));
    lm_vf32 power = lm_times_power_of_two(lm_zero_where(rough < -151.0f, lm_vconvert_f64_f32(p)), rounded);
    return lm_select_f32(rough > 129.0f, lm_splat_f32(LM_INFINITY), lm_zero_where(rough < -151.0f, power));
}

/* Too long to inline at each use. */
static __attribute__((const, unused)) lm_vf32 lm_vpow_f32(lm_vf32 x, lm_vf32 y) {
    lm_vf32 base = lm_magnitude(x), size = lm_magnitude(y), power = lm_positive_power(base, y);

    lm_vf32 small = lm_zero_where(~(size < 0x1p24f), size); /* Any larger float is even. */
    lm_vi32 whole = __builtin_convertvector(small, lm_vi32);
    lm_vbool fractional = lm_vconvert_i32_f32(whole) != small;
    lm_vi32 sign = (lm_vi32)x & (lm_vi32)((lm_vu32)whole << 31) & ~fractional;
    power = lm_nan_where(fractional & (x < 0) & (base < LM_INFINITY), (lm_vf32)((lm_vi32)power | sign));

    lm_vbool one = (y == 0) | (x == 1) | ((base == 1) & (size == LM_INFINITY));
    return lm_select_f32(one, lm_splat_f32(1), power);
}

#define LM_BY_LANE(T, name, function, parameters, ...)                                       \
    static __attribute__((const, unused)) lm_v##T lm_v##name##_##T parameters {              \
        for (int lane = 0; lane < LM_W; lane++) x[lane] = __builtin_##function(__VA_ARGS__); \
        return x;                                                                            \
    }
#define LM_UNARY_BY_LANE(T, name, function) LM_BY_LANE(T, name, function, (lm_v##T x), x[lane])
#define LM_BINARY_BY_LANE(T, name, function) LM_BY_LANE(T, name, function, (lm_v##T x, lm_v##T y), x[lane], y[lane])
LM_UNARY_BY_LANE(f32, tan, tanf)
LM_UNARY_BY_LANE(f32, asin, asinf)
LM_UNARY_BY_LANE(f32, acos, acosf)
LM_UNARY_BY_LANE(f32, atan, atanf)
LM_UNARY_BY_LANE(f32, erf, erff)
LM_BINARY_BY_LANE(f32, atan2, atan2f)
LM_BINARY_BY_LANE(f32, rem, fmodf)
LM_UNARY_BY_LANE(f64, sin, sin)
LM_UNARY_BY_LANE(f64, cos, cos)
LM_UNARY_BY_LANE(f64, tan, tan)
LM_UNARY_BY_LANE(f64, asin, asin)
LM_UNARY_BY_LANE(f64, acos, acos)
LM_UNARY_BY_LANE(f64, atan, atan)
LM_UNARY_BY_LANE(f64, sinh, sinh)
LM_UNARY_BY_LANE(f64, cosh, cosh)
LM_UNARY_BY_LANE(f64, tanh, tanh)
LM_UNARY_BY_LANE(f64, exp, exp)
LM_UNARY_BY_LANE(f64, expm1, expm1)
LM_UNARY_BY_LANE(f64, log, log)
LM_UNARY_BY_LANE(f64, log1p, log1p)
LM_UNARY_BY_LANE(f64, erf, erf)
LM_BINARY_BY_LANE(f64, pow, pow)
LM_BINARY_BY_LANE(f64, atan2, atan2)
LM_BINARY_BY_LANE(f64, rem, fmod)
