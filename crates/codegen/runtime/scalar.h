/* Scalar operators whose meaning differs from C's. */

#include <math.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LM_INLINE static inline __attribute__((always_inline, unused))
#define LM_RARE static __attribute__((noinline, cold, unused))
#define LM_SHARED static __attribute__((noinline, unused))
#define LM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef _Bool lm_bool;
typedef int32_t lm_i32;
typedef float lm_f32;
typedef double lm_f64;

LM_INLINE lm_i32 lm_neg_i32(lm_i32 a) { return (lm_i32)(-(uint32_t)a); }
LM_INLINE lm_i32 lm_add_i32(lm_i32 a, lm_i32 b) { return (lm_i32)((uint32_t)a + (uint32_t)b); }
LM_INLINE lm_i32 lm_sub_i32(lm_i32 a, lm_i32 b) { return (lm_i32)((uint32_t)a - (uint32_t)b); }
LM_INLINE lm_i32 lm_mul_i32(lm_i32 a, lm_i32 b) { return (lm_i32)((uint32_t)a * (uint32_t)b); }
LM_INLINE lm_i32 lm_div_i32(lm_i32 a, lm_i32 b) { return b == 0 || b == -1 ? lm_mul_i32(a, b) : a / b; }
LM_INLINE lm_i32 lm_rem_i32(lm_i32 a, lm_i32 b) { return b == 0 || b == -1 ? 0 : a % b; }
LM_INLINE lm_i32 lm_shl_i32(lm_i32 a, lm_i32 b) { return (uint32_t)b < 32 ? (lm_i32)((uint32_t)a << b) : 0; }
LM_INLINE lm_i32 lm_shr_i32(lm_i32 a, lm_i32 b) { return a >> ((uint32_t)b < 32 ? b : 31); }

/* What else the lengths of a host's arrays are computed with. Division is Python's. */
LM_INLINE lm_i32 lm_min_i32(lm_i32 a, lm_i32 b) { return a < b ? a : b; }
LM_INLINE lm_i32 lm_max_i32(lm_i32 a, lm_i32 b) { return a > b ? a : b; }
LM_INLINE _Bool lm_truncates_up(lm_i32 a, lm_i32 b) { return lm_rem_i32(a, b) && (a < 0) != (b < 0); }
LM_INLINE lm_i32 lm_floordiv_i32(lm_i32 a, lm_i32 b) { return lm_div_i32(a, b) - lm_truncates_up(a, b); }
LM_INLINE lm_i32 lm_mod_i32(lm_i32 a, lm_i32 b) { return lm_rem_i32(a, b) + b * lm_truncates_up(a, b); }

/* The bytes of `length` rows. It saturates. */
LM_INLINE size_t lm_rows_size(size_t row, uint32_t length) {
    size_t size;
    return __builtin_mul_overflow(row, length, &size) ? SIZE_MAX : size;
}

#define LM_FLOAT_OPERATORS(T)                                                 \
    LM_INLINE lm_i32 lm_convert_##T##_i32(lm_##T x) {                         \
        if (x > -0x1p31f && x < 0x1p31f) return (lm_i32)x;                    \
        return x > 0 ? INT32_MAX : x < 0 ? INT32_MIN : 0;                     \
    }                                                                         \
    LM_RARE __attribute__((const)) lm_##T lm_rescale_##T(lm_##T a, lm_##T b) { \
        return a == 0 || b == 0 ? 0 : a * b;                                  \
    }                                                                         \
    LM_INLINE lm_##T lm_scale_##T(lm_##T a, lm_##T b) {                       \
        lm_##T product = a * b;                                               \
        return LM_UNLIKELY(product != product) ? lm_rescale_##T(a, b) : product; \
    }
LM_FLOAT_OPERATORS(f32)
LM_FLOAT_OPERATORS(f64)
