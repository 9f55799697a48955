/* memory.c: a segregated-fit allocator inside the budget's pages.
 *
 * A page is a row of blocks, each with a header that gives its own size and its neighbour's, and ends with an empty
 * header that is never free. No two free blocks touch. Free blocks are listed by size, eight lists to a doubling, so
 * allocating and freeing take constant time. A page that empties becomes a spare.
 *
 * A few long-lived blocks can keep every page, and the gaps between them are of no use to an outsize row. Most such
 * blocks are small, so small blocks have pages of their own. Where the system can take memory back in place, the gaps
 * that remain are hollowed when a row needs the room: set aside as if in use, and no longer held. */
/* Optimise: rows */
#include "base/memory.h"

#include <stdlib.h>

enum { GRAIN = 16, BIN_COUNT = 128, SYSTEM_PAGE = 4096, IS_FREE = 1, IS_DIRECT = 2, IN_SMALL_PAGE = 4 };
enum { LARGEST_SMALL_BLOCK = 4608 };

#define SMALLEST_PAGE (256 * DT_KIB)
#define NARROW_PAGE (32 * DT_KIB)
#define LARGEST_PAGE (2 * DT_MIB)
#define SPARE_BYTES_KEPT (4 * DT_MIB)
#define COMMITTED_AT_ONCE (128 * DT_KIB)
#define LARGEST_REQUEST ((size_t)INT32_MAX - SYSTEM_PAGE)

typedef struct block_header {
    _Alignas(8) dt_memory *memory;
    _Alignas(8) uint32_t size_and_flags; /* The size includes this header. */
    uint32_t previous_size;              /* 0 in a page's first block. */
} block_header;

typedef struct free_block {
    block_header header;
    struct free_block *next, *previous;
} free_block;

typedef struct hollow_block {
    block_header header;
    struct hollow_block *next;
    size_t returned_bytes;
} hollow_block;

typedef struct fresh_page {
    char *start;
    size_t touched_bytes;
} fresh_page;

enum { SMALLEST_BLOCK = 2 * GRAIN, SMALLEST_HOLLOW = 3 * SYSTEM_PAGE };

struct dt_memory {
    dt_allocator allocator;
    size_t limit, used, held, peak;
    size_t page_size; /* 0 when there are no pages. */
    size_t row_bytes; /* The largest that is expected. */
    size_t used_threshold, held_threshold;
    size_t refused; /* The size of the last request that failed. */
    bool host_refused, released;
    free_block *spares;
    size_t spare_bytes;
    dt_pager pager;
    fresh_page fresh[2]; /* The newest of each kind. */
    hollow_block *hollows;
    dt_lasting *lasting;
    size_t lasting_bytes;
    uint64_t occupied_bins[2 * BIN_COUNT / 64];
    free_block *bins[2 * BIN_COUNT]; /* The second half is for the pages of small blocks. */
};

static void *allocate_with_malloc(void *context, size_t size) {
    (void)context;
    return malloc(size);
}

static void release_with_free(void *context, void *block, size_t size) {
    (void)context;
    (void)size;
    free(block);
}

const dt_allocator *dt_malloc_allocator(void) {
    static const dt_allocator allocator = {NULL, allocate_with_malloc, release_with_free};
    return &allocator;
}

static size_t size_of(const block_header *header) { return header->size_and_flags & ~(uint32_t)(GRAIN - 1); }
static block_header *header_at(void *base, ptrdiff_t offset) { return (void *)((char *)base + offset); }
static block_header *following(block_header *header) { return header_at(header, (ptrdiff_t)size_of(header)); }

/* ---- The host's memory ---- */

static void give_back(dt_memory *memory, void *block, size_t size) {
    for (size_t i = 0; i < DT_COUNT_OF(memory->fresh); i++) {
        if (memory->fresh[i].start == block) memory->fresh[i].start = NULL;
    }
    memory->held -= size;
    memory->allocator.release(memory->allocator.context, block, size);
}

