/* Vector types, and the few operations that need an instruction of the CPU by name.
 * They call the compiler's builtins, because <immintrin.h> is slow to parse. */

#if defined(__AVX512F__)
#define LM_W 16
#define LM_LANES(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), \
                    F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#elif defined(__AVX2__)
#define LM_W 8
#define LM_LANES(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
#else
#define LM_W 4
#define LM_LANES(F) F(0), F(1), F(2), F(3)
#endif

/* No vector crosses the library's boundary, so how they are passed does not matter. */
#pragma GCC diagnostic ignored "-Wpsabi"

typedef float lm_vf32 __attribute__((vector_size(4 * LM_W)));
typedef int32_t lm_vi32 __attribute__((vector_size(4 * LM_W)));
typedef uint32_t lm_vu32 __attribute__((vector_size(4 * LM_W)));
typedef lm_vi32 lm_vbool; /* Each lane is 0 or -1. */

/* These take two registers, and are aligned as one. */
typedef double lm_vf64 __attribute__((vector_size(8 * LM_W), aligned(4 * LM_W)));
typedef int64_t lm_vi64 __attribute__((vector_size(8 * LM_W), aligned(4 * LM_W)));

typedef double lm_half_f64 __attribute__((vector_size(4 * LM_W)));

/* Memory as the host laid it out. */
typedef int32_t lm_vmemory __attribute__((vector_size(4 * LM_W), aligned(1), may_alias));

LM_INLINE unsigned lm_bits(lm_vbool m) {
#if LM_W == 16
    enum { lm_less = 1 };
    unsigned short bits = __builtin_ia32_cmpd512_mask(m, (lm_vi32){0}, lm_less, 0xffff);
    /* Otherwise GCC 12 merges the comparison with the widening, and can leave junk in the upper bits. */
    __asm__("" : "+k"(bits));
    return bits;
#elif LM_W == 8
    return (unsigned)__builtin_ia32_movmskps256((lm_vf32)m);
#elif defined(__SSE2__)
    return (unsigned)__builtin_ia32_movmskps((lm_vf32)m);
#else
    m &= (lm_vi32){1, 2, 4, 8};
    return (unsigned)(m[0] | m[1] | m[2] | m[3]);
#endif
}

LM_INLINE _Bool lm_any(lm_vbool m) { return lm_bits(m) != 0; }

LM_INLINE _Bool lm_all(lm_vbool m) {
#if LM_W == 16 && !defined(__clang__)
    /* GCC does not fold this width's lm_bits of a constant. */
    typedef __int128 lm_quarters __attribute__((vector_size(64)));
    lm_quarters q = (lm_quarters)m;
    if (__builtin_constant_p(m)) return (q[0] & q[1] & q[2] & q[3]) == -1;
#endif
    return lm_bits(m) == (1u << LM_W) - 1;
}

#define LM_FOR_ACTIVE(lane, m)                                                               \
    for (unsigned lm_left = lm_bits(m), lane; lm_left && (lane = __builtin_ctz(lm_left), 1); \
         lm_left &= lm_left - 1)

LM_INLINE lm_vf32 lm_select_f32(lm_vbool m, lm_vf32 a, lm_vf32 b) {
#if LM_W == 8
    return __builtin_ia32_blendvps256(b, a, (lm_vf32)m);
#else
    return (lm_vf32)((m & (lm_vi32)a) | (~m & (lm_vi32)b));
#endif
}

LM_INLINE lm_vf32 lm_vsqrt_f32(lm_vf32 x) {
#if !defined(__clang__) && LM_W == 16
    enum { lm_current_rounding = 4 };
    return __builtin_ia32_sqrtps512_mask(x, x, 0xffff, lm_current_rounding);
#elif !defined(__clang__) && LM_W == 8
    return __builtin_ia32_sqrtps256(x);
#elif !defined(__clang__) && defined(__SSE2__)
    return __builtin_ia32_sqrtps(x);
#else
#define LM_SQRT_LANE(lane) __builtin_sqrtf(x[lane])
    return (lm_vf32){LM_LANES(LM_SQRT_LANE)};
#endif
}

LM_INLINE lm_half_f64 lm_sqrt_half(lm_half_f64 x) {
#if !defined(__clang__) && LM_W == 16
    enum { lm_current_rounding = 4 };
    return __builtin_ia32_sqrtpd512_mask(x, x, 0xff, lm_current_rounding);
#elif !defined(__clang__) && LM_W == 8
    return __builtin_ia32_sqrtpd256(x);
#else
    for (int lane = 0; lane < LM_W / 2; lane++) x[lane] = __builtin_sqrt(x[lane]);
    return x;
#endif
}

/* Masked access to 32-bit words. A gather's index counts words. */
#if LM_W == 16

LM_INLINE lm_vi32 lm_load_words(const void *p, lm_vbool m) {
    return __builtin_ia32_loaddqusi512_mask((const int *)p, (lm_vi32){0}, lm_bits(m));
}

LM_INLINE void lm_store_words(void *p, lm_vi32 v, lm_vbool m) {
    __builtin_ia32_storedqusi512_mask((int *)p, v, lm_bits(m));
}

LM_INLINE lm_vi32 lm_gather_words(const void *p, lm_vi32 index, lm_vbool m) {
    return __builtin_ia32_gathersiv16si((lm_vi32){0}, p, index, lm_bits(m), 4);
}

#elif LM_W == 8

LM_INLINE lm_vi32 lm_load_words(const void *p, lm_vbool m) {
    _Bool all = lm_all(m);
    if (__builtin_constant_p(all) && all) return *(const lm_vmemory *)p;
    return __builtin_ia32_maskloadd256((const lm_vi32 *)p, m);
}

/* A masked store is slow on AMD, which pays for the branch. */
LM_INLINE void lm_store_words(void *p, lm_vi32 v, lm_vbool m) {
    if (lm_all(m)) *(lm_vmemory *)p = v;
    else __builtin_ia32_maskstored256((lm_vi32 *)p, m, v);
}

LM_INLINE lm_vi32 lm_gather_words(const void *p, lm_vi32 index, lm_vbool m) {
#ifdef __clang__
    return __builtin_ia32_gatherd_d256((lm_vi32){0}, (const int *)p, index, m, 4);
#else
    return __builtin_ia32_gathersiv8si((lm_vi32){0}, (const int *)p, index, m, 4);
#endif
}

#endif
