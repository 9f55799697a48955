/* footer.c: the paths are the field ids of FileMetaData and its parts, in parquet.thrift. */
/* Optimise: rows */
#include "format/parquet/footer.h"

#include "base/utf8.h"

enum { SCHEMA = 2, ROW_COUNT = 3, ROW_GROUP = 4, CREATED_BY = 6, COLUMN_ORDER = 7 };
enum {
    LOGICAL = DT_FIELD(SCHEMA, 10),
    DECIMAL = DT_FIELD(LOGICAL, DT_LOGICAL_DECIMAL),
    TIME = DT_FIELD(LOGICAL, DT_LOGICAL_TIME),
    TIMESTAMP = DT_FIELD(LOGICAL, DT_LOGICAL_TIMESTAMP),
    INTEGER = DT_FIELD(LOGICAL, DT_LOGICAL_INTEGER),
    GROUP_PLAIN_SIZE = DT_FIELD(ROW_GROUP, 2),
    GROUP_ROWS = DT_FIELD(ROW_GROUP, 3),
    CHUNK = DT_FIELD(ROW_GROUP, 1),
    METADATA = DT_FIELD(CHUNK, 3),
    STATISTICS = DT_FIELD(METADATA, 12)
};

#define MAX_GROUP_ROWS (UINT64_C(1) << 40)
#define PREFETCHED_BYTES (16 * DT_MIB)

static const dt_chunk no_chunk = {.physical = UINT32_MAX, .statistics = {.null_count = -1, .nan_count = -1}};

void dt_footer_start(dt_footer *footer, const dt_store *file, dt_file_range range) {
    if (!footer->context) {
        *footer = (dt_footer){file->context, .range = range, .elements = {.memory = file->context->memory}};
        dt_cursor_open(&footer->cursor, file,
                       dt_clamp(dt_memory_limit(file->context->memory) / 512, 0, DT_BLOCK_BYTES));
        dt_store_prefetch(file, range.offset, DT_MIN(range.size, (uint64_t)PREFETCHED_BYTES));
    }
    dt_cursor_seek(&footer->cursor, range.offset, range.offset + range.size);
    dt_thrift_start(&footer->thrift, &footer->cursor);
    footer->thrift.path = DT_END_OF(CHUNK);
}

void dt_footer_clear(dt_footer *footer) {
    dt_cursor_close(&footer->cursor);
    dt_string_clear(&footer->elements);
    footer->context = NULL;
}

/* ---- The first pass ---- */

static void take_logical_field(dt_parquet_type *type, const dt_thrift *field) {
    uint64_t path = field->path & ~DT_END_OF(0), parent = path >> 8, id = path & 255;
    if (parent == LOGICAL) type->logical = id <= DT_LOGICAL_FLOAT16 ? (uint8_t)id : DT_LOGICAL_NONE;
    if (parent == DT_FIELD(TIME, 2) || parent == DT_FIELD(TIMESTAMP, 2)) type->unit = (uint8_t)id;
    switch (field->path) {
    case DT_FIELD(SCHEMA, 7):
    case DT_FIELD(DECIMAL, 1): type->scale = (uint16_t)dt_thrift_count(field, UINT16_MAX); break;
    case DT_FIELD(SCHEMA, 8):
    case DT_FIELD(DECIMAL, 2): type->precision = (uint16_t)dt_thrift_count(field, UINT16_MAX); break;
    case DT_FIELD(TIME, 1):
    case DT_FIELD(TIMESTAMP, 1): type->is_utc = field->integer; break;
    case DT_FIELD(INTEGER, 1): type->bits = (uint8_t)field->integer; break;
    case DT_FIELD(INTEGER, 2): type->is_unsigned = !field->integer; break;
    default: break;
    }
}

static dt_poll take_name(dt_footer *footer, dt_slice name, dt_arena *names) {
    if (!name.data) {
        return dt_poll_fail(footer->context, DT_BAD_DATA, "a column's name is longer than the limit of %d bytes",
                            DT_THRIFT_MAX_BYTES);
    }
    if (!dt_utf8_is_valid(name.data, name.size) || memchr(name.data, 0, name.size))
        return dt_parquet_damaged(footer->context, "a column's name is not valid text");
    if (!footer->element.name.data) footer->element.name = dt_arena_copy(names, name);
    return footer->element.name.data ? DT_POLL_READY : dt_poll_no_memory(footer->context);
}