static free_block *pop_spare(dt_memory *memory) {
    free_block *page = memory->spares;
    memory->spares = page->next;
    memory->spare_bytes -= memory->page_size;
    return page;
}

static void drop_spares(dt_memory *memory) {
    while (memory->spares) give_back(memory, pop_spare(memory), memory->page_size);
}

static void *take_from_host(dt_memory *memory, size_t size) {
    while (size > memory->limit - memory->held && memory->spares) {
        give_back(memory, pop_spare(memory), memory->page_size);
    }
    memory->host_refused = size <= memory->limit - memory->held;
    void *block = memory->host_refused ? memory->allocator.allocate(memory->allocator.context, size) : NULL;
    if (!block) return NULL;
    memory->held += size;
    memory->peak = DT_MAX(memory->peak, memory->held);
    return block;
}

/* ---- Free lists ---- */

/* A `kind` of page is IN_SMALL_PAGE or 0. */
static uint32_t kind_of(const block_header *header) { return header->size_and_flags & IN_SMALL_PAGE; }

static unsigned bin_of(size_t size, uint32_t kind) {
    size_t grains = size / GRAIN;
    unsigned shift = grains < 8 ? 0 : dt_highest_bit(grains) - 3;
    return (kind ? BIN_COUNT : 0) + shift * 8 + (unsigned)(grains >> shift);
}

static void list_block(dt_memory *memory, block_header *header, size_t size, uint32_t kind) {
    free_block *block = (free_block *)header;
    unsigned bin = bin_of(size, kind);
    header->size_and_flags = (uint32_t)size | kind | IS_FREE;
    following(header)->previous_size = (uint32_t)size;
    block->previous = NULL;
    block->next = memory->bins[bin];
    if (block->next) block->next->previous = block;
    memory->bins[bin] = block;
    memory->occupied_bins[bin / 64] |= UINT64_C(1) << (bin % 64);
}

static void unlist_block(dt_memory *memory, block_header *header) {
    free_block *block = (free_block *)header;
    if (block->next) block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
        return;
    }
    unsigned bin = bin_of(size_of(header), kind_of(header));
    memory->bins[bin] = block->next;
    if (!block->next) memory->occupied_bins[bin / 64] &= ~(UINT64_C(1) << (bin % 64));
}

/* Sizes repeat, so the block freed last in the size's own list usually fits. Any block of a later list does. */
static free_block *find_fit(const dt_memory *memory, size_t size, uint32_t kind) {
    unsigned bin = bin_of(size, kind);
    if (memory->bins[bin] && size_of(&memory->bins[bin]->header) >= size) return memory->bins[bin];
    for (bin++; bin < bin_of(0, kind) + BIN_COUNT; bin = (bin / 64 + 1) * 64) {
        uint64_t later = memory->occupied_bins[bin / 64] >> (bin % 64);
        if (later) return memory->bins[bin + dt_lowest_bit(later)];
    }
    return NULL;
}

/* ---- Blocks ---- */

/* In a small budget whose gaps cannot be hollowed, a few bytes that live long must not keep a whole page. */
static size_t size_of_page(const dt_memory *memory, uint32_t kind) {
    bool is_narrow = kind == IN_SMALL_PAGE && memory->page_size == SMALLEST_PAGE && !memory->pager.decommit;
    return is_narrow ? NARROW_PAGE : memory->page_size;
}

/* Returns the page as one block, which is in no list. */
static block_header *open_page(dt_memory *memory, uint32_t kind) {
    size_t page_size = size_of_page(memory, kind);
    bool is_fresh = !memory->spares || page_size != memory->page_size;
    block_header *page = is_fresh ? take_from_host(memory, page_size) : &pop_spare(memory)->header;
    if (!page) return NULL;
    /* A small job would not use what was committed for it. */
    if (is_fresh && page_size == memory->page_size && memory->pager.commit && memory->held > 2 * SPARE_BYTES_KEPT) {
        memory->fresh[kind != 0] = (fresh_page){(char *)page, 0};
    }
    uint32_t size = (uint32_t)(page_size - sizeof *page);
    *page = (block_header){memory, size | kind, 0};
    *following(page) = (block_header){memory, 0, size};
    return page;
}

