/* spill_file.c: the allocator of extents, and the chains made of them.
 *
 * An extent's size is a power of two. A chain asks for one of about half of what it holds, so it has a few dozen at
 * any size and wastes little of the last. Free extents are split but never joined: a chain takes a somewhat smaller
 * one instead, and all are forgotten whenever none is in use. */
#include "storage/spill_file.h"

#include "base/arena.h"
#include "storage/file.h"

#define LEAST_ORDER 14     /* 16 KB */
#define GREATEST_ORDER 28  /* 256 MB */
#define ORDERS_TO_SETTLE 3 /* A free extent of an eighth of the wanted size is better than a longer file. */
#define SHRINK_BYTES (2 * DT_MIB)

typedef struct dt_extent {
    struct dt_extent *next;
    uint64_t offset;
    unsigned order;
} dt_extent;

struct dt_spill_file {
    dt_file file;
    dt_arena extents;
    dt_extent *free[GREATEST_ORDER + 1];
    uint64_t allotted; /* The extents cover the file up to here. */
    uint64_t size;     /* It has been written up to here. */
    uint64_t max_bytes;
    size_t extents_in_use;
    dt_chain *oldest, *newest;
    uint32_t last_serial;
    char *folder;
    size_t folder_size;
};

dt_spill_file *dt_spill_file_new(dt_memory *memory) {
    dt_spill_file *file = dt_alloc_zeroed(memory, sizeof *file);
    if (file) file->extents.memory = memory;
    return file;
}

bool dt_spill_file_configure(dt_spill_file *file, dt_slice folder, uint64_t max_bytes) {
    char *copy = NULL;
    if (folder.size) {
        copy = dt_alloc(file->extents.memory, folder.size);
        if (!copy) return false;
        memcpy(copy, folder.data, folder.size);
    }
    dt_free(file->folder);
    file->folder = copy;
    file->folder_size = folder.size;
    file->max_bytes = max_bytes;
    return true;
}

bool dt_spill_file_shrink(dt_spill_file *file, dt_fuel *fuel) {
    const dt_storage *storage = file->file.storage;
    if (file->extents_in_use || !storage) return false;
    dt_arena_clear(&file->extents);
    memset(file->free, 0, sizeof file->free);
    file->allotted = 0;
    dt_burn(fuel, DT_QUANTUM_FUEL);
    if (storage->truncate && file->size > SHRINK_BYTES) {
        file->size -= SHRINK_BYTES;
        storage->truncate(storage->context, file->file.handle, file->size);
        return true;
    }
    file->size = 0;
    dt_file_close(&file->file);
    return false;
}

void dt_spill_file_free(dt_spill_file *file) {
    if (!file) return;
    dt_file_close(&file->file);
    dt_arena_clear(&file->extents);
    dt_free(file->folder);
    dt_free(file);
}

/* ---- Extents ---- */

static size_t size_of(const dt_extent *extent) { return (size_t)1 << extent->order; }

static void put_free(dt_spill_file *file, dt_extent *extent) {
    extent->next = file->free[extent->order];
    file->free[extent->order] = extent;
}

static dt_extent *take_free(dt_spill_file *file, unsigned order) {
    dt_extent *extent = file->free[order];
    file->free[order] = extent->next;
    extent->next = NULL;
    return extent;
}

static bool add_free(dt_spill_file *file, uint64_t offset, unsigned order) {
    dt_extent *extent = dt_arena_alloc(&file->extents, 1, sizeof *extent);
    if (!extent) return false;
    *extent = (dt_extent){.offset = offset, .order = order};
    put_free(file, extent);
    return true;
}

/* Halves free extents from the order `from` down to `to`. */
static bool split_free(dt_spill_file *file, unsigned from, unsigned to) {
    for (unsigned order = from; order > to; order--) {
        if (!add_free(file, file->free[order]->offset + ((uint64_t)1 << (order - 1)), order - 1)) return false;
        dt_extent *lower = take_free(file, order);
        lower->order--;
        put_free(file, lower);
    }
    return true;
}

/* Sees to it that an extent of `*order` is free, lowering that if need be. */
static dt_poll provide_free(dt_spill_file *file, dt_context *context, unsigned *order) {
    for (; *order >= LEAST_ORDER; --*order) {
        for (unsigned smaller = *order; smaller + ORDERS_TO_SETTLE >= *order; smaller--) {
            if (!file->free[smaller]) continue;
            *order = smaller;
            return DT_POLL_READY;
        }
        for (unsigned larger = *order + 1; larger <= GREATEST_ORDER; larger++) {
            if (!file->free[larger]) continue;
            return split_free(file, larger, *order) ? DT_POLL_READY : dt_poll_no_memory(context);
        }
        uint64_t end = file->allotted + ((uint64_t)1 << *order);
        if (file->max_bytes && end > file->max_bytes) continue;
        if (!add_free(file, file->allotted, *order)) return dt_poll_no_memory(context);
        file->allotted = end;
        return DT_POLL_READY;
    }
    return dt_poll_fail(context, DT_IO_ERROR,
                        "the temporary file would grow past max_spill, which is %s; raise max_spill or memory",
                        dt_spell_size(file->max_bytes).text);
}

