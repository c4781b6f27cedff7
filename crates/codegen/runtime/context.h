/* What one thread needs during a call: a way out after an error, and memory that it reuses.
 * All memory belongs to the context, so leaving by longjmp loses none. */

typedef struct {
    char *raw, *data; /* `data` is `raw`, aligned. */
    size_t size;
} lm_block;

typedef struct {
    uintptr_t key; /* An address without its low bits; 0 when the entry is free. */
    char *page;
} lm_page_entry;

enum { LM_MOST_CHUNKS = 48 };

/* Zeroed private pages that stand for ranges of addresses. See pages.h. */
typedef struct {
    lm_page_entry *table;
    size_t mask, count;
    int shift; /* Leaves as many high bits of a hash as index the table. */
    lm_block entries, filled;       /* The table, and the positions in it that are in use. */
    lm_block chunks[LM_MOST_CHUNKS]; /* Pages are cut from these, and never move. */
    size_t chunk, chunk_used;
} lm_pages;

enum { LM_FIRST_RUN = 64, LM_MOST_RUNS = 26 };

/* Zeroed cells that are looked up by an address, in `pages`, or by a number. See overlay.h. */
typedef struct {
    char *runs[LM_MOST_RUNS]; /* NULL until they are first used. */
    lm_block blocks[LM_MOST_RUNS];
    lm_pages pages;
    struct lm_context *owner;
    atomic_flag lock;
} lm_overlay;

/* Text under construction. See text.h. */
typedef struct {
    lm_block block;
    size_t length;
} lm_line;

/* The memory of one local. Locals come and go as on a stack. */
typedef struct lm_slot {
    struct lm_slot *next;
    lm_block block;
    lm_overlay *overlay;
} lm_slot;

typedef struct {
    int file, line, column;
} lm_place;

#define LM_PLACE(file, line, column) ((lm_place){file, line, column})

enum { LM_SUMS_i32, LM_SUMS_f32, LM_SUMS_f64, LM_SUM_TYPES, LM_MESSAGE_SIZE = 4096, LM_MOST_LANES = 16 };

typedef struct lm_context {
    jmp_buf escape;
    struct lm_context *next_idle;
    lm_slot *slots, **free_slot;
    lm_pages sums[LM_SUM_TYPES];
    lm_line lines[LM_MOST_LANES + 1]; /* What each lane is printing, and last an error's message. */
    size_t held;
    lm_place allocating; /* The last local or tape that asked for memory. */
    int32_t threads;
    _Bool failed, has_printed, has_peers; /* Peers are the other threads of a launch. */
    char message[LM_MESSAGE_SIZE];
} lm_context;

static const char *lm_file_name(int file);
static FILE *lm_output(void);

#define LM_FAILURE LM_RARE __attribute__((noreturn)) void
#define LM_OUT_OF_MEMORY "out of memory"

LM_FAILURE lm_fail(lm_context *cx, const char *what, lm_place at) {
    snprintf(cx->message, sizeof cx->message, "%.1024s:%d:%d: %.3000s", lm_file_name(at.file), at.line, at.column, what);
    longjmp(cx->escape, 1);
}

LM_FAILURE lm_fail_index(lm_context *cx, lm_i32 index, lm_i32 length, lm_place at) {
    char what[80];
    snprintf(what, sizeof what, "index %d is out of range for length %d", (int)index, (int)length);
    lm_fail(cx, what, at);
}

LM_INLINE void lm_check(lm_context *cx, lm_i32 index, lm_i32 length, lm_place at) {
    if (LM_UNLIKELY((uint32_t)index >= (uint32_t)length)) lm_fail_index(cx, index, length, at);
}

/* For an error that is the host's, and has no place in the program. */
LM_FAILURE lm_refuse(lm_context *cx, const char *what) {
    snprintf(cx->message, sizeof cx->message, "%.3000s", what);
    longjmp(cx->escape, 1);
}

LM_INLINE void lm_check_extent(lm_context *cx, const char *field, lm_i32 found, const char *size, lm_i32 expected) {
    if (found == expected) return;
    char what[600];
    snprintf(what, sizeof what, "`%.256s` has the extent %d, but `%.256s` is %d", field, (int)found, size, (int)expected);
    lm_refuse(cx, what);
}

LM_INLINE void *lm_require(lm_context *cx, void *allocated) {
    if (!allocated && !cx->allocating.line) lm_refuse(cx, LM_OUT_OF_MEMORY);
    if (!allocated) lm_fail(cx, LM_OUT_OF_MEMORY, cx->allocating);
    return allocated;
}

enum { LM_ALIGNMENT = 64 };

/* Makes the block `size` bytes long. It keeps its first `kept` bytes, or else is all zero. */
LM_RARE void lm_resize(lm_context *cx, lm_block *block, size_t size, size_t kept) {
    if (size > PTRDIFF_MAX) lm_require(cx, NULL);
    size_t old_padding = (uintptr_t)block->data - (uintptr_t)block->raw;
    if (!kept) {
        free(block->raw);
        cx->held -= block->size;
        *block = (lm_block){0};
    }
    char *raw = lm_require(cx, kept ? realloc(block->raw, size + LM_ALIGNMENT) : calloc(size + LM_ALIGNMENT, 1));
    size_t padding = -(uintptr_t)raw % LM_ALIGNMENT;
    if (padding != old_padding) memmove(raw + padding, raw + old_padding, kept);
    cx->held += size - block->size;
    *block = (lm_block){raw, raw + padding, size};
}

/* Setting `free_slot` back to what it was gives the slot back. */
LM_INLINE lm_slot *lm_take_slot(lm_context *cx) {
    if (LM_UNLIKELY(!*cx->free_slot)) *cx->free_slot = lm_require(cx, calloc(1, sizeof(lm_slot)));
    lm_slot *slot = *cx->free_slot;
    cx->free_slot = &slot->next;
    return slot;
}

