/* Checks, addresses and sums for vectors of work items. */

/* An address in each lane. Those of inactive lanes are garbage. */
typedef uint64_t lm_vaddress __attribute__((vector_size(8 * LM_W), aligned(4 * LM_W)));

#define LM_LANE_AT(Scalar, addresses, lane) (*(Scalar *)(uintptr_t)(addresses)[lane])

LM_INLINE lm_vi32 lm_linear(lm_i32 first, lm_i32 step) {
    return lm_vadd_i32(lm_splat_i32(first), lm_vmul_i32(lm_iota(), lm_splat_i32(step)));
}

LM_INLINE lm_vaddress lm_offsets(lm_vi32 index, int64_t stride) {
    return (lm_vaddress) __builtin_convertvector(index, lm_vi64) * (uint64_t)stride;
}

LM_INLINE void lm_vcheck(lm_context *cx, lm_vi32 index, lm_vi32 length, lm_vbool m, lm_place at) {
    unsigned outside = lm_bits(m & ~lm_vbelow(index, length));
    if (LM_UNLIKELY(outside)) {
        int lane = __builtin_ctz(outside);
        lm_fail_index(cx, index[lane], length[lane], at);
    }
}

LM_SHARED lm_vaddress lm_load_pointers(lm_vaddress at, lm_vbool m) {
    lm_vaddress pointers = {0};
    LM_FOR_ACTIVE(lane, m) pointers[lane] = (uintptr_t)LM_LANE_AT(char *, at, lane);
    return pointers;
}

LM_SHARED lm_vi32 lm_load_lengths(lm_vaddress at, lm_vbool m) {
    lm_vi32 lengths = {0};
    LM_FOR_ACTIVE(lane, m) lengths[lane] = (lm_i32)LM_LANE_AT(int64_t, at, lane);
    return lengths;
}

/* In an overlay that the lanes own, each has its own cell, `size` bytes long, even where their keys
 * are equal. */
LM_SHARED lm_vaddress lm_vlookup(lm_context *cx, char *overlay, _Bool is_own, lm_vaddress keys, size_t size, lm_vbool m) {
    lm_vaddress cells = {0};
    LM_FOR_ACTIVE(lane, m) cells[lane] = (uintptr_t)lm_lookup(cx, overlay, keys[lane], is_own ? LM_W : 1) + is_own * lane * size;
    return cells;
}

/* Likewise by number. One pass serves all the lanes whose keys are in one run. */
LM_SHARED lm_vaddress lm_list_cells(lm_context *cx, char *list, _Bool is_own, lm_vi32 keys, size_t size, lm_vbool m, lm_place at) {
    size_t stride = is_own ? size * LM_W : size;
    lm_vaddress starts = {0};
    while (lm_any(m)) {
        int run = lm_run_of(keys[__builtin_ctz(lm_bits(m))]);
        lm_i32 first = lm_first_key(run);
        lm_vbool inside = lm_vbelow(lm_vsub_i32(keys, lm_splat_i32(first)), lm_splat_i32(lm_add_i32(first, LM_FIRST_RUN)));
        uintptr_t start = (uintptr_t)lm_list_cell(cx, list, first, stride, at) - (size_t)first * stride;
        starts |= (lm_vaddress) __builtin_convertvector(inside, lm_vi64) & start;
        m &= ~inside;
    }
    return starts + lm_offsets(keys, (int64_t)stride) + lm_offsets(lm_iota(), is_own * (int64_t)size);
}

/* The addresses, with that of a zero in each inactive lane. */
LM_INLINE lm_vaddress lm_loadable(lm_vaddress at, lm_vbool m) {
    static const double zero;
    lm_vaddress active = (lm_vaddress) __builtin_convertvector(m, lm_vi64);
    return (at & active) | (~active & (uintptr_t)&zero);
}

#define LM_LOAD_LANE(lane) *(lm_cell *)(uintptr_t)at[lane]

/* `sign` turns a stored bool into a lane. */
#define LM_ACCESS_BY_ADDRESS(T, sign)                                         \
    LM_SHARED lm_v##T lm_load_at_##T(lm_vaddress at, lm_vbool m) {            \
        typedef const lm_##T lm_cell;                                         \
        at = lm_loadable(at, m);                                              \
        return sign(lm_v##T){LM_LANES(LM_LOAD_LANE)};                         \
    }                                                                         \
    LM_SHARED void lm_store_at_##T(lm_vaddress at, lm_v##T v, lm_vbool m) {   \
        LM_FOR_ACTIVE(lane, m) LM_LANE_AT(lm_##T, at, lane) = v[lane];        \
    }
LM_ACCESS_BY_ADDRESS(bool, -)
LM_ACCESS_BY_ADDRESS(i32, +)
LM_ACCESS_BY_ADDRESS(f32, +)
LM_ACCESS_BY_ADDRESS(f64, +)

