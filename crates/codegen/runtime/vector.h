/* Arithmetic, comparisons, conversions and reductions on vectors of LM_W lanes. */

#define LM_LANE_NUMBER(lane) lane
#define LM_LANE_X(lane) x

LM_INLINE lm_vi32 lm_iota(void) { return (lm_vi32){LM_LANES(LM_LANE_NUMBER)}; }

LM_INLINE lm_vf32 lm_splat_f32(float x) { return (lm_vf32){LM_LANES(LM_LANE_X)}; }
LM_INLINE lm_vi32 lm_splat_i32(int32_t x) { return (lm_vi32){LM_LANES(LM_LANE_X)}; }
LM_INLINE lm_vbool lm_splat_bool(_Bool x) { return lm_splat_i32(-(int32_t)x); }
LM_INLINE lm_vf64 lm_splat_f64(double x) { return x - (lm_vf64){0}; }

LM_INLINE lm_vi32 lm_select_i32(lm_vbool m, lm_vi32 a, lm_vi32 b) {
    return (lm_vi32)lm_select_f32(m, (lm_vf32)a, (lm_vf32)b);
}

LM_INLINE lm_vbool lm_select_bool(lm_vbool m, lm_vbool a, lm_vbool b) {
    return lm_select_i32(m, a, b);
}

LM_INLINE lm_vf64 lm_select_f64(lm_vbool m, lm_vf64 a, lm_vf64 b) {
    lm_vi64 wide = __builtin_convertvector(m, lm_vi64);
    return (lm_vf64)((wide & (lm_vi64)a) | (~wide & (lm_vi64)b));
}

/* GCC compares a vector that is wider than a register one lane at a time, so doubles go by halves. */
typedef union {
    lm_vf64 whole;
    lm_half_f64 half[2];
    lm_vi32 words[2];
    lm_vi64 mask;
} lm_halves;

LM_INLINE lm_vf64 lm_vsqrt_f64(lm_vf64 x) {
    lm_halves halves = {x};
    return (lm_halves){.half = {lm_sqrt_half(halves.half[0]), lm_sqrt_half(halves.half[1])}}.whole;
}

#define LM_COMPARISON(name, op)                                                  \
    LM_INLINE lm_vbool lm_v##name##_f32(lm_vf32 a, lm_vf32 b) { return a op b; } \
    LM_INLINE lm_vbool lm_v##name##_i32(lm_vi32 a, lm_vi32 b) { return a op b; } \
    LM_INLINE lm_vbool lm_v##name##_f64(lm_vf64 a, lm_vf64 b) {                  \
        lm_halves x = {a}, y = {b};                                              \
        lm_halves result = {.words = {(lm_vi32)(x.half[0] op y.half[0]),         \
                                      (lm_vi32)(x.half[1] op y.half[1])}};       \
        return __builtin_convertvector(result.mask, lm_vi32);                    \
    }
LM_COMPARISON(lt, <)
LM_COMPARISON(le, <=)
LM_COMPARISON(eq, ==)
LM_COMPARISON(ne, !=)

LM_INLINE lm_vbool lm_vbelow(lm_vi32 a, lm_vi32 b) { return (lm_vu32)a < (lm_vu32)b; }

LM_INLINE lm_vi32 lm_vadd_i32(lm_vi32 a, lm_vi32 b) { return (lm_vi32)((lm_vu32)a + (lm_vu32)b); }
LM_INLINE lm_vi32 lm_vsub_i32(lm_vi32 a, lm_vi32 b) { return (lm_vi32)((lm_vu32)a - (lm_vu32)b); }
LM_INLINE lm_vi32 lm_vmul_i32(lm_vi32 a, lm_vi32 b) { return (lm_vi32)((lm_vu32)a * (lm_vu32)b); }
LM_INLINE lm_vi32 lm_vneg_i32(lm_vi32 a) { return (lm_vi32)(-(lm_vu32)a); }

#define LM_PLAIN_CONVERSION(FROM, TO)                            \
    LM_INLINE lm_v##TO lm_vconvert_##FROM##_##TO(lm_v##FROM x) { \
        return __builtin_convertvector(x, lm_v##TO);             \
    }
LM_PLAIN_CONVERSION(i32, f32)
LM_PLAIN_CONVERSION(i32, f64)
LM_PLAIN_CONVERSION(f32, f64)
LM_PLAIN_CONVERSION(f64, f32)

#define LM_BOOL_CONVERSIONS(T)                                                                   \
    LM_INLINE lm_vbool lm_vconvert_##T##_bool(lm_v##T x) { return lm_vne_##T(x, (lm_v##T){0}); } \
    LM_INLINE lm_v##T lm_vconvert_bool_##T(lm_vbool m) {                                         \
        return __builtin_convertvector(m & 1, lm_v##T);                                          \
    }
LM_BOOL_CONVERSIONS(i32)
LM_BOOL_CONVERSIONS(f32)
LM_BOOL_CONVERSIONS(f64)

