/* Loads and stores under a mask. None touches the address of an inactive lane, which loads as 0.
 * Steps and strides are in bytes, and constant at each call. */

#define LM_AT(Scalar, index, stride) (*(Scalar *)((char *)p + (index) * (stride)))

/* The active lanes one at a time, in order. `sign` turns a stored bool into a lane. */
#define LM_LANEWISE_ACCESS(T, Scalar, sign)                                                      \
    static __attribute__((noinline, pure, unused))                                               \
    lm_v##T lm_gather_lanes_##T(const void *p, lm_vi32 index, ptrdiff_t stride, lm_vbool m) {    \
        union { __typeof__(sign(Scalar) 0) lanes[LM_W]; lm_v##T whole; } v = {{0}};              \
        LM_FOR_ACTIVE(lane, m) v.lanes[lane] = sign LM_AT(Scalar, index[lane], stride);          \
        return v.whole;                                                                          \
    }                                                                                            \
    LM_INLINE                                                                                    \
    void lm_scatter_lanes_##T(void *p, lm_vi32 index, ptrdiff_t stride, lm_v##T v, lm_vbool m) { \
        LM_FOR_ACTIVE(lane, m) LM_AT(Scalar, index[lane], stride) = v[lane];                     \
    }
LM_LANEWISE_ACCESS(i32, int32_t, +)
LM_LANEWISE_ACCESS(f64, double, +)
LM_LANEWISE_ACCESS(bool, _Bool, -)

/* Loaded as floats, because GCC assembles a vector of strided ints on the stack. */
#define LM_INDEXED_WORD(lane) LM_AT(float, index[lane], stride)
#define LM_STRIDED_WORD(lane) LM_AT(float, lane, step)
#define LM_WORDS(F) (lm_vi32)(lm_vf32){LM_LANES(F)}
#define LM_SET_INDEXED_WORD(lane) LM_AT(int32_t, index[lane], stride) = v[lane]
#define LM_SET_STRIDED_WORD(lane) LM_AT(int32_t, lane, step) = v[lane]

#if LM_W == 4

LM_INLINE lm_vi32 lm_gather_i32(const void *p, lm_vi32 index, ptrdiff_t stride, lm_vbool m) {
    return lm_all(m) ? LM_WORDS(LM_INDEXED_WORD) : lm_gather_lanes_i32(p, index, stride, m);
}

LM_INLINE lm_vi32 lm_load_words(const void *p, lm_vbool m) {
    if (lm_all(m)) return *(const lm_vmemory *)p;
    return lm_gather_lanes_i32(p, lm_iota(), 4, m);
}

LM_INLINE void lm_store_words(void *p, lm_vi32 v, lm_vbool m) {
    if (lm_all(m)) *(lm_vmemory *)p = v;
    else lm_scatter_lanes_i32(p, lm_iota(), 4, v, m);
}

#else

LM_INLINE lm_vi32 lm_gather_i32(const void *p, lm_vi32 index, ptrdiff_t stride, lm_vbool m) {
    if (stride == 4) return lm_gather_words(p, index, m);
    /* The instruction takes a 32-bit count of words, which the product must fit. */
    if (stride <= 0 || stride > INT32_MAX || stride % 4
        || LM_UNLIKELY(lm_any(m & lm_vbelow(lm_splat_i32(INT32_MAX / (stride / 4)), index))))
        return lm_gather_lanes_i32(p, index, stride, m);
    return lm_gather_words(p, lm_vmul_i32(index, lm_splat_i32((int32_t)(stride / 4))), m);
}

#endif

LM_INLINE void lm_scatter_i32(void *p, lm_vi32 index, ptrdiff_t stride, lm_vi32 v, lm_vbool m) {
    if (lm_all(m)) LM_LANES(LM_SET_INDEXED_WORD);
    else lm_scatter_lanes_i32(p, index, stride, v, m);
}

/* Scalar loads, unlike wide ones, need not wait for recent stores to a struct's other fields. */
LM_INLINE lm_vi32 lm_load_strided_i32(const void *p, ptrdiff_t step, lm_vbool m) {
    if (step == 4) return lm_load_words(p, m);
    return lm_all(m) ? LM_WORDS(LM_STRIDED_WORD) : lm_gather_i32(p, lm_iota(), step, m);
}

