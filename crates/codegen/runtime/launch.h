/* Runs a kernel's work items on all cores. Which thread gets which items depends only on their
 * numbers, and sums are merged in the order of the threads, so results repeat bit for bit. */

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_max_threads() 1
#define omp_get_num_threads() 1
#define omp_get_thread_num() 0
#endif

/* A forked child would wait for GCC's idle threads, which it does not inherit. Ending them first
 * lets both processes start new ones. */
#if defined(_OPENMP) && __GNUC__ >= 9 && !defined(__clang__) && !defined(_WIN32)
#include <pthread.h>
static void lm_end_threads(void) { omp_pause_resource_all(omp_pause_soft); }
__attribute__((constructor)) static void lm_watch_forks(void) { pthread_atfork(lm_end_threads, NULL, NULL); }
#endif

/* One thread's items: `chunk` of them at `first`, and again after every `stride`, below `total`. */
typedef struct {
    int64_t first, chunk, stride, total;
} lm_share;

#define LM_FOR_ITEMS(item, share, step)                                                          \
    for (int64_t lm_chunk = share.first; lm_chunk < share.total; lm_chunk += share.stride)       \
        for (int64_t item = lm_chunk; item < lm_chunk + share.chunk && item < share.total; item += step)

LM_INLINE lm_share lm_all_items(int64_t total) { return (lm_share){0, total, total, total}; }

/* The lanes of the vector at `item` that are work items. */
LM_INLINE lm_vbool lm_items_from(int64_t item, lm_share share) {
    return lm_iota() < (lm_i32)(share.total - item);
}

typedef void lm_task(lm_context *cx, const void *captured, lm_share share);
typedef void lm_merge(const lm_pages *sums, unsigned worker, unsigned workers);

typedef struct {
    lm_task *task;
    int step;                       /* How many items it runs at once. */
    lm_merge *merges[LM_SUM_TYPES]; /* For the types whose sums it defers. */
} lm_kernel;

/* Addresses that a kernel adds to in place: `width` bytes at each `stride` from `start`, up to `end`.
 * Spans of one group are known not to share a cell. */
typedef struct {
    uintptr_t start, end, stride, width;
    int group;
} lm_span;

/* As two fields of an array of structs do. */
LM_INLINE _Bool lm_spans_alternate(const lm_span *a, const lm_span *b) {
    if (a->stride != b->stride || !a->stride || a->start > b->start) return 0;
    uintptr_t distance = (b->start - a->start) % a->stride;
    return a->width <= distance && distance + b->width <= a->stride;
}

LM_SHARED _Bool lm_spans_overlap(const lm_span *spans, int count) {
    for (const lm_span *a = spans; a < spans + count; a++)
        for (const lm_span *b = spans; b < a; b++)
            if (a->group != b->group && a->start < b->end && b->start < a->end)
                if (!lm_spans_alternate(a, b) && !lm_spans_alternate(b, a)) return 1;
    return 0;
}

enum {
    LM_MOST_WORKERS = 1024,
    LM_LEAST_COST_PER_WORKER = 12500 * LM_W, /* Some microseconds: less does not repay waking a thread. */
    LM_CHUNKS_PER_WORKER = 16,               /* Dealt in turn, which evens out uneven items. */
};

LM_SHARED void lm_run_share(lm_context *cx, const lm_kernel *kernel, const void *captured, lm_share share) {
    cx->has_peers = 1;
    if (setjmp(cx->escape)) {
        cx->failed = 1;
        return;
    }
    for (int k = 0; k < LM_SUM_TYPES; k++)
        if (kernel->merges[k]) lm_clear_pages(cx, &cx->sums[k]);
    kernel->task(cx, captured, share);
}

/* `cost` is roughly the operations of one item. */
LM_INLINE int lm_wanted_workers(const lm_context *cx, const lm_kernel *kernel, int64_t total, double cost) {
    double repaid = (double)total * cost / LM_LEAST_COST_PER_WORKER;
    if (total <= kernel->step || repaid < 2) return 1;
    int allowed = lm_min_i32(cx->threads > 0 ? cx->threads : omp_get_max_threads(), LM_MOST_WORKERS);
    return lm_min_i32(repaid < allowed ? (int)repaid : allowed, (lm_i32)((total + kernel->step - 1) / kernel->step));
}

LM_SHARED void lm_launch(lm_context *cx, const lm_kernel *kernel, const void *captured, int64_t total, int wanted) {
    if (wanted == 1) {
        kernel->task(cx, captured, lm_all_items(total));
        return;
    }

    int64_t steps = (total + kernel->step - 1) / kernel->step;
    lm_context *contexts[LM_MOST_WORKERS];
    int acquired = 0;
    while (acquired < wanted && (contexts[acquired] = lm_acquire())) contexts[acquired++]->allocating = cx->allocating;
    if (acquired == wanted) {
#ifdef _OPENMP
#pragma omp parallel num_threads(acquired)
#endif
        {
            int worker = omp_get_thread_num(), workers = omp_get_num_threads();
            int64_t chunks = (int64_t)workers * LM_CHUNKS_PER_WORKER;
            int64_t chunk = (steps + chunks - 1) / chunks * kernel->step;
            lm_run_share(contexts[worker], kernel, captured, (lm_share){worker * chunk, chunk, workers * chunk, total});
#ifdef _OPENMP
#pragma omp barrier
#endif
            for (int other = 0; other < workers && !contexts[other]->failed; other++)
                for (int k = 0; k < LM_SUM_TYPES; k++)
                    if (kernel->merges[k]) kernel->merges[k](&contexts[other]->sums[k], (unsigned)worker, (unsigned)workers);
        }
    }
    _Bool failed = acquired < wanted;
    if (failed) strcpy(cx->message, LM_OUT_OF_MEMORY);
    /* In reverse, so that the next launch gives each thread the memory that is in its cache. */
    while (acquired--) {
        if (contexts[acquired]->failed) strcpy(cx->message, contexts[acquired]->message);
        failed |= contexts[acquired]->failed;
        lm_release(contexts[acquired]);
    }
    if (failed) longjmp(cx->escape, 1);
}
