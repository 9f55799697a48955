/* deltas.c: a header with the first value, then blocks. A block has its least delta, a width for each of its
 * miniblocks, and then those, with each delta's excess over the least. Sums wrap around. */
/* Optimise: kernel */
#include "format/parquet/deltas.h"

enum { MINIBLOCK_FUEL = 30, WIDEST_IN_ONE_LOAD = 56 };

static dt_poll fail_malformed(const dt_deltas *deltas) {
    return dt_parquet_damaged(deltas->cursor.store->context, "its delta encoding is malformed");
}

static dt_poll read_header(dt_deltas *deltas, dt_fuel *fuel) {
    dt_poll poll = dt_cursor_peek(&deltas->cursor, (size_t)4 * DT_VARINT_BYTES, fuel);
    if (poll != DT_POLL_READY) return poll;
    const char *at = deltas->cursor.at;
    uint64_t block_size = dt_take_varint(&at), miniblocks = dt_take_varint(&at);
    if (at > deltas->cursor.end || !miniblocks || miniblocks > DT_MAX_MINIBLOCKS || !block_size ||
        block_size > INT32_MAX || block_size % (8 * miniblocks))
        return fail_malformed(deltas);
    deltas->left = dt_take_varint(&at);
    deltas->last = (uint64_t)dt_take_zigzag(&at);
    deltas->miniblock_size = (uint32_t)(block_size / miniblocks);
    deltas->miniblock_count = deltas->next_miniblock = (uint32_t)miniblocks;
    deltas->left_in_miniblock = deltas->bit = 0;
    deltas->has_header = true;
    deltas->owes_first = deltas->left > 0;
    deltas->left -= deltas->owes_first;
    return dt_cursor_advance(&deltas->cursor, at);
}

static dt_poll start_miniblock(dt_deltas *deltas, dt_fuel *fuel) {
    dt_cursor *cursor = &deltas->cursor;
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    dt_burn(fuel, MINIBLOCK_FUEL);
    if (deltas->next_miniblock == deltas->miniblock_count) {
        dt_poll poll = dt_cursor_peek(cursor, DT_VARINT_BYTES + deltas->miniblock_count, fuel);
        if (poll != DT_POLL_READY) return poll;
        const char *at = cursor->at;
        deltas->least = (uint64_t)dt_take_zigzag(&at);
        if (cursor->end - at < (ptrdiff_t)deltas->miniblock_count) return fail_malformed(deltas);
        memcpy(deltas->widths, at, deltas->miniblock_count);
        cursor->at = at + deltas->miniblock_count;
        deltas->next_miniblock = 0;
    }
    deltas->left_in_miniblock = deltas->miniblock_size;
    return deltas->widths[deltas->next_miniblock++] > 64 ? fail_malformed(deltas) : DT_POLL_READY;
}

static void add_up(dt_deltas *deltas, size_t width, uint64_t *restrict out, size_t count) {
    const char *in = deltas->cursor.at;
    uint64_t value = deltas->last, least = deltas->least, mask = width ? UINT64_MAX >> (64 - width) : 0;
    size_t bit = deltas->bit;
    if (width <= WIDEST_IN_ONE_LOAD) {
        for (size_t i = 0; i < count; i++, bit += width)
            out[i] = value += least + (dt_load64(in + bit / 8) >> bit % 8 & mask);
    } else {
        for (size_t i = 0; i < count; i++, bit += width) {
            uint64_t top = (uint64_t)(uint8_t)in[bit / 8 + 8] << 1 << (63 - bit % 8);
            out[i] = value += least + ((dt_load64(in + bit / 8) >> bit % 8 | top) & mask);
        }
    }
    deltas->last = value;
    deltas->cursor.at += bit / 8;
    deltas->bit = (uint8_t)(bit % 8);
}

dt_poll dt_deltas_read(dt_deltas *deltas, uint64_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel) {
    dt_cursor *cursor = &deltas->cursor;
    dt_poll poll = deltas->has_header ? DT_POLL_READY : read_header(deltas, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (count - *done > deltas->left + deltas->owes_first) return fail_malformed(deltas);
    if (deltas->owes_first && *done < count) {
        out[(*done)++] = deltas->last;
        deltas->owes_first = false;
    }
    while (*done < count) {
        if (!deltas->left_in_miniblock && (poll = start_miniblock(deltas, fuel)) != DT_POLL_READY) return poll;
        size_t width = deltas->widths[deltas->next_miniblock - 1];
        size_t some = DT_MIN(count - *done, deltas->left_in_miniblock);
        if (width && deltas->bit + some * width > 8 * (uint64_t)dt_cursor_held(cursor)) {
            if ((poll = dt_cursor_need(cursor, (deltas->bit + width + 7) / 8, fuel)) != DT_POLL_READY) return poll;
            some = DT_MIN(some, (8 * dt_cursor_held(cursor) - deltas->bit) / width);
        }
        add_up(deltas, width, out + *done, some);
        deltas->left_in_miniblock -= (uint32_t)some;
        deltas->left -= some;
        *done += (uint32_t)some;
    }
    return DT_POLL_READY;
}

dt_poll dt_deltas_pass(dt_deltas *deltas, dt_fuel *fuel) {
    dt_poll poll = deltas->has_header ? DT_POLL_READY : read_header(deltas, fuel);
    while (poll == DT_POLL_READY && deltas->left && (poll = start_miniblock(deltas, fuel)) == DT_POLL_READY) {
        deltas->left -= DT_MIN(deltas->left, (uint64_t)deltas->miniblock_size);
        uint64_t width = deltas->widths[deltas->next_miniblock - 1];
        poll = dt_cursor_skip(&deltas->cursor, deltas->miniblock_size / 8 * width);
    }
    return poll;
}