LM_INLINE void lm_store_strided_i32(void *p, ptrdiff_t step, lm_vi32 v, lm_vbool m) {
    if (step == 4) lm_store_words(p, v, m);
    else if (lm_all(m)) LM_LANES(LM_SET_STRIDED_WORD);
    else lm_scatter_lanes_i32(p, lm_iota(), step, v, m);
}

/* Floats move as ints. */
LM_INLINE lm_vf32 lm_gather_f32(const void *p, lm_vi32 index, ptrdiff_t stride, lm_vbool m) {
    return (lm_vf32)lm_gather_i32(p, index, stride, m);
}

LM_INLINE void lm_scatter_f32(void *p, lm_vi32 index, ptrdiff_t stride, lm_vf32 v, lm_vbool m) {
    lm_scatter_i32(p, index, stride, (lm_vi32)v, m);
}

LM_INLINE lm_vf32 lm_load_strided_f32(const void *p, ptrdiff_t step, lm_vbool m) {
    return (lm_vf32)lm_load_strided_i32(p, step, m);
}

LM_INLINE void lm_store_strided_f32(void *p, ptrdiff_t step, lm_vf32 v, lm_vbool m) {
    lm_store_strided_i32(p, step, (lm_vi32)v, m);
}

#define LM_INDEXED_CELL(lane) LM_AT(lm_cell, index[lane], stride)
#define LM_SET_INDEXED_CELL(lane) LM_AT(lm_cell, index[lane], stride) = v[lane]

/* Doubles and bools go lane by lane, unless they are contiguous and all active. */
#define LM_OTHER_ACCESS(T, Scalar, Stored, sign)                                                     \
    typedef Stored lm_vmemory_##T                                                                    \
        __attribute__((vector_size(sizeof(Scalar) * LM_W), aligned(1), may_alias));                  \
    static __attribute__((noinline, pure, unused))                                                   \
    lm_v##T lm_gather_##T(const void *p, lm_vi32 index, ptrdiff_t stride, lm_vbool m) {              \
        typedef Scalar lm_cell;                                                                      \
        if (lm_all(m)) return sign(lm_v##T){LM_LANES(LM_INDEXED_CELL)};                              \
        return lm_gather_lanes_##T(p, index, stride, m);                                             \
    }                                                                                                \
    LM_SHARED void lm_scatter_##T(void *p, lm_vi32 index, ptrdiff_t stride, lm_v##T v, lm_vbool m) { \
        typedef Scalar lm_cell;                                                                      \
        if (lm_all(m)) LM_LANES(LM_SET_INDEXED_CELL);                                                \
        else lm_scatter_lanes_##T(p, index, stride, v, m);                                           \
    }                                                                                                \
    LM_INLINE lm_v##T lm_load_strided_##T(const void *p, ptrdiff_t step, lm_vbool m) {               \
        if (step != sizeof(Scalar) || !lm_all(m)) return lm_gather_##T(p, lm_iota(), step, m);       \
        return sign __builtin_convertvector(*(const lm_vmemory_##T *)p, lm_v##T);                    \
    }                                                                                                \
    LM_INLINE void lm_store_strided_##T(void *p, ptrdiff_t step, lm_v##T v, lm_vbool m) {            \
        if (step != sizeof(Scalar) || !lm_all(m)) lm_scatter_##T(p, lm_iota(), step, v, m);          \
        else *(lm_vmemory_##T *)p = __builtin_convertvector(sign v, lm_vmemory_##T);                 \
    }
LM_OTHER_ACCESS(f64, double, double, +)
LM_OTHER_ACCESS(bool, _Bool, int8_t, -)

#define LM_CONTIGUOUS_ACCESS(T, Scalar)                           \
    LM_INLINE lm_v##T lm_load_##T(const void *p, lm_vbool m) {    \
        return lm_load_strided_##T(p, sizeof(Scalar), m);         \
    }                                                             \
    LM_INLINE void lm_store_##T(void *p, lm_v##T v, lm_vbool m) { \
        lm_store_strided_##T(p, sizeof(Scalar), v, m);            \
    }
LM_CONTIGUOUS_ACCESS(f32, float)
LM_CONTIGUOUS_ACCESS(f64, double)
LM_CONTIGUOUS_ACCESS(i32, int32_t)
LM_CONTIGUOUS_ACCESS(bool, _Bool)
