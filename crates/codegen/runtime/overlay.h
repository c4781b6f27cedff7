/* Overlays. One that is keyed by numbers is a list, whose cells lie in runs that double in length
 * and never move. */

/* Small, because a kernel's overlay starts empty for each work item. */
enum { LM_OVERLAY_SPAN = 128 };

LM_SHARED char *lm_new_overlay(lm_context *cx) {
    lm_slot *slot = lm_take_slot(cx);
    if (!slot->overlay) slot->overlay = lm_require(cx, calloc(1, sizeof(lm_overlay)));
    lm_overlay *overlay = slot->overlay;
    overlay->owner = cx;
    memset(overlay->runs, 0, sizeof overlay->runs);
    lm_clear_pages(cx, &overlay->pages);
    return (char *)overlay;
}

LM_INLINE char *lm_lookup(lm_context *cx, char *overlay, uintptr_t cell, size_t scale) {
    return lm_private_cell(cx, &((lm_overlay *)overlay)->pages, cell, LM_OVERLAY_SPAN, scale);
}

/* The caller holds the lock, so this reports no error. */
LM_INLINE char *lm_zero_run(lm_overlay *list, int run, size_t size) {
    lm_block *block = &list->blocks[run];
    if (size <= block->size) return memset(block->data, 0, size);
    char *raw = size <= PTRDIFF_MAX ? calloc(size + LM_ALIGNMENT, 1) : NULL;
    if (!raw) return NULL;
    free(block->raw);
    list->owner->held += size - block->size;
    *block = (lm_block){raw, raw + -(uintptr_t)raw % LM_ALIGNMENT, size};
    return block->data;
}

/* The threads of a launch may share a list, and need a run at the same time. */
LM_RARE char *lm_start_run(lm_context *cx, lm_overlay *list, int run, size_t cell_size, lm_place at) {
    size_t size = lm_rows_size(cell_size * LM_FIRST_RUN, 1u << run);
    char *cells;
    LM_LOCKED(list->lock, if (!(cells = list->runs[run]))
                              __atomic_store_n(&list->runs[run], cells = lm_zero_run(list, run, size), __ATOMIC_RELEASE));
    if (!cells) lm_fail(cx, LM_OUT_OF_MEMORY, at);
    return cells;
}

LM_INLINE int lm_run_of(lm_i32 key) {
    return __builtin_clz(LM_FIRST_RUN) - __builtin_clz((uint32_t)key + LM_FIRST_RUN);
}

LM_INLINE lm_i32 lm_first_key(int run) { return (lm_i32)(((uint32_t)LM_FIRST_RUN << run) - LM_FIRST_RUN); }

LM_INLINE char *lm_list_cell(lm_context *cx, char *overlay, lm_i32 key, size_t cell_size, lm_place at) {
    lm_overlay *list = (lm_overlay *)overlay;
    int run = lm_run_of(key);
    char *cells = __atomic_load_n(&list->runs[run], __ATOMIC_RELAXED);
    if (LM_UNLIKELY(!cells)) cells = lm_start_run(cx, list, run, cell_size, at);
    return cells + (size_t)(key - lm_first_key(run)) * cell_size;
}
