/* Private memory that is looked up by the address of the cell that it stands for. It serves where
 * a copy is wanted but no length is known, and it grows with the cells that are touched. */

LM_INLINE lm_page_entry *lm_home_entry(const lm_pages *pages, uintptr_t key) {
    return &pages->table[key * UINT64_C(0x9e3779b97f4a7c15) >> pages->shift];
}

/* The entry that has the key, or the free one where it belongs. */
LM_INLINE lm_page_entry *lm_find_entry(const lm_pages *pages, uintptr_t key) {
    size_t position = (size_t)(lm_home_entry(pages, key) - pages->table);
    while (pages->table[position].key && pages->table[position].key != key) position = (position + 1) & pages->mask;
    return &pages->table[position];
}

/* The entries in the order of their making. */
LM_INLINE lm_page_entry *lm_nth_entry(const lm_pages *pages, size_t n) {
    return &pages->table[((size_t *)pages->filled.data)[n]];
}

LM_RARE void lm_grow_table(lm_context *cx, lm_pages *pages) {
    size_t capacity = pages->table ? 2 * (pages->mask + 1) : 64;
    lm_resize(cx, &pages->filled, capacity * sizeof(size_t), pages->count * sizeof(size_t));
    lm_block old = pages->entries, entries = {0};
    lm_resize(cx, &entries, capacity * sizeof(lm_page_entry), 0);
    pages->entries = entries;
    pages->table = (lm_page_entry *)entries.data;
    pages->mask = capacity - 1;
    pages->shift = 64 - __builtin_ctzll(capacity);
    size_t *filled = (size_t *)pages->filled.data;
    for (size_t n = 0; n < pages->count; n++) {
        lm_page_entry moved = ((lm_page_entry *)old.data)[filled[n]];
        lm_page_entry *entry = lm_find_entry(pages, moved.key);
        *entry = moved;
        filled[n] = (size_t)(entry - pages->table);
    }
    free(old.raw);
    cx->held -= old.size;
}

LM_SHARED void lm_clear_pages(lm_context *cx, lm_pages *pages) {
    if (!pages->table) lm_grow_table(cx, pages);
    for (size_t n = 0; n < pages->count; n++) lm_nth_entry(pages, n)->key = 0;
    pages->count = pages->chunk = pages->chunk_used = 0;
}

LM_SHARED char *lm_find_or_add_page(lm_context *cx, lm_pages *pages, uintptr_t key, size_t size) {
    lm_page_entry *entry = lm_find_entry(pages, key);
    if (entry->key) return entry->page;
    if (4 * pages->count > pages->mask) {
        lm_grow_table(cx, pages);
        entry = lm_find_entry(pages, key);
    }
    if (pages->chunk_used && pages->chunk_used + size > pages->chunks[pages->chunk].size) {
        pages->chunk++;
        pages->chunk_used = 0;
    }
    lm_block *chunk = &pages->chunks[pages->chunk];
    if (!chunk->size) lm_resize(cx, chunk, (size_t)16384 << pages->chunk, 0);
    *entry = (lm_page_entry){key, memset(chunk->data + pages->chunk_used, 0, size)};
    pages->chunk_used += size;
    ((size_t *)pages->filled.data)[pages->count++] = (size_t)(entry - pages->table);
    return entry->page;
}

/* A page stands for `span` bytes of addresses, a power of two, and has `scale` bytes for each. */
LM_INLINE char *lm_private_cell(lm_context *cx, lm_pages *pages, uintptr_t address, size_t span, size_t scale) {
    uintptr_t key = address / span;
    lm_page_entry *entry = lm_home_entry(pages, key);
    char *page = LM_UNLIKELY(entry->key != key) ? lm_find_or_add_page(cx, pages, key, span * scale) : entry->page;
    return page + address % span * scale;
}