/* What several threads may add to is `shared`. Each of them then sums in pages of its own, which
 * are added to the real cells at the end of the launch. */
enum { LM_SUM_SPAN = 2048 };

#define LM_DEFERS (shared && cx->has_peers)

/* Sums are of type `Sum`, which for ints is unsigned so that it wraps. */
#define LM_SUMS(T, Sum, Sums)                                                                                     \
    LM_INLINE lm_v##T lm_plus_##T(lm_v##T a, lm_v##T b) { return (lm_v##T)((Sums)a + (Sums)b); }                  \
    LM_INLINE lm_v##T lm_active_##T(lm_v##T v, lm_vbool m) { return lm_select_##T(m, v, (lm_v##T){0}); }          \
    LM_INLINE Sum *lm_sum_cell_##T(lm_context *cx, _Bool defers, uintptr_t address) {                             \
        if (!defers) return (Sum *)address;                                                                       \
        return (Sum *)lm_private_cell(cx, &cx->sums[LM_SUMS_##T], address, LM_SUM_SPAN, 1);                       \
    }                                                                                                             \
    LM_INLINE void lm_add_to_one_##T(lm_context *cx, _Bool shared, char *p, lm_v##T v) {                          \
        *lm_sum_cell_##T(cx, LM_DEFERS, (uintptr_t)p) += (Sum)lm_sum_##T(v);                                      \
    }                                                                                                             \
    /* If no item added to it, the cell may not exist. */                                                         \
    LM_INLINE void lm_finish_sum_##T(lm_context *cx, _Bool shared, char *p, lm_v##T v) {                          \
        if (lm_any(lm_vne_##T(v, (lm_v##T){0}))) lm_add_to_one_##T(cx, shared, p, v);                             \
    }                                                                                                             \
    LM_SHARED void lm_add_at_##T(lm_context *cx, _Bool shared, lm_vaddress at, lm_v##T v, lm_vbool m) {           \
        LM_FOR_ACTIVE(lane, m) *lm_sum_cell_##T(cx, LM_DEFERS, at[lane]) += (Sum)v[lane];                         \
    }                                                                                                             \
    LM_SHARED void lm_add_gathered_##T(lm_context *cx, _Bool shared, char *p, lm_vi32 index,                      \
                                       ptrdiff_t stride, lm_v##T v, lm_vbool m) {                                 \
        if (!LM_DEFERS) LM_FOR_ACTIVE(lane, m) LM_AT(Sum, index[lane], stride) += (Sum)v[lane];                   \
        else LM_FOR_ACTIVE(lane, m) *lm_sum_cell_##T(cx, 1, (uintptr_t)p + index[lane] * stride) += (Sum)v[lane]; \
    }                                                                                                             \
    LM_INLINE void lm_add_strided_##T(lm_context *cx, _Bool shared, char *p, ptrdiff_t step,                      \
                                      lm_v##T v, lm_vbool m) {                                                    \
        uintptr_t first = (uintptr_t)p, last = first + (uintptr_t)step * (LM_W - 1);                              \
        _Bool leaves_page = first / LM_SUM_SPAN != last / LM_SUM_SPAN || first < LM_SUM_SPAN;                     \
        if (LM_DEFERS && LM_UNLIKELY(leaves_page)) {                                                              \
            lm_add_gathered_##T(cx, shared, p, lm_iota(), step, v, m);                                            \
        } else {                                                                                                  \
            Sum *cells = lm_sum_cell_##T(cx, LM_DEFERS, first);                                                   \
            lm_store_strided_##T(cells, step, lm_plus_##T(lm_load_strided_##T(cells, step, m), v), m);            \
        }                                                                                                         \
    }                                                                                                             \
    /* A zero may stand for an address outside the array, so it is not added. */                                  \
    LM_SHARED void lm_merge_##T(const lm_pages *sums, unsigned worker, unsigned workers) {                        \
        for (size_t n = 0; n < sums->count; n++) {                                                                \
            lm_page_entry entry = *lm_nth_entry(sums, n);                                                         \
            if (entry.key % workers != worker) continue;                                                          \
            for (size_t at = 0; at < LM_SUM_SPAN; at += sizeof(lm_v##T)) {                                        \
                lm_v##T v = *(lm_v##T *)(entry.page + at);                                                        \
                lm_vbool m = lm_vne_##T(v, (lm_v##T){0});                                                         \
                char *cells = (char *)(entry.key * LM_SUM_SPAN + at);                                             \
                if (lm_any(m)) lm_store_##T(cells, lm_plus_##T(lm_load_##T(cells, m), v), m);                     \
            }                                                                                                     \
        }                                                                                                         \
    }
LM_SUMS(i32, uint32_t, lm_vu32)
LM_SUMS(f32, float, lm_vf32)
LM_SUMS(f64, double, lm_vf64)