/* ---- Chains ---- */

const dt_chain *dt_spill_file_oldest_chain(const dt_spill_file *file) { return file->oldest; }

static void list_chain(dt_spill_file *file, dt_chain *chain) {
    if (!chain->serial) chain->serial = ++file->last_serial;
    chain->older = file->newest;
    *(file->newest ? &file->newest->newer : &file->oldest) = chain;
    file->newest = chain;
}

static void unlist_chain(dt_spill_file *file, const dt_chain *chain) {
    *(chain->older ? &chain->older->newer : &file->oldest) = chain->newer;
    *(chain->newer ? &chain->newer->older : &file->newest) = chain->older;
}

static dt_poll add_extent(dt_chain *chain, dt_context *context, size_t wanted, dt_fuel *fuel) {
    dt_spill_file *file = context->spill_file;
    dt_slice folder = dt_slice_from_host(file->folder, file->folder_size);
    dt_poll poll = dt_file_open(&file->file, context, folder, DT_OPEN_SCRATCH, fuel);
    if (poll != DT_POLL_READY) return poll;
    uint64_t size = DT_MAX((chain->end - chain->start) / 2, 2 * (uint64_t)wanted - 1);
    unsigned order = (unsigned)dt_clamp(dt_highest_bit(size), LEAST_ORDER, GREATEST_ORDER);
    poll = provide_free(file, context, &order);
    if (poll != DT_POLL_READY) return poll;
    dt_extent *extent = take_free(file, order);
    file->extents_in_use++;
    if (!chain->first) list_chain(file, chain);
    *(chain->last ? &chain->last->next : &chain->first) = extent;
    chain->last = extent;
    chain->room = (uint32_t)size_of(extent);
    return DT_POLL_READY;
}

dt_poll dt_chain_append(dt_chain *chain, dt_context *context, const char *bytes, size_t size, size_t *moved,
                        dt_fuel *fuel) {
    dt_spill_file *file = context->spill_file;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && *moved < size) {
        if (!chain->room) {
            poll = add_extent(chain, context, size - *moved, fuel);
            continue;
        }
        uint64_t place = chain->last->offset + size_of(chain->last) - chain->room;
        size_t written = 0;
        poll = dt_file_write(&file->file, context, place, bytes + *moved, DT_MIN(size - *moved, chain->room), &written,
                             fuel);
        *moved += written;
        chain->end += written;
        chain->room -= (uint32_t)written;
        context->spilled_bytes += written;
        file->size = DT_MAX(file->size, place + written);
    }
    return poll;
}

/* Where an offset of the chain is in the file. Cuts `*size` down to what lies there in one piece. */
static uint64_t locate(const dt_chain *chain, uint64_t offset, size_t *size) {
    assert(offset >= chain->start && offset + *size <= chain->end);
    const dt_extent *extent = chain->first;
    for (offset -= chain->start; offset >= size_of(extent); extent = extent->next) offset -= size_of(extent);
    *size = DT_MIN(*size, size_of(extent) - (size_t)offset);
    return extent->offset + offset;
}

dt_poll dt_chain_read(const dt_chain *chain, dt_context *context, uint64_t offset, char *bytes, size_t size,
                      size_t *moved, dt_fuel *fuel) {
    while (*moved < size) {
        size_t piece = size - *moved, count;
        uint64_t place = locate(chain, offset + *moved, &piece);
        dt_poll poll = dt_file_read(&context->spill_file->file, context, place, bytes + *moved, piece, &count, fuel);
        if (poll == DT_POLL_DONE) {
            return dt_poll_fail(context, DT_CORRUPT, "the temporary file ends too soon, at byte %llu; check the disk",
                                (unsigned long long)place);
        }
        if (poll != DT_POLL_READY) return poll;
        *moved += count;
    }
    return DT_POLL_READY;
}

void dt_chain_prefetch(const dt_chain *chain, dt_context *context, uint64_t offset, size_t size) {
    const dt_file *file = &context->spill_file->file;
    uint64_t end = offset + DT_MIN(chain->end - offset, size);
    while (offset < end && file->storage->prefetch) {
        size_t piece = (size_t)(end - offset);
        uint64_t place = locate(chain, offset, &piece);
        file->storage->prefetch(file->storage->context, file->handle, place, piece);
        offset += piece;
    }
}

uint64_t dt_chain_place(const dt_chain *chain, uint64_t offset) { return locate(chain, offset, &(size_t){0}); }

void dt_chain_drop_before(dt_chain *chain, dt_context *context, uint64_t offset) {
    while (chain->first && (offset == chain->end || chain->start + size_of(chain->first) <= offset)) {
        dt_extent *extent = chain->first;
        chain->first = extent->next;
        chain->start += size_of(extent);
        put_free(context->spill_file, extent);
        context->spill_file->extents_in_use--;
        if (!chain->first) unlist_chain(context->spill_file, chain);
    }
    if (!chain->first) *chain = (dt_chain){.serial = chain->serial, .start = offset, .end = offset};
}