static void close_page(dt_memory *memory, block_header *page, size_t page_size) {
    if (page_size != memory->page_size || memory->released) {
        give_back(memory, page, page_size);
        return;
    }
    ((free_block *)page)->next = memory->spares;
    memory->spares = (free_block *)page;
    memory->spare_bytes += page_size;
}

/* A fresh page is used from its start on, so a block that reaches its untouched part has the next piece committed. The
 * rest of a larger block is left to its owner, who touches it in slices. */
static void commit_ahead(dt_memory *memory, const block_header *header, size_t size, uint32_t kind) {
    fresh_page *page = &memory->fresh[kind != 0];
    uintptr_t offset = (uintptr_t)header - (uintptr_t)page->start;
    if (!page->start || offset >= memory->page_size || offset + size <= page->touched_bytes) return;
    size_t from = DT_MAX(page->touched_bytes, offset / SYSTEM_PAGE * SYSTEM_PAGE);
    size_t bytes = DT_MIN(COMMITTED_AT_ONCE, memory->page_size - from);
    memory->pager.commit(page->start + from, bytes);
    page->touched_bytes = from + bytes;
}

static bool refill_hollow(dt_memory *memory, size_t most_held);

static block_header *allocate_in_page(dt_memory *memory, size_t size) {
    uint32_t kind = size <= LARGEST_SMALL_BLOCK ? IN_SMALL_PAGE : 0;
    free_block *fit = find_fit(memory, size, kind);
    while (!fit && !memory->spares && size_of_page(memory, kind) > memory->limit - memory->held) {
        fit = find_fit(memory, size, kind ^ IN_SMALL_PAGE);
        if (fit || !refill_hollow(memory, memory->limit)) break;
        fit = find_fit(memory, size, kind);
    }
    if (fit) unlist_block(memory, &fit->header);
    block_header *header = fit ? &fit->header : open_page(memory, kind);
    if (!header) return NULL;
    kind = kind_of(header);
    commit_ahead(memory, header, size, kind);
    size_t rest = size_of(header) - size;
    if (rest < SMALLEST_BLOCK) size += rest;
    header->memory = memory;
    header->size_and_flags = (uint32_t)size | kind;
    if (rest >= SMALLEST_BLOCK) {
        following(header)->previous_size = (uint32_t)size;
        list_block(memory, following(header), rest, kind);
    }
    return header;
}

static void free_in_page(dt_memory *memory, block_header *header) {
    size_t size = size_of(header);
    block_header *after = following(header);
    if (after->size_and_flags & IS_FREE) {
        unlist_block(memory, after);
        size += size_of(after);
        after = following(after);
    }
    block_header *before = header_at(header, -(ptrdiff_t)header->previous_size);
    if (before != header && (before->size_and_flags & IS_FREE)) {
        unlist_block(memory, before);
        size += size_of(before);
        header = before;
    }
    if (header->previous_size == 0 && after->size_and_flags == 0) {
        close_page(memory, header, size + sizeof *header);
    } else {
        list_block(memory, header, size, kind_of(header));
    }
}

/* The largest gaps go first, until the budget would not be tight with `size` more. */
static void hollow_gaps(dt_memory *memory, size_t size) {
    memset(memory->fresh, 0, sizeof memory->fresh);
    for (unsigned turn = 2 * BIN_COUNT - 1; turn / 2 >= bin_of(SMALLEST_HOLLOW, 0); turn--) {
        unsigned bin = turn / 2 + turn % 2 * BIN_COUNT;
        while (memory->bins[bin] && (uint64_t)memory->held - memory->spare_bytes + size > memory->held_threshold) {
            hollow_block *hollow = (hollow_block *)memory->bins[bin];
            unlist_block(memory, &hollow->header);
            hollow->header.size_and_flags &= ~(uint32_t)IS_FREE;
            hollow->returned_bytes = memory->pager.decommit(hollow + 1, size_of(&hollow->header) - sizeof *hollow);
            hollow->next = memory->hollows;
            memory->hollows = hollow;
            memory->held -= hollow->returned_bytes;
        }
    }
}