/* C leaves a conversion out of range undefined, so those lanes convert 0 instead. */
#define LM_SATURATING_CONVERSION(T)                                                                \
    LM_INLINE lm_vi32 lm_vconvert_##T##_i32(lm_v##T x) {                                           \
        lm_v##T limit = lm_splat_##T(0x1p31f);                                                     \
        lm_vbool high = lm_vle_##T(limit, x), low = lm_vle_##T(x, -limit);                         \
        lm_v##T fitting = lm_select_##T(lm_vlt_##T(x, limit) & ~low, x, (lm_v##T){0});             \
        return __builtin_convertvector(fitting, lm_vi32) | (high & INT32_MAX) | (low & INT32_MIN); \
    }
LM_SATURATING_CONVERSION(f32)
LM_SATURATING_CONVERSION(f64)

/* A double's quotient of two ints truncates to the right int. Dividing by 0 or -1 negates. */
LM_INLINE lm_vi32 lm_vdiv_i32(lm_vi32 a, lm_vi32 b) {
    lm_vbool negates = (b == 0) | (b == -1);
    lm_vi32 divisor = lm_select_i32(negates, lm_splat_i32(1), b);
    lm_vf64 quotient = lm_vconvert_i32_f64(a) / lm_vconvert_i32_f64(divisor);
    return lm_select_i32(negates, lm_vneg_i32(a), __builtin_convertvector(quotient, lm_vi32));
}

LM_INLINE lm_vi32 lm_vrem_i32(lm_vi32 a, lm_vi32 b) {
    return lm_vsub_i32(a, lm_vmul_i32(lm_vdiv_i32(a, b), b)) & (b != 0);
}

LM_INLINE lm_vi32 lm_vshl_i32(lm_vi32 a, lm_vi32 b) {
    return (lm_vi32)((lm_vu32)a << (lm_vu32)(b & 31)) & ((lm_vu32)b < 32);
}

LM_INLINE lm_vi32 lm_vshr_i32(lm_vi32 a, lm_vi32 b) { return a >> ((b | ((lm_vu32)b > 31)) & 31); }

/* From `whole` on, every number is an integer, so adding it rounds a smaller one. */
#define LM_FLOOR(T, whole)                                                               \
    LM_INLINE lm_v##T lm_vfloor_##T(lm_v##T x) {                                         \
        lm_v##T zero = {0}, limit = lm_splat_##T(whole);                                 \
        lm_v##T shift = lm_select_##T(lm_vlt_##T(x, zero), -limit, limit);               \
        lm_v##T nearest = x + shift - shift;                                             \
        lm_v##T below = lm_select_##T(lm_vlt_##T(x, nearest), nearest - 1, nearest);     \
        lm_vbool is_small = lm_vlt_##T(x, limit) & lm_vlt_##T(-limit, x);                \
        return lm_select_##T(is_small & lm_vne_##T(x, zero), below, x);                  \
    }
LM_FLOOR(f32, 0x1p23f)
LM_FLOOR(f64, 0x1p52)

/* a * b, but 0 where either is 0. Masking the factors lets the product fuse with a sum. */
LM_INLINE lm_vf32 lm_vscale_f32(lm_vf32 a, lm_vf32 b) {
#if LM_W == 16
    return (lm_vf32)((lm_vi32)(a * b) & ((a != 0) & (b != 0)));
#else
    return (lm_vf32)((lm_vi32)a & (b != 0)) * (lm_vf32)((lm_vi32)b & (a != 0));
#endif
}

LM_INLINE lm_vf64 lm_vscale_f64(lm_vf64 a, lm_vf64 b) {
    lm_halves x = {a}, y = {b}, product = {a * b};
    product.words[0] &= (lm_vi32)((x.half[0] != 0) & (y.half[0] != 0));
    product.words[1] &= (lm_vi32)((x.half[1] != 0) & (y.half[1] != 0));
    return product.whole;
}

/* Lane l of the result is lane l ^ distance of v. */
#ifdef __clang__
#define lm_swap_lanes(v, distance) __builtin_shufflevector(v, lm_iota() ^ distance)
#else
#define lm_swap_lanes(v, distance) __builtin_shuffle(v, lm_iota() ^ distance)
#endif

/* Folds the upper half of the lanes onto the lower half until one lane is left. */
#define LM_REDUCTION(name, Scalar, Vector, combined)                 \
    static inline __attribute__((unused)) Scalar name(Vector a) {    \
        _Pragma("GCC unroll 4")                                      \
        for (int shift = 1; shift <= __builtin_ctz(LM_W); shift++) { \
            Vector b = lm_swap_lanes(a, (LM_W >> shift));            \
            a = combined;                                            \
        }                                                            \
        return a[0];                                                 \
    }
LM_REDUCTION(lm_sum_f32, float, lm_vf32, a + b)
LM_REDUCTION(lm_sum_i32, int32_t, lm_vi32, lm_vadd_i32(a, b))
LM_REDUCTION(lm_max_unsigned, uint32_t, lm_vi32, lm_select_i32(lm_vbelow(a, b), b, a))

static inline __attribute__((unused)) double lm_sum_f64(lm_vf64 v) {
    lm_halves halves = {v};
    lm_half_f64 pairs = halves.half[0] + halves.half[1];
    double sum = pairs[0];
    for (int lane = 1; lane < LM_W / 2; lane++) sum += pairs[lane];
    return sum;
}