LM_SHARED char *lm_new_array(lm_context *cx, size_t size) {
    lm_block *block = &lm_take_slot(cx)->block;
    if (block->size < size || !block->data) lm_resize(cx, block, size, 0);
    else memset(block->data, 0, size);
    return block->data;
}

typedef struct {
    char *top, *end;
    lm_block *block;
} lm_tape;

LM_INLINE lm_tape lm_new_tape(lm_context *cx) {
    lm_block *block = &lm_take_slot(cx)->block;
    return (lm_tape){block->data, (char *)((uintptr_t)block->data + block->size), block};
}

/* Gives the new top. It takes no tape, so that the tape can stay in registers. */
LM_RARE char *lm_grow_tape(lm_context *cx, lm_block *block, char *top, size_t wanted, lm_place at) {
    cx->allocating = at;
    size_t used = (uintptr_t)top - (uintptr_t)block->data;
    lm_resize(cx, block, used + used / 2 + wanted + 4096, used);
    return block->data + used;
}

LM_INLINE char *lm_push(lm_context *cx, lm_tape *tape, size_t size, lm_place at) {
    if (LM_UNLIKELY((uintptr_t)tape->end - (uintptr_t)tape->top < size)) {
        tape->top = lm_grow_tape(cx, tape->block, tape->top, size, at);
        tape->end = tape->block->data + tape->block->size;
    }
    return (tape->top += size) - size;
}

LM_INLINE char *lm_pop(lm_tape *tape, size_t size) { return tape->top -= size; }

/* A value on a tape, where it need not be aligned. */
#define LM_STORED(T, address) (((struct __attribute__((packed, may_alias)) { T value; } *)(address))->value)

static void lm_free_pages(lm_pages *pages) {
    free(pages->entries.raw);
    free(pages->filled.raw);
    for (int k = 0; k < LM_MOST_CHUNKS; k++) free(pages->chunks[k].raw);
}

static void lm_free_context(lm_context *cx) {
    for (lm_slot *slot = cx->slots, *next; slot; slot = next) {
        next = slot->next;
        if (slot->overlay) {
            lm_free_pages(&slot->overlay->pages);
            for (int k = 0; k < LM_MOST_RUNS; k++) free(slot->overlay->blocks[k].raw);
        }
        free(slot->overlay);
        free(slot->block.raw);
        free(slot);
    }
    for (int k = 0; k < LM_SUM_TYPES; k++) lm_free_pages(&cx->sums[k]);
    for (int k = 0; k <= LM_MOST_LANES; k++) free(cx->lines[k].block.raw);
    free(cx);
}

/* Contexts wait here between calls, since fresh pages cost more than most sweeps over them. */
static lm_context *lm_idle;
static atomic_flag lm_idle_lock = ATOMIC_FLAG_INIT;
#define LM_MOST_HELD_WHILE_IDLE ((size_t)256 << 20)
#define LM_LOCKED(lock, statement)                                          \
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)); \
    statement;                                                              \
    atomic_flag_clear_explicit(&lock, memory_order_release)

/* NULL if memory has run out. */
LM_SHARED lm_context *lm_acquire(void) {
    lm_context *cx;
    LM_LOCKED(lm_idle_lock, if ((cx = lm_idle)) lm_idle = cx->next_idle);
    if (!cx && !(cx = calloc(1, sizeof *cx))) return NULL;
    cx->free_slot = &cx->slots;
    cx->failed = cx->has_printed = cx->has_peers = 0;
    return cx;
}

/* One call, so that no other thread's text comes between. */
LM_SHARED void lm_write_line(lm_line *line) {
    if (line->length) fwrite(line->block.data, 1, line->length, lm_output());
    line->length = 0;
}

LM_SHARED void lm_release(lm_context *cx) {
    if (cx->has_printed) {
        for (int lane = 0; lane < LM_MOST_LANES; lane++) lm_write_line(&cx->lines[lane]);
        fflush(lm_output());
    }
    if (cx->failed || cx->held > LM_MOST_HELD_WHILE_IDLE) {
        lm_free_context(cx);
    } else {
        LM_LOCKED(lm_idle_lock, (cx->next_idle = lm_idle, lm_idle = cx));
    }
}

__attribute__((destructor)) static void lm_free_idle(void) {
    lm_context *first;
    LM_LOCKED(lm_idle_lock, (first = lm_idle, lm_idle = NULL));
    for (lm_context *cx = first, *next; cx; cx = next) {
        next = cx->next_idle;
        lm_free_context(cx);
    }
}

/* Empty when this thread's last call succeeded. Static libraries in one program share it. */
__attribute__((weak, visibility("hidden"))) _Thread_local char lm_error[LM_MESSAGE_SIZE];

LM_INLINE const char *lm_last_error(void) { return lm_error[0] ? lm_error : NULL; }

typedef void lm_function(lm_context *cx, void **args, void *result, lm_i32 work);

LM_SHARED void lm_call(lm_function *function, void **args, void *result, lm_i32 work, lm_i32 threads) {
    lm_context *volatile cx = lm_acquire();
    if (!cx) {
        strcpy(lm_error, LM_OUT_OF_MEMORY);
        return;
    }
    cx->threads = threads;
    if (setjmp(cx->escape)) {
        cx->failed = 1;
        strcpy(lm_error, cx->message);
    } else {
        /* Inlined here, the function would have to keep its variables in memory for setjmp. */
        (*(lm_function *volatile *)&function)(cx, args, result, work);
    }
    lm_release(cx);
}
