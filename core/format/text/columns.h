/* columns.h: the columns of all the files of one `read`, by name, and what is known of their types. */
#ifndef DT_FORMAT_TEXT_COLUMNS_H
#define DT_FORMAT_TEXT_COLUMNS_H

#include "format/text/name_table.h"
#include "format/text/value.h"
#include "format/text/window.h"

typedef struct dt_column {
    dt_traits traits;
    dt_digits digits[2]; /* By style. */
    dt_type declared;    /* DT_NULL if it is inferred. */
    dt_reading reading;
    dt_inference inference;
    const char *witness; /* The place and the value at which its doubt arose, or NULL. */
    bool is_settled;     /* It stays text in spite of its doubt, and its values are no longer examined. */
    bool was_disputed;
    bool is_folder_key;       /* A key=value folder has its name, */
    bool is_held_key;         /* and some file in such a folder holds the column too, */
    bool differs_from_folder; /* with other values. */
    bool warned_of_digits, warned_of_surrogate;
} dt_column;

typedef struct dt_columns {
    const dt_read_settings *settings;
    dt_arena arena;
    dt_name_table names;    /* Entry i is column i's. */
    dt_name_table declared; /* To their places in the settings' `types`. */
    dt_column *items;
    dt_conventions conventions;
} dt_columns;

/* False when there is no memory. Clear it in either case. */
bool dt_columns_init(dt_columns *columns, dt_memory *memory, const dt_read_settings *settings);
void dt_columns_clear(dt_columns *columns);

static inline uint32_t dt_columns_count(const dt_columns *columns) { return columns->names.count; }
static inline dt_slice dt_column_name(const dt_columns *columns, uint32_t index) {
    return columns->names.entries[index].name;
}
static inline uint32_t dt_columns_find(const dt_columns *columns, dt_slice name) {
    const struct dt_name *known = dt_name_table_find(&columns->names, name);
    return known ? known->number : DT_NO_COLUMN;
}

/* Whether no value can change its type, though one may change its style. */
static inline bool dt_column_has_fixed_type(const dt_column *column) {
    return column->declared && column->declared != DT_ANY_DECIMAL;
}

/* Whether the job can neither see all of its values nor start over. The names of folders are all seen. */
static inline bool dt_column_is_partly_seen(const dt_columns *columns, const dt_column *column) {
    return columns->conventions.is_partly_seen && (!column->is_folder_key || column->is_held_key);
}

/* Whether it is a float64 only for that reason, so that its values are meant to the last digit. */
static inline bool dt_column_floats_decimals(const dt_column *column) {
    return column->reading.type == DT_FLOAT64 && !column->declared &&
           !dt_are_floats(column->digits[dt_side_of(column->reading)]);
}

/* Whether no value could change its type. In JSON, where a value `may_nest`, one can still make it json. */
static inline bool dt_column_is_text_for_good(const dt_column *column, bool may_nest) {
    if (!dt_type_is_text(column->reading.type) || (column->reading.doubt && !column->is_settled)) return false;
    return !may_nest || column->declared || column->reading.type == DT_JSON;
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

/* Learns from a value that is not NULL, and gives it as dt_value_word does unless the column is of a text type. */
dt_fit dt_column_take(const dt_columns *columns, dt_column *column, dt_slice text, dt_field_syntax syntax,
                      char delimiter, dt_int128 *word);

/* Once a sample has been seen: lets the columns that prove a decimal mark speak for the others. Returns whether more
 * values could clear up a column that is ambiguous. */
bool dt_columns_settle(dt_columns *columns);
/* Once no more will be seen: fills in the column's inference. An ambiguous column fails if it is declared. */
dt_poll dt_column_conclude(dt_columns *columns, uint32_t index, dt_context *context);
/* Gives each column whose inference the planner has disputed its other reading. Returns whether there was one, and
 * says whether its values have not all been examined. */
bool dt_columns_reconsider(dt_columns *columns, bool *lacks_values);

#endif
