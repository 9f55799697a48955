/* write_index.c: the lists of the index grow side by side, a page at a time. */
#include "format/parquet/write_index.h"

/* The fields of a ColumnIndex. */
enum { NULL_PAGES = 1, LEAST_VALUES, GREATEST_VALUES, BOUNDARY_ORDER, NULL_COUNTS };
enum { UNORDERED, ASCENDING, DESCENDING };

/* The index is in memory, so a chunk of yet more pages has none. */
enum { MOST_PAGES = 1500 };

void dt_written_index_start(dt_written_index *self, dt_memory *memory) {
    dt_written_index_clear(self);
    *self = (dt_written_index){.pages.memory = memory};
    for (size_t i = 0; i < DT_COUNT_OF(self->lists); i++) self->lists[i].bytes.memory = memory;
}

static void note_order(dt_written_index *self, const dt_written_statistics *page) {
    int least = dt_value_bound_compare(&page->least, &self->last.least);
    int greatest = dt_value_bound_compare(&page->greatest, &self->last.greatest);
    self->has_risen |= self->last.values && (least > 0 || greatest > 0);
    self->has_fallen |= self->last.values && (least < 0 || greatest < 0);
    self->last = *page;
}

void dt_written_index_add(dt_written_index *self, dt_written_page page, const dt_written_statistics *statistics,
                          const dt_parquet_type *type) {
    self->is_dropped |= self->pages.size == MOST_PAGES * sizeof page;
    if (self->is_dropped) return;
    dt_string_append(&self->pages, (dt_slice){(const char *)&page, sizeof page});
    dt_written_statistics spelled = *statistics;
    self->lacks_bounds |= statistics->values && !dt_written_statistics_spell(&spelled, type);
    if (self->lacks_bounds) return;
    /* Cutting can change the order of two bounds. */
    if (statistics->values) note_order(self, type->physical == DT_PARQUET_BYTE_ARRAY ? &spelled : statistics);
    dt_thrift_put_bool(&self->lists[0], DT_THRIFT_ITEM, !statistics->values);
    dt_thrift_put_binary(&self->lists[1], DT_THRIFT_ITEM, dt_value_bound_slice(&spelled.least));
    dt_thrift_put_binary(&self->lists[2], DT_THRIFT_ITEM, dt_value_bound_slice(&spelled.greatest));
    dt_thrift_put_i64(&self->lists[3], DT_THRIFT_ITEM, statistics->nulls);
}

static size_t count_pages(const dt_written_index *index) { return index->pages.size / sizeof(dt_written_page); }

static void put_list(dt_thrift_writer *writer, unsigned id, dt_thrift_type type, const dt_written_index *index,
                     size_t list) {
    dt_thrift_put_list(writer, id, type, count_pages(index));
    dt_string_append(&writer->bytes, dt_string_slice(&index->lists[list].bytes));
    writer->bytes.failed |= index->lists[list].bytes.failed;
}

void dt_thrift_put_column_index(dt_thrift_writer *writer, const dt_written_index *index) {
    if (index->is_dropped || index->lacks_bounds) return;
    dt_thrift_put_struct(writer, DT_THRIFT_ITEM);
    put_list(writer, NULL_PAGES, DT_THRIFT_TRUE, index, 0);
    put_list(writer, LEAST_VALUES, DT_THRIFT_BINARY, index, 1);
    put_list(writer, GREATEST_VALUES, DT_THRIFT_BINARY, index, 2);
    dt_thrift_put_i32(writer, BOUNDARY_ORDER,
                      !index->has_fallen ? ASCENDING
                      : index->has_risen ? UNORDERED
                                         : DESCENDING);
    put_list(writer, NULL_COUNTS, DT_THRIFT_I64, index, 3);
    dt_thrift_put_end(writer);
}

void dt_thrift_put_offset_index(dt_thrift_writer *writer, const dt_written_index *index, uint64_t offset) {
    enum { LOCATIONS = 1, OFFSET = 1, SIZE, FIRST_ROW };
    writer->bytes.failed |= index->pages.failed;
    if (index->is_dropped) return;
    const dt_written_page *pages = (const void *)index->pages.data;
    dt_thrift_put_struct(writer, DT_THRIFT_ITEM);
    dt_thrift_put_list(writer, LOCATIONS, DT_THRIFT_STRUCT, count_pages(index));
    for (size_t i = 0; i < count_pages(index); offset += pages[i++].size) {
        dt_thrift_put_struct(writer, DT_THRIFT_ITEM);
        dt_thrift_put_i64(writer, OFFSET, offset);
        dt_thrift_put_i32(writer, SIZE, (int64_t)pages[i].size);
        dt_thrift_put_i64(writer, FIRST_ROW, pages[i].first_row);
        dt_thrift_put_end(writer);
    }
    dt_thrift_put_end(writer);
}

void dt_written_index_clear(dt_written_index *self) {
    for (size_t i = 0; i < DT_COUNT_OF(self->lists); i++) dt_string_clear(&self->lists[i].bytes);
    dt_string_clear(&self->pages);
}
