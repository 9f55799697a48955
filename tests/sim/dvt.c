/* dvt.c: writes .dvt files from docs/formats.md alone, in the plainest encoding, which also tests that page. */
#include "sim/formats.h"

#define MAGIC "\211DVT\r\n\032\n"
#define SCHEMA_TAG UINT32_C(0xffffffff)
#define END_TAG UINT32_C(0xfffffffe)
#define INDEX_TAG UINT32_C(0xfffffffd)

enum { FRAME_HEADER_BYTES = 16, MOST_PAYLOAD_BYTES = 61392, LONGEST_SHORT_TEXT = 12, MOST_INDEX_ROWS = 256 };
enum { MOST_BLOCK_ROWS = 2048, MOST_BLOCK_BYTES = 16384, PARTITIONS = 3 };

typedef struct writer {
    char *start, *at;
    char *frame; /* The one that is open. */
} writer;

static void put(writer *w, const void *bytes, size_t size) {
    memcpy(w->at, bytes, size);
    w->at += size;
}

static void put_number(writer *w, uint64_t number, size_t size) { put(w, &number, size); }

static uint64_t mix(uint64_t state, uint64_t x, uint64_t y) {
    uint64_t a = x ^ state, b = y ^ UINT64_C(0xa3b195354a39b70d);
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + a + b;
}

static void open_frame(writer *w) {
    w->frame = w->at;
    put(w, "DTB\1", 4);
    w->at = w->frame + FRAME_HEADER_BYTES;
}

/* The bytes after the payload are still zero, so they serve as its padding. */
static void close_frame(writer *w) {
    const char *payload = w->frame + FRAME_HEADER_BYTES;
    uint16_t size = (uint16_t)(w->at - payload);
    memcpy(w->frame + 4, &size, sizeof size);
    uint64_t lanes[4];
    for (uint64_t i = 0; i < 4; i++) lanes[i] = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t n = 0; n < (size / 64 + (size_t)1) * 4; n++) {
        lanes[n % 4] = mix(lanes[n % 4], dt_load64(payload + 16 * n), dt_load64(payload + 16 * n + 8));
    }
    dt_store64(w->frame + 8, mix(mix(dt_load64(w->frame), lanes[0], lanes[1]), lanes[2], lanes[3]));
}

static void next_frame(writer *w) {
    close_frame(w);
    open_frame(w);
}

static void put_long_text(writer *w, value v) {
    for (size_t done = 0, size; done < v.size; done += size) {
        if (w->at == w->frame + FRAME_HEADER_BYTES + MOST_PAYLOAD_BYTES) next_frame(w);
        size = DT_MIN(v.size - done, (size_t)(w->frame + FRAME_HEADER_BYTES + MOST_PAYLOAD_BYTES - w->at));
        put(w, v.text + done, size);
    }
}

static uint64_t word_of(value v, int32_t type) {
    return type == DT_TEXT ? v.size : type == DT_FLOAT64 ? dt_float_bits(v.number) : (uint64_t)(int64_t)v.number;
}

static void put_column(writer *w, const table *t, uint32_t at, uint32_t first, uint32_t end) {
    int32_t type = t->columns[at].type;
    bool has_nulls = false;
    for (uint32_t row = first; row < end; row++) has_nulls |= !row_at(t, row)[at].type;
    put(w, (const char[]){(char)type, (char)has_nulls, 0}, 3);
    for (uint32_t row = 0; has_nulls && row < end - first; row++) {
        if (row_at(t, first + row)[at].type) ((uint8_t *)w->at)[row / 8] |= (uint8_t)(1U << row % 8);
    }
    if (has_nulls) w->at += (end - first + 7) / 8;
    put_number(w, 8, 1);
    for (uint32_t row = first; row < end; row++) {
        if (row_at(t, row)[at].type) put_number(w, word_of(row_at(t, row)[at], type), 8);
    }
    for (int is_long = 0; is_long < 2; is_long++) {
        for (uint32_t row = first; row < end; row++) {
            value v = row_at(t, row)[at];
            if (v.type == DT_TEXT && (v.size > LONGEST_SHORT_TEXT) == is_long) put_long_text(w, v);
        }
    }
}

static void put_block(writer *w, const table *t, uint32_t first, uint32_t end, uint32_t partition) {
    open_frame(w);
    put(w, (const uint32_t[]){end - first, t->column_count, partition}, 3 * sizeof(uint32_t));
    for (uint32_t i = 0; i < t->column_count; i++) {
        next_frame(w);
        put_column(w, t, i, first, end);
    }
    close_frame(w);
}

static table *table_of_integers(uint32_t column_count) {
    table *t = table_like(NULL);
    while (t->column_count < column_count) add_column(t, "", DT_INT64);
    return t;
}

static void add_integers(table *t, uint32_t count, const uint64_t *numbers) {
    value *row = add_row(t, NULL);
    for (uint32_t i = 0; i < count; i++) row[i] = number_value(DT_INT64, (double)numbers[i]);
}

static void put_schema(writer *w, const table *t) {
    table *schema = table_of_integers(2);
    schema->columns[0].type = DT_TEXT;
    for (const column *c = t->columns; c < t->columns + t->column_count; c++) {
        add_row(schema, (const value[]){text_value(c->name, strlen(c->name)), number_value(DT_INT64, c->type)});
    }
    put_block(w, schema, 0, schema->row_count, SCHEMA_TAG);
}

static uint32_t end_of_block(const table *t, uint32_t first, uint32_t end) {
    uint32_t most = first + any_size(&(dice){first}, MOST_BLOCK_ROWS), row = first;
    for (size_t bytes = 0; row < DT_MIN(end, most) && bytes < MOST_BLOCK_BYTES; row++) {
        for (uint32_t i = 0; i < t->column_count; i++) bytes += row_at(t, row)[i].size;
    }
    return row;
}

static const char *write_dvt(const table *t, uint32_t first, uint32_t end, size_t *size) {
    char *bytes = scratch(4 * table_bytes(t) + 1024);
    writer w = {bytes, bytes, NULL};
    put(&w, MAGIC, 8);
    put_number(&w, 1, 8);
    put_schema(&w, t);
    table *index = table_of_integers(3), *summary = table_of_integers(4);
    for (uint32_t row = first, stop; row < end; row = stop) {
        uint32_t partition = index->row_count % PARTITIONS;
        stop = end_of_block(t, row, end);
        add_integers(index, 3, (const uint64_t[]){partition, (uint64_t)(w.at - w.start), stop - row});
        put_block(&w, t, row, stop, partition);
    }
    uint64_t end_offset = (uint64_t)(w.at - w.start);
    add_integers(summary, 4, (const uint64_t[]){end - first, index->row_count, widest_row(t), end_offset});
    put_block(&w, summary, 0, 1, END_TAG);
    for (uint32_t row = 0; row < index->row_count; row += MOST_INDEX_ROWS) {
        put_block(&w, index, row, DT_MIN(row + MOST_INDEX_ROWS, index->row_count), INDEX_TAG);
    }
    put_number(&w, end_offset, 8);
    put(&w, MAGIC, 8);
    *size = (size_t)(w.at - w.start);
    return bytes;
}

const file_format dvt_format = {"dvt", write_dvt, read_by_engine, .is_binary = true};