static bool refill_hollow(dt_memory *memory, size_t most_held) {
    hollow_block *hollow = memory->hollows;
    if (!hollow || (uint64_t)memory->held + hollow->returned_bytes > most_held) return false;
    memory->hollows = hollow->next;
    memory->held += hollow->returned_bytes;
    if (!memory->released) memory->peak = DT_MAX(memory->peak, memory->held);
    free_in_page(memory, &hollow->header);
    return true;
}

static block_header *allocate_direct(dt_memory *memory, size_t size) {
    if (memory->page_size) size = dt_round_up(size, SYSTEM_PAGE);
    if (memory->pager.decommit && size > memory->limit - memory->held + memory->spare_bytes) hollow_gaps(memory, size);
    block_header *header = take_from_host(memory, size);
    if (header) *header = (block_header){memory, (uint32_t)size | IS_DIRECT, 0};
    return header;
}

void *dt_alloc(dt_memory *memory, size_t size) {
    block_header *header = NULL;
    if (size <= LARGEST_REQUEST) {
        size_t whole = DT_MAX(dt_round_up(size + sizeof *header, GRAIN), (size_t)SMALLEST_BLOCK);
        header = whole <= memory->page_size / 2 ? allocate_in_page(memory, whole) : allocate_direct(memory, whole);
    }
    if (!header) {
        memory->refused = size;
        return NULL;
    }
    memory->used += size_of(header);
    return header + 1;
}

void *dt_alloc_zeroed(dt_memory *memory, size_t size) {
    void *block = dt_alloc(memory, size);
    return block ? memset(block, 0, size) : NULL;
}

size_t dt_block_cost(const void *block) { return size_of((const block_header *)block - 1); }
size_t dt_block_size(const void *block) { return dt_block_cost(block) - sizeof(block_header); }

void *dt_resize(dt_memory *memory, void *block, size_t size) {
    void *resized = dt_alloc(memory, size);
    if (resized && block) {
        memcpy(resized, block, DT_MIN(size, dt_block_size(block)));
        dt_free(block);
    }
    return resized;
}

dt_lasting *dt_alloc_lasting(dt_memory *memory, size_t size) {
    dt_lasting *block = dt_alloc(memory, sizeof *block + size);
    if (!block) return NULL;
    block->next = memory->lasting;
    memory->lasting_bytes += dt_block_cost(block);
    return memory->lasting = block;
}

dt_lasting *dt_memory_lasting(const dt_memory *memory) { return memory->lasting; }

static DT_ALWAYS_INLINE void free_block_at(dt_memory *memory, block_header *header) {
    assert(!(header->size_and_flags & IS_FREE));
    memory->used -= size_of(header);
    if (header->size_and_flags & IS_DIRECT) {
        give_back(memory, header, size_of(header));
    } else {
        free_in_page(memory, header);
    }
}

void dt_memory_free_lasting(dt_memory *memory) {
    for (dt_lasting *block = memory->lasting, *next; block; block = next) {
        next = block->next;
        free_block_at(memory, (block_header *)(void *)block - 1);
    }
    memory->lasting = NULL;
    memory->lasting_bytes = 0;
}

static DT_COLD void destroy_if_unused(dt_memory *memory) {
    if (memory->used != memory->lasting_bytes) return;
    dt_memory_free_lasting(memory);
    give_back(memory, memory, sizeof *memory);
}

void dt_free(void *block) {
    if (!block) return;
    block_header *header = (block_header *)block - 1;
    dt_memory *memory = header->memory;
    free_block_at(memory, header);
    if (memory->released) destroy_if_unused(memory);
}

/* ---- The budget ---- */

/* The headroom is measured twice: in live bytes, and in whole pages, because the gaps inside pages are of no use to
 * a large block. An outsize row can be in flight five times over: read, parsed, queued, encoded and written. */
