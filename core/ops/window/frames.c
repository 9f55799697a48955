/* frames.c: partitions and peers are found from the marks alone, and a range from the order key too. */
/* Optimise: rows */
#include "ops/window/frames.h"

#include "column/decimal.h"
#include "types/ticks.h"

enum { BOUND_FUEL = 15, EDGE_FUEL = 8 };

/* ---- Partitions and peers ---- */

static bool init_segment(dt_segment *segment, dt_window_rows *rows, uint64_t least_mark) {
    const uint32_t *marks_position = &rows->spec->input->count;
    *segment = (dt_segment){.marks = dt_row_reader_new(rows, marks_position, 1), .least_mark = least_mark};
    return segment->marks != NULL;
}

/* Makes the segment that of `row`, and follows it until it ends or has the row `ahead` after that one. */
static DT_ALWAYS_INLINE dt_poll follow(dt_segment *segment, uint64_t row, int64_t ahead, dt_fuel *fuel) {
    uint64_t wanted_end = row + 1 + (uint64_t)DT_MAX(ahead, 0);
    dt_row_reader *marks = segment->marks;
    for (; segment->end < wanted_end; segment->end++) {
        dt_poll poll = dt_row_reader_seek(marks, segment->end, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
        dt_burn(fuel, 3);
        if (marks->batch->columns[0]->words[segment->end - marks->first] < segment->least_mark) continue;
        if (segment->end > row) break;
        segment->begin = row;
    }
    return DT_POLL_READY;
}

static uint64_t within(const dt_segment *segment, int64_t row) {
    return row < (int64_t)segment->begin ? segment->begin : DT_MIN((uint64_t)row, segment->end);
}

/* ---- Ranges ----
 * Keys are compared as positions: integers that rise along the rows. A NULL is at one end, and a bound that overflows
 * stops just short of that end. So a NULL is in range of NULLs alone, and so is a NaN of NaNs. */

static dt_int128 end_position(bool is_first, uint64_t short_by) {
    return is_first ? (dt_int128){short_by, INT64_MIN} : (dt_int128){UINT64_MAX - short_by, INT64_MAX};
}

static dt_int128 directed(const dt_frames *frames, dt_int128 value) {
    return frames->descending ? dt_int128_negate(value) : value;
}

static dt_int128 float_position(const dt_frames *frames, double value) {
    return directed(frames, (dt_int128){dt_word_rank(DT_FLOAT64, dt_float_bits(value)), 0});
}

static DT_ALWAYS_INLINE dt_int128 position_of(const dt_frames *frames, const dt_vector *keys, uint32_t slot) {
    if (!dt_vector_has_value(keys, slot)) return end_position(frames->nulls_first, 0);
    if (keys->type == DT_FLOAT64) return float_position(frames, keys->floats[slot]);
    return directed(frames, dt_vector_digits(keys, slot));
}

static int64_t ticks_per_day(dt_type type) { return dt_tick_nanos(DT_DATE) / dt_tick_nanos(type); }
static int64_t day_of(const dt_vector *keys, uint32_t slot) {
    return dt_floor_divide(keys->ints[slot], ticks_per_day(keys->type));
}

static dt_int128 bound_of(const dt_frames *frames, const dt_vector *keys, uint32_t slot, const dt_distance *distance) {
    dt_int128 bound = position_of(frames, keys, slot);
    if (!dt_vector_has_value(keys, slot)) return bound;
    if (keys->type == DT_FLOAT64)
        return float_position(frames, keys->floats[slot] + (frames->descending ? -distance->real : distance->real));
    if (distance->months) {
        int64_t day = day_of(keys, slot);
        int64_t days = dt_add_months(day, frames->descending ? -distance->months : distance->months) - day;
        dt_int128_add(bound, directed(frames, dt_int128_product(days, ticks_per_day(keys->type))), &bound);
    }
    bool fits = dt_int128_add(bound, distance->steps, &bound) && bound.high != INT64_MIN && bound.high != INT64_MAX;
    return fits ? bound : end_position(distance->steps.high < 0, 1);
}

/* Moves to the first row of the partition that is past the bound, or on it unless `passes_equals`. */
static dt_poll move_edge(const dt_frames *frames, dt_range_edge *edge, dt_int128 bound, bool passes_equals,
                         dt_fuel *fuel) {
    for (dt_row_reader *reader = edge->keys;; edge->row++) {
        dt_poll poll = dt_row_reader_seek(reader, edge->row, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
        dt_burn(fuel, EDGE_FUEL);
        uint32_t slot = (uint32_t)(edge->row - reader->first);
        dt_vector *const *columns = reader->batch->columns;
        if (columns[1]->words[slot] == DT_MARK_NEW_PARTITION && edge->row > frames->partition.begin) return poll;
        if (dt_int128_compare(position_of(frames, columns[0], slot), bound) >= (int)passes_equals) return poll;
    }
}

static bool is_for_row(const dt_frame_range *range, const dt_vector *keys, uint32_t slot) {
    if (!range->day || !dt_vector_has_value(keys, slot)) return true;
    int32_t day = dt_civil_from_days(day_of(keys, slot)).day;
    return range->day == DT_MAX(day, DT_SHORTEST_MONTH);
}

static dt_poll move_edges(dt_frames *frames, uint64_t row, dt_fuel *fuel) {
    const dt_frame_range *range = frames->frame.range;
    dt_poll poll = dt_row_reader_seek(frames->keys, row, fuel);
    for (int side = 0; side < 2 && poll == DT_POLL_READY; side++) {
        const dt_vector *keys = frames->keys->batch->columns[0];
        uint32_t slot = (uint32_t)(row - frames->keys->first);
        dt_range_edge *edge = &frames->edges[side];
        edge->row = DT_MAX(edge->row, frames->partition.begin);
        if (!edge->keys || !is_for_row(range, keys, slot)) continue;
        dt_burn(fuel, BOUND_FUEL);
        poll = move_edge(frames, edge, bound_of(frames, keys, slot, &range->distances[side]), side == 1, fuel);
    }
    return poll;
}

static bool init_range(dt_frames *frames, dt_window_rows *rows) {
    dt_sort_key key = rows->spec->keys[rows->spec->partition_key_count];
    uint32_t *columns = dt_arena_alloc(&rows->arena, 2, sizeof *columns);
    if (!columns) return false;
    columns[0] = key.column;
    columns[1] = rows->spec->input->count;
    frames->descending = key.descending;
    frames->nulls_first = key.nulls_first;
    for (int side = 0; side < 2; side++) {
        bool is_bounded = (side ? frames->frame.last : frames->frame.first) == 0;
        if (is_bounded && !(frames->edges[side].keys = dt_row_reader_new(rows, columns, 2))) return false;
    }
    frames->keys = dt_row_reader_new(rows, columns, 1);
    return frames->keys != NULL;
}

/* ---- Frames ---- */

bool dt_frames_init(dt_frames *frames, dt_window_rows *rows, dt_frame frame) {
    *frames = (dt_frames){.frame = frame, .ahead = frame.last};
    if (!init_segment(&frames->partition, rows, DT_MARK_NEW_PARTITION)) return false;
    if (frame.range) return init_range(frames, rows);
    if (frame.by_rows || dt_frame_is_whole(frame)) return true;
    rows->marks_peers = true;
    return init_segment(&frames->peers, rows, DT_MARK_NEW_PEERS);
}

dt_poll dt_frames_find(dt_frames *frames, uint64_t row, dt_fuel *fuel) {
    const dt_frame *frame = &frames->frame;
    dt_poll poll = follow(&frames->partition, row, frames->ahead, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (frames->partition.end <= row) return DT_POLL_DONE;
    uint64_t begin = within(&frames->partition, (int64_t)row + frame->first);
    uint64_t end = within(&frames->partition, (int64_t)row + frame->last + 1);
    if (!frame->by_rows && !dt_frame_is_whole(*frame)) {
        poll = frame->range ? move_edges(frames, row, fuel)
                            : follow(&frames->peers, row, frame->last ? 0 : DT_UNBOUNDED, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!frame->first) begin = frame->range ? frames->edges[0].row : frames->peers.begin;
        if (!frame->last) end = frame->range ? frames->edges[1].row : frames->peers.end;
    }
    frames->end = end;
    frames->begin = DT_MIN(begin, end);
    return DT_POLL_READY;
}

/* ---- Many frames at once ---- */

static bool has_plain_integers(const dt_row_reader *reader) {
    const dt_vector *keys = reader && reader->batch ? reader->batch->columns[0] : NULL;
    return keys && !keys->validity && keys->type != DT_FLOAT64 && !dt_type_is_view(keys->type);
}

/* Follows the partition to its end, or to that of the batch of marks in hand. */
static void follow_through_batch(dt_segment *partition, dt_fuel *fuel) {
    const dt_row_reader *marks = partition->marks;
    if (partition->end >= marks->end) return;
    const uint64_t *words = marks->batch->columns[0]->words;
    uint32_t first = (uint32_t)(partition->end - marks->first), slot = first, count = marks->batch->row_count;
    while (slot < count && words[slot] != DT_MARK_NEW_PARTITION) slot++;
    partition->end += slot - first;
    dt_burn(fuel, slot - first);
}

/* Finds one bound of up to `count` rows from `row` on, and says of how many. It stops at a bound that overflows, or
 * that may lie past the rows in hand. Inverting the bits of descending keys makes them rise. */
static uint32_t list_bounds(const dt_frames *frames, int side, uint64_t row, uint32_t count, uint64_t *restrict bounds,
                            dt_fuel *fuel) {
    const dt_range_edge *edge = &frames->edges[side];
    const dt_distance *distance = &frames->frame.range->distances[side];
    uint64_t first = edge->keys->first, end = DT_MIN(edge->keys->end, frames->partition.end);
    if (edge->row >= end || distance->months || !dt_int128_fits_int64(distance->steps)) return 0;
    const int64_t *keys = frames->keys->batch->columns[0]->ints + (row - frames->keys->first);
    const int64_t *others = edge->keys->batch->columns[0]->ints;
    int64_t flip = frames->descending ? -1 : 0, steps = (int64_t)distance->steps.low;
    int64_t last = others[end - 1 - first] ^ flip;
    size_t slot = (size_t)(edge->row - first);
    uint32_t listed = 0;
    for (int64_t bound; listed < count; listed++) {
        if (__builtin_add_overflow(keys[listed] ^ flip, steps, &bound) || bound > last || (side && bound == last))
            break;
        bound += side; /* The end of a frame passes equal keys. */
        while ((others[slot] ^ flip) < bound) slot++;
        bounds[listed] = first + slot;
    }
    dt_burn(fuel, UINT64_C(2) * (listed + (first + slot - edge->row)));
    return listed;
}

/* Goes on from a frame that has just been found, if it is a range of integers with two bounds. */
static void list_ranges(dt_frames *frames, uint64_t row, uint32_t count, dt_frame_list *list, dt_fuel *fuel) {
    dt_range_edge *edges = frames->edges;
    if (!has_plain_integers(frames->keys) || !has_plain_integers(edges[0].keys) || !has_plain_integers(edges[1].keys) ||
        frames->frame.range->day)
        return;
    follow_through_batch(&frames->partition, fuel);
    uint64_t *begins = list->begins + list->count, *ends = list->ends + list->count;
    count = (uint32_t)DT_MIN(count, DT_MIN(frames->keys->end, frames->partition.end) - row);
    if (!count || !list_bounds(frames, 0, row, 1, begins, fuel)) return; /* Or all the ends would be found in vain. */
    count = list_bounds(frames, 1, row, count, ends, fuel);
    count = list_bounds(frames, 0, row, count, begins, fuel);
    if (!count) return;
    edges[0].row = begins[count - 1];
    edges[1].row = ends[count - 1];
    for (uint32_t i = 0; i < count; i++) begins[i] = DT_MIN(begins[i], ends[i]);
    list->count += count;
}

dt_poll dt_frames_list(dt_frames *frames, uint64_t first_row, uint32_t count, dt_frame_list *list, dt_fuel *fuel) {
    while (list->count < count) {
        dt_poll poll = dt_fuel_remains(fuel) ? dt_frames_find(frames, first_row + list->count, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        list->begins[list->count] = frames->begin;
        list->ends[list->count++] = frames->end;
        if (frames->frame.range) list_ranges(frames, first_row + list->count, count - list->count, list, fuel);
    }
    return DT_POLL_READY;
}
