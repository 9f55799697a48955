/* lz77.c: the ring, the pending element, and the turns between a format's two readers. */
/* Optimise: rows */
#include "codec/lz77.h"

#define SLICE_BYTES (32 * DT_KIB)

static dt_poll fail(dt_lz77 *lz, const char *problem) {
    lz->coder.problem = problem;
    return DT_POLL_FAILED;
}

static void rewind_page(dt_lz77 *lz) {
    memset(&lz->base, 0, lz->format->size - offsetof(dt_lz77, base));
    lz->coder.is_complete = false;
}

static void reset(dt_coder *coder) {
    dt_lz77 *lz = (dt_lz77 *)coder;
    rewind_page(lz);
    lz->skipped = 0;
    lz->ring_size = DT_MAX(lz->ring_size, lz->format->first_ring); /* One page tells of its writer's habits. */
}

static dt_poll find_buffer(dt_lz77 *lz) {
    dt_coder *coder = &lz->coder;
    size_t size = coder->is_in_place ? coder->room : lz->ring_size;
    size = (size_t)DT_MIN((uint64_t)size, coder->page_size);
    if (!coder->is_in_place && (!lz->ring || dt_block_size(lz->ring) < size)) {
        dt_free(lz->ring);
        lz->ring = NULL;
        if (dt_decoder_asks_for(coder, size)) return DT_POLL_WAIT_MEMORY;
        lz->ring = dt_alloc(lz->memory, size);
        if (!lz->ring) return fail(lz, NULL);
    }
    lz->base = lz->at = lz->given = coder->is_in_place ? coder->output : lz->ring;
    lz->end = lz->base + size;
    return DT_POLL_READY;
}

/* False if the room runs out. */
static bool give(dt_lz77 *lz) {
    dt_coder *coder = &lz->coder;
    size_t size = (size_t)DT_MIN((uint64_t)(lz->at - lz->given), lz->skipped);
    lz->given += size;
    lz->skipped -= size;
    size = DT_MIN((size_t)(lz->at - lz->given), coder->room);
    if (!coder->is_in_place && size) memcpy(coder->output, lz->given, size);
    dt_coder_give(coder, size);
    lz->given += size;
    return lz->given == lz->at;
}

static void take(dt_lz77 *lz, size_t size) {
    dt_coder_take(&lz->coder, size);
    lz->taken += size;
}

static void continue_literal(dt_lz77 *lz, size_t room) {
    size_t size = (size_t)DT_MIN(lz->literal, (uint64_t)DT_MIN(room, lz->coder.input.size));
    memcpy(lz->at, lz->coder.input.data, size);
    take(lz, size);
    lz->at += size;
    lz->literal -= size;
}

/* The history is gone, so the page is decoded again in a larger ring. */
static dt_poll grow_ring(dt_lz77 *lz) {
    lz->skipped += lz->made_before + (uint64_t)(lz->given - lz->base);
    uint64_t size = DT_MAX(2 * (uint64_t)lz->ring_size, lz->offset + lz->offset / 2);
    lz->ring_size = (size_t)DT_MIN(size, (uint64_t)INT32_MAX);
    rewind_page(lz);
    return DT_POLL_WAIT_INPUT;
}

static dt_poll continue_copy(dt_lz77 *lz, size_t room) {
    if (!lz->offset || lz->offset > dt_lz77_made(lz)) return fail(lz, "a copy starts before the page");
    size_t size = (size_t)DT_MIN(lz->copy, (uint64_t)room), behind = (size_t)(lz->at - lz->base);
    if (lz->offset > behind) {
        if (lz->offset + DT_LZ77_SLOP > (uint64_t)(lz->end - lz->base)) return grow_ring(lz);
        size_t before_end = (size_t)lz->offset - behind;
        size = DT_MIN(size, before_end);
        memmove(lz->at, lz->end - before_end, size);
    } else {
        const char *from = lz->at - lz->offset;
        for (size_t done = 0, part; done < size; done += part) {
            part = DT_MIN(size - done, (size_t)lz->offset + done);
            memcpy(lz->at + done, from, part);
        }
    }
    lz->at += size;
    lz->copy -= size;
    return DT_POLL_READY;
}

static dt_poll start_element(dt_lz77 *lz, const char *limit) {
    dt_slice *input = &lz->coder.input;
    size_t before = input->size;
    lz->format->run_fast(lz, limit);
    lz->taken += before - input->size;
    if (!input->size) return DT_POLL_READY;
    const char *problem = lz->format->take_byte(lz, (uint8_t)*input->data);
    take(lz, 1);
    if (!problem && lz->literal + lz->copy > lz->coder.page_size - dt_lz77_made(lz))
        problem = "it holds more than the page's size";
    return problem ? fail(lz, problem) : DT_POLL_READY;
}

/* Fills the buffer up to `limit`, unless the input or the fuel runs out. */
static dt_poll fill(dt_lz77 *lz, const char *limit, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    const char *start = lz->at;
    while (poll == DT_POLL_READY && (lz->copy || lz->coder.input.size)) {
        if (lz->copy) {
            poll = continue_copy(lz, (size_t)(limit - lz->at));
        } else if (lz->literal) {
            continue_literal(lz, (size_t)(limit - lz->at));
        } else {
            poll = start_element(lz, limit);
        }
        dt_burn(fuel, 10);
        if (lz->at == limit || !dt_fuel_remains(fuel)) break;
    }
    if (poll == DT_POLL_READY) dt_burn(fuel, 2 * (size_t)(lz->at - start));
    return poll;
}

static dt_poll decode(dt_coder *coder, dt_flush flush, dt_fuel *fuel) {
    (void)flush;
    dt_lz77 *lz = (dt_lz77 *)coder;
    if (!coder->page_size) {
        take(lz, coder->input.size);
        coder->is_complete = true;
        return DT_POLL_READY;
    }
    dt_poll poll = lz->base ? DT_POLL_READY : find_buffer(lz);
    for (bool has_worked = false; poll == DT_POLL_READY; has_worked = true) {
        if (!give(lz)) return DT_POLL_WAIT_OUTPUT;
        uint64_t left = coder->page_size - dt_lz77_made(lz);
        coder->is_complete = !left;
        if (!coder->input.size && !lz->copy) return DT_POLL_READY;
        if (has_worked && !dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (lz->at == lz->end && left) {
            assert(!coder->is_in_place);
            lz->made_before += (uint64_t)(lz->end - lz->base);
            lz->at = lz->given = lz->base;
        }
        poll = fill(lz, lz->at + DT_MIN(left, (uint64_t)DT_MIN((size_t)(lz->end - lz->at), SLICE_BYTES)), fuel);
    }
    return poll;
}

static void free_decoder(dt_coder *coder) {
    dt_free(((dt_lz77 *)coder)->ring);
    dt_free(coder);
}

dt_coder *dt_lz77_new(dt_memory *memory, const dt_lz77_format *format) {
    static const dt_coder_class methods = {decode, reset, free_decoder};
    dt_lz77 *lz = dt_alloc_zeroed(memory, format->size);
    if (!lz) return NULL;
    lz->coder.methods = &methods;
    lz->format = format;
    lz->memory = memory;
    return &lz->coder;
}