static void place_thresholds(dt_memory *memory) {
    size_t limit = memory->limit;
    size_t rows = DT_MIN(memory->row_bytes, limit / 8) * 5;
    size_t batches = DT_MIN(dt_clamp(limit / 8, 5 * DT_MIB / 2, 32 * DT_MIB), limit / 2);
    size_t pages = DT_MIN(3 * memory->page_size, limit / 8);
    memory->used_threshold = DT_SCALED(limit - DT_MAX(batches, rows + limit / 8));
    memory->held_threshold = limit - pages - DT_MAX(rows, limit / 8); /* A host's first such row gives no warning. */
}

bool dt_memory_set_limit(dt_memory *memory, size_t limit) {
    if (memory->held - memory->spare_bytes > limit) return false;
    drop_spares(memory);
    memset(memory->fresh, 0, sizeof memory->fresh);
    if (memory->page_size) {
        memory->page_size = (size_t)1 << dt_highest_bit(dt_clamp(limit / 128, SMALLEST_PAGE, LARGEST_PAGE));
    }
    memory->limit = limit;
    memory->peak = memory->held;
    place_thresholds(memory);
    return true;
}

dt_memory *dt_memory_new(const dt_allocator *allocator, size_t limit, bool paged) {
    if (!allocator) allocator = dt_malloc_allocator();
    dt_memory *memory = allocator->allocate(allocator->context, sizeof *memory);
    if (!memory) return NULL;
    *memory = (dt_memory){.allocator = *allocator, .held = sizeof *memory, .page_size = paged ? SMALLEST_PAGE : 0};
    dt_memory_set_limit(memory, DT_MAX(limit, sizeof *memory));
    return memory;
}

void dt_memory_release(dt_memory *memory) {
    if (!memory) return;
    drop_spares(memory);
    memory->released = true;
    while (refill_hollow(memory, SIZE_MAX)) continue;
    destroy_if_unused(memory);
}

dt_status dt_fail_memory(const dt_memory *memory, dt_error *error) {
    if (memory->host_refused) {
        return dt_fail(error, DT_NO_MEMORY,
                       "out of memory: the system would give no more than %s; set `memory` below that, so that the "
                       "engine spills in time",
                       dt_spell_size(memory->held).text);
    }
    return dt_fail(error, DT_NO_MEMORY,
                   "out of memory: %s more is needed, with %s of the %s limit in use and nothing left to spill; raise "
                   "the `memory` option",
                   dt_spell_size(memory->refused).text, dt_spell_size(memory->held).text,
                   dt_spell_size(memory->limit).text);
}

size_t dt_memory_limit(const dt_memory *memory) { return memory->limit; }
size_t dt_memory_used(const dt_memory *memory) { return memory->used - memory->lasting_bytes; }
size_t dt_memory_peak(const dt_memory *memory) { return memory->peak; }

bool dt_memory_is_tight(const dt_memory *memory, size_t more) {
    return (uint64_t)memory->used + more > memory->used_threshold ||
           (uint64_t)(memory->held - memory->spare_bytes) + more > memory->held_threshold;
}

bool dt_memory_is_cramped(const dt_memory *memory) {
    size_t lost = memory->pager.decommit ? 0 : memory->held - memory->spare_bytes - memory->used;
    return memory->used >= memory->limit / (DT_MINIATURE ? 8 : 2) || lost > memory->limit / 4;
}

void dt_memory_expect_rows_of(dt_memory *memory, size_t row_bytes) {
    memory->row_bytes = DT_MAX(memory->row_bytes, row_bytes);
    place_thresholds(memory);
}

void dt_memory_set_pager(dt_memory *memory, dt_pager pager) { memory->pager = pager; }

bool dt_memory_trim(dt_memory *memory) {
    if (refill_hollow(memory, memory->limit)) return true;
    if (memory->spare_bytes <= (memory->hollows ? 0 : SPARE_BYTES_KEPT)) return false;
    give_back(memory, pop_spare(memory), memory->page_size);
    return true;
}
