/* thrift.c: an item is a field's header with its value, or an element. Nothing changes until all of it is at hand. */
/* Optimise: rows */
#include "format/parquet/thrift.h"

#include "format/parquet/parquet.h"

enum { ITEM_BYTES = 2 + 2 * DT_VARINT_BYTES, ITEM_FUEL = 30 };

#define UNKNOWN_PATH (UINT64_C(1) << 56)

typedef struct dt_thrift_frame frame;

void dt_thrift_start(dt_thrift *thrift, dt_cursor *cursor) {
    thrift->cursor = cursor;
    thrift->depth = 1;
    thrift->frames[0] = (frame){0};
}

static dt_poll fail_malformed(const dt_thrift *thrift) {
    return dt_parquet_damaged(thrift->cursor->store->context, "its metadata is malformed");
}

static dt_poll enter(dt_thrift *thrift, unsigned type, const char *at) {
    frame inner = {.path = thrift->path};
    if (type == DT_THRIFT_MAP) {
        inner = (frame){UNKNOWN_PATH, .left = 2 * dt_take_varint(&at)};
        if (inner.left) inner.types = (uint8_t)*at++;
    } else if (type != DT_THRIFT_STRUCT) {
        uint8_t header = (uint8_t)*at++;
        inner.left = header >> 4 == 15 ? dt_take_varint(&at) : header >> 4;
        inner.types = (uint8_t)((header & 15) * 17);
    }
    if (thrift->depth == DT_THRIFT_MAX_DEPTH || (inner.left && !inner.types)) return fail_malformed(thrift);
    if (type == DT_THRIFT_STRUCT || inner.left) thrift->frames[thrift->depth++] = inner;
    return dt_cursor_advance(thrift->cursor, at);
}

static dt_poll take_bytes(dt_thrift *thrift, const char *at, uint64_t size, dt_fuel *fuel) {
    dt_cursor *cursor = thrift->cursor;
    size_t before = (size_t)(at - cursor->at);
    if (size > DT_THRIFT_MAX_BYTES) {
        thrift->bytes.data = NULL;
        return dt_cursor_skip(cursor, before + DT_MIN(size, UINT64_MAX / 2));
    }
    dt_poll poll = dt_cursor_need(cursor, before + size, fuel);
    if (poll != DT_POLL_READY) return poll;
    thrift->bytes = (dt_slice){cursor->at + before, (size_t)size};
    cursor->at += before + size;
    return DT_POLL_READY;
}

static dt_poll take_value(dt_thrift *thrift, unsigned type, bool is_field, const char *at, dt_fuel *fuel) {
    switch (type) {
    case DT_THRIFT_TRUE:
    case DT_THRIFT_FALSE: thrift->integer = (is_field ? type : (uint8_t)*at++) == DT_THRIFT_TRUE; break;
    case DT_THRIFT_BYTE: thrift->integer = (uint8_t)*at++; break;
    case DT_THRIFT_I16:
    case DT_THRIFT_I32:
    case DT_THRIFT_I64: thrift->integer = dt_take_zigzag(&at); break;
    case DT_THRIFT_DOUBLE: return take_bytes(thrift, at, 8, fuel);
    case DT_THRIFT_UUID: return take_bytes(thrift, at, 16, fuel);
    case DT_THRIFT_BINARY: {
        uint64_t size = dt_take_varint(&at);
        return take_bytes(thrift, at, size, fuel);
    }
    case DT_THRIFT_LIST:
    case DT_THRIFT_SET:
    case DT_THRIFT_MAP:
    case DT_THRIFT_STRUCT: return enter(thrift, type, at);
    default: return fail_malformed(thrift);
    }
    return dt_cursor_advance(thrift->cursor, at);
}

dt_poll dt_thrift_next(dt_thrift *thrift, dt_fuel *fuel) {
    while (thrift->depth) {
        frame *top = &thrift->frames[thrift->depth - 1];
        if (top->types && !top->left) {
            thrift->depth--;
            continue;
        }
        dt_poll poll = dt_fuel_remains(fuel) ? dt_cursor_peek(thrift->cursor, ITEM_BYTES, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        dt_burn(fuel, ITEM_FUEL);
        const char *at = thrift->cursor->at;
        unsigned type = top->types >> (top->left & 1 ? 0 : 4) & 15;
        uint64_t left = top->left - 1;
        thrift->path = top->path;
        thrift->integer = 0;
        thrift->bytes = (dt_slice){"", 0};
        if (!top->types) {
            uint8_t header = (uint8_t)*at++;
            if (header == DT_THRIFT_STOP) {
                thrift->cursor->at = at;
                thrift->path = DT_END_OF(top->path);
                return --thrift->depth ? DT_POLL_READY : DT_POLL_DONE;
            }
            type = header & 15;
            left = header >> 4 ? top->left + (header >> 4) : (uint64_t)dt_take_zigzag(&at);
            thrift->path = left - 1 < 255 && top->path < UNKNOWN_PATH >> 8 ? DT_FIELD(top->path, left) : UNKNOWN_PATH;
        }
        poll = take_value(thrift, type, !top->types, at, fuel);
        if (poll != DT_POLL_READY) return poll;
        top->left = left;
        if (type < DT_THRIFT_LIST || type == DT_THRIFT_UUID) return DT_POLL_READY;
    }
    return DT_POLL_DONE;
}