static dt_poll add_element(dt_footer *footer) {
    if (footer->elements.size == DT_PARQUET_MAX_ELEMENTS * sizeof(dt_element)) {
        return dt_poll_fail(footer->context, DT_BAD_DATA, "its schema has more than the limit of %d columns and fields",
                            DT_PARQUET_MAX_ELEMENTS);
    }
    if (!footer->element.name.data) return dt_parquet_damaged(footer->context, "a column has no name");
    dt_string_append(&footer->elements, (dt_slice){(const char *)&footer->element, sizeof footer->element});
    footer->element = (dt_element){0};
    return footer->elements.failed ? dt_poll_no_memory(footer->context) : DT_POLL_READY;
}

static dt_poll add_row_group(dt_footer *footer) {
    if (footer->group_rows > MAX_GROUP_ROWS || footer->group_count == INT32_MAX ||
        __builtin_add_overflow(footer->row_count, footer->group_rows, &footer->row_count))
        return dt_parquet_damaged(footer->context, "a row group's count of rows is out of range");
    footer->group_count++;
    footer->group_rows = 0;
    return DT_POLL_READY;
}

static bool starts_with(dt_slice text, const char *start) {
    return text.data && text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static dt_poll take_file_field(dt_footer *footer, const dt_thrift *field, dt_arena *names) {
    dt_element *element = &footer->element;
    switch (field->path) {
    case DT_FIELD(SCHEMA, 1):
        element->type.physical = (uint8_t)dt_thrift_count(field, UINT8_MAX);
        element->has_physical = true;
        break;
    case DT_FIELD(SCHEMA, 2): element->type.length = dt_thrift_count(field, UINT32_MAX); break;
    case DT_FIELD(SCHEMA, 3): element->repetition = (uint8_t)dt_thrift_count(field, UINT8_MAX); break;
    case DT_FIELD(SCHEMA, 4): return take_name(footer, field->bytes, names);
    case DT_FIELD(SCHEMA, 5): element->child_count = dt_thrift_count(field, UINT32_MAX); break;
    case DT_FIELD(SCHEMA, 6): element->converted = (uint8_t)(dt_thrift_count(field, UINT8_MAX) + 1); break;
    case DT_END_OF(SCHEMA): return add_element(footer);
    case ROW_COUNT: footer->claimed_rows = (uint64_t)field->integer; break;
    case GROUP_PLAIN_SIZE: footer->plain_size += DT_MIN((uint64_t)field->integer, MAX_GROUP_ROWS); break;
    case GROUP_ROWS: footer->group_rows = (uint64_t)field->integer; break;
    case DT_END_OF(ROW_GROUP): return add_row_group(footer);
    case CREATED_BY:
        footer->is_from_early_arrow = starts_with(field->bytes, "parquet-cpp version");
        footer->is_from_polars = starts_with(field->bytes, "Polars");
        break;
    case DT_END_OF(DT_FIELD(COLUMN_ORDER, 1)): /* By its type, by IEEE 754, and for INT96. */
    case DT_END_OF(DT_FIELD(COLUMN_ORDER, 2)):
    case DT_END_OF(DT_FIELD(COLUMN_ORDER, 3)): footer->known_order_count++; break;
    case DT_END_OF(COLUMN_ORDER): footer->order_count++; break;
    default: take_logical_field(&element->type, field);
    }
    return DT_POLL_READY;
}

dt_poll dt_footer_read(dt_footer *footer, dt_arena *names, dt_fuel *fuel) {
    dt_poll poll;
    while ((poll = dt_thrift_next(&footer->thrift, fuel)) == DT_POLL_READY) {
        if ((poll = take_file_field(footer, &footer->thrift, names)) != DT_POLL_READY) return poll;
    }
    if (poll != DT_POLL_DONE) return poll;
    /* Some writers leave the file's own count at zero. */
    if (footer->claimed_rows && footer->claimed_rows != footer->row_count)
        return dt_parquet_damaged(footer->context, "its row groups do not add up to its count of rows");
    return footer->elements.size ? DT_POLL_READY : dt_parquet_damaged(footer->context, "it has no schema");
}

/* ---- Column chunks ---- */

/* NULL for a field that is no bound. */
static dt_slice *take_chunk_field(dt_chunk *chunk, const dt_thrift *field) {
    uint64_t value = (uint64_t)field->integer;
    switch (field->path) {
    case DT_FIELD(CHUNK, 1): chunk->is_elsewhere = field->bytes.size; break;
    case DT_FIELD(CHUNK, 4): chunk->offset_index.offset = value; break;
    case DT_FIELD(CHUNK, 5): chunk->offset_index.size = value; break;
    case DT_FIELD(CHUNK, 6): chunk->column_index.offset = value; break;
    case DT_FIELD(CHUNK, 7): chunk->column_index.size = value; break;
    case DT_END_OF(DT_FIELD(CHUNK, 8)): chunk->is_encrypted = true; break;
    case DT_FIELD(METADATA, 1): chunk->physical = dt_thrift_count(field, UINT32_MAX); break;
    case DT_FIELD(METADATA, 4): chunk->codec = dt_thrift_count(field, UINT32_MAX); break;
    case DT_FIELD(METADATA, 5): chunk->entry_count = value; break;
    case DT_FIELD(METADATA, 6): chunk->plain_size = value; break;
    case DT_FIELD(METADATA, 7): chunk->pages.size = value; break;
    case DT_FIELD(METADATA, 9): chunk->pages.offset = value; break;
    case DT_FIELD(METADATA, 11): chunk->dictionary_offset = value; break;
    case DT_FIELD(STATISTICS, 1): return &chunk->statistics.old_max;
    case DT_FIELD(STATISTICS, 2): return &chunk->statistics.old_min;
    case DT_FIELD(STATISTICS, 3): chunk->statistics.null_count = field->integer; break;
    case DT_FIELD(STATISTICS, 5): return &chunk->statistics.max;
    case DT_FIELD(STATISTICS, 6): return &chunk->statistics.min;
    case DT_FIELD(STATISTICS, 9): chunk->statistics.nan_count = field->integer; break;
    default: break;
    }
    return NULL;
}

/* Writers with no dictionary may give its offset as zero. */
static void start_at_dictionary(dt_chunk *chunk) {
    uint64_t offset = chunk->dictionary_offset;
    if (offset >= DT_PARQUET_MAGIC_BYTES && (offset < chunk->pages.offset || !chunk->pages.offset))
        chunk->pages.offset = offset;
}

dt_slice dt_bound_copy(dt_arena *arena, dt_slice bound) {
    char *copy = dt_arena_alloc(arena, 1, bound.size + sizeof(uint64_t));
    return (dt_slice){copy ? memcpy(copy, bound.data, bound.size) : NULL, bound.size};
}

dt_poll dt_footer_next_chunk(dt_footer *footer, dt_arena *bounds, dt_fuel *fuel) {
    dt_thrift *field = &footer->thrift;
    if (field->path == DT_END_OF(ROW_GROUP)) footer->group_rows = 0;
    if (field->path == DT_END_OF(CHUNK)) footer->chunk = no_chunk;
    dt_poll poll;
    while ((poll = dt_thrift_next(field, fuel)) == DT_POLL_READY) {
        if (field->path == DT_END_OF(ROW_GROUP)) return DT_POLL_DONE;
        if (field->path == DT_END_OF(CHUNK)) {
            start_at_dictionary(&footer->chunk);
            return DT_POLL_READY;
        }
        if (field->path == GROUP_ROWS) footer->group_rows = DT_MIN((uint64_t)field->integer, MAX_GROUP_ROWS);
        dt_slice *bound = take_chunk_field(&footer->chunk, field);
        if (!bound || !bounds || bound->data || !field->bytes.data) continue;
        if (!(*bound = dt_bound_copy(bounds, field->bytes)).data) return dt_poll_no_memory(footer->context);
    }
    return poll == DT_POLL_DONE ? dt_parquet_damaged(footer->context, "a row group is missing") : poll;
}
