/* output.c: a folder is read back a file at a time, and each must hold the rows of one key. */
#include "sim/output.h"

#include "sim/formats.h"
#include "support/memory_storage.h"

#define EARLIER_OUTPUT "what was there before"

enum { MOST_FOLDERS = 100 };

static const char *partition_column(const recipe *r) { return setting(&r->options, "partition_by"); }

static uint32_t count_keys(const table *rows, uint32_t position) {
    const formula *key = column_formula(rows, position);
    const table *keys = evaluate_all(rows, &key, 1);
    const uint32_t *order = sorted_order(keys, NULL);
    uint32_t count = rows->row_count > 0;
    for (uint32_t i = 1; i < rows->row_count; i++)
        count += compare_rows(row_at(keys, order[i - 1]), row_at(keys, order[i]), 1) != 0;
    return count;
}

/* A text may be too long for a folder's name, and a nested value has none. */
void draw_partitioning(recipe *r) {
    const table *rows = r->result->rows;
    uint32_t position = below(&r->dice, rows->column_count);
    int32_t type = rows->columns[position].type;
    bool names_a_folder = type != DT_TEXT && type != DT_JSON && type != DT_LIST && type != DT_STRUCT && type != DT_MAP;
    if (*setting(&r->options, "write") && names_a_folder && count_keys(rows, position) <= MOST_FOLDERS &&
        one_in(&r->dice, 2))
        set(&r->options, "partition_by", rows->columns[position].name);
}

static dt_slice earlier_path(const recipe *r) {
    const char *path = setting(&r->options, "write");
    return dt_slice_of(*partition_column(r) ? format("%s/%s=earlier/part-0.csv", path, partition_column(r)) : path);
}

void put_earlier_output(dt_storage *files, const recipe *r) {
    if (earlier_path(r).size) dt_memory_storage_put(files, earlier_path(r), dt_slice_of(EARLIER_OUTPUT));
}

bool has_earlier_output(const dt_storage *files, const recipe *r) {
    return !earlier_path(r).size || dt_slice_is(dt_memory_storage_get(files, earlier_path(r)), EARLIER_OUTPUT);
}

typedef struct folder_reader {
    const dt_storage *files;
    const recipe *recipe;
    table *rows;
    uint32_t file_count;
} folder_reader;

static table *read_file(const dt_storage *files, const recipe *r, dt_slice path) {
    dt_slice bytes = dt_memory_storage_get(files, path);
    return format_of(setting(&r->options, "write"))->read(bytes.data, bytes.size, r->result->rows);
}

static dt_status read_part(void *context, const char *path, size_t path_size) {
    folder_reader *reader = context;
    const table *part = read_file(reader->files, reader->recipe, (dt_slice){path, path_size});
    uint32_t key_count = count_keys(part, (uint32_t)find_column(part, partition_column(reader->recipe)));
    if (key_count != 1) fail("%.*s has rows of %u keys", (int)path_size, path, key_count);
    for (uint32_t row = 0; row < part->row_count; row++) add_row(reader->rows, row_at(part, row));
    reader->file_count++;
    return DT_OK;
}

static table *read_folder(const dt_storage *files, const recipe *r) {
    folder_reader reader = {files, r, table_like(r->result->rows), 0};
    const char *pattern = format("%s/%s=*/part-*", setting(&r->options, "write"), partition_column(r));
    files->list(files->context, pattern, SIZE_MAX, read_part, &reader, NULL);
    uint32_t key_count = count_keys(reader.rows, (uint32_t)find_column(reader.rows, partition_column(r)));
    if (reader.file_count != key_count) fail("there are %u files for %u keys", reader.file_count, key_count);
    return reader.rows;
}

table *check_output(const dt_storage *files, const recipe *r) {
    table expected = *r->result->rows;
    expected.is_ordered &= !*partition_column(r);
    table *rows = *partition_column(r) ? read_folder(files, r) : read_file(files, r, earlier_path(r));
    check_same_rows(rows, &expected);
    return rows;
}
