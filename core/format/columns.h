/* columns.h: the columns of all the files of one `read`, by name, and what is known of their types. */
#ifndef DT_FORMAT_COLUMNS_H
#define DT_FORMAT_COLUMNS_H

#include "format/name_table.h"
#include "format/text_window.h"
#include "format/value.h"

typedef struct dt_column {
    dt_type declared; /* DT_NULL if it is inferred. */
    dt_traits traits;
    dt_reading reading;
    const char *caution; /* For a job that uses it, or NULL. */
    bool warned_of_digits, warned_of_mark, warned_of_surrogate;
} dt_column;

typedef struct dt_columns {
    const dt_read_settings *settings;
    dt_arena arena;
    dt_name_table names;    /* Entry i is column i's. */
    dt_name_table declared; /* To their types. */
    dt_column *items;
    char mark; /* The decimal mark that some columns prove, for those that allow both. */
} dt_columns;

/* False when there is no memory. Clear it in either case. */
bool dt_columns_init(dt_columns *columns, dt_memory *memory, const dt_read_settings *settings);
void dt_columns_clear(dt_columns *columns);

static inline uint32_t dt_columns_count(const dt_columns *columns) { return columns->names.count; }
static inline dt_slice dt_column_name(const dt_columns *columns, uint32_t index) {
    return columns->names.entries[index].name;
}

/* Finds a column, or adds it with a copy of the name. A failure, with its place in the window, is the context's. */
dt_poll dt_columns_intern(dt_columns *columns, dt_slice name, const dt_window *window, const char *at, uint32_t *index);
bool dt_columns_add(dt_columns *columns, dt_slice name);

typedef enum dt_fit {
    DT_FIT_VALUE,
    DT_FIT_ROUNDED, /* A value too, but the inferred float64 lacks some of its digits. */
    DT_FIT_NULL,
    DT_FIT_WIDENED, /* The column's reading has changed, so values read before it are void. */
    DT_FIT_REFUSED  /* By a declared type. */
} dt_fit;

/* Learns from a value that is not NULL, and gives it as a word unless the column is of a text type. */
dt_fit dt_column_take(const dt_columns *columns, dt_column *column, dt_slice text, dt_field_syntax syntax,
                      uint64_t *word);

/* Once a sample has been seen: lets the columns that prove a decimal mark speak for the others. `delimiter` is the
 * files'. Returns whether more values could clear up a column that is unclear. */
bool dt_columns_settle(dt_columns *columns, char delimiter);
/* Once no more will be seen: leaves an unclear column as text for good, with a warning, or fails if it is declared. */
dt_poll dt_column_conclude(dt_columns *columns, uint32_t index, char delimiter, dt_context *context);

#endif
