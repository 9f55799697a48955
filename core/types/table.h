/* table.h: a row for each id of a type: the id, its layout, its family, then the other fields of its descriptor.
 * The table is a macro so that type.h can also fold the layouts and families into constants.
 * Ids are stored in files, so an id never changes, and a new type takes the next one. Messages list types in row order.
 */
#ifndef DT_TYPES_TABLE_H
#define DT_TYPES_TABLE_H

/* clang-format off */
#define DT_TYPES(ROW) \
    ROW(DT_NULL, DT_LAYOUT_WORD, DT_FAMILY_NULL, .name = "null", .arrow = {"n", 0}, .spark_hash = DT_SPARK_NULL) \
    ROW(DT_BOOL, DT_LAYOUT_WORD, DT_FAMILY_BOOL, .name = "bool", .aliases = {"boolean"}, \
        .format = dt_spell_bool, .parse = dt_read_bool, .arrow = {"b", 1}, .spark_hash = DT_SPARK_INT) \
    ROW(DT_INT64, DT_LAYOUT_WORD, DT_FAMILY_NUMBER, .name = "int64", .aliases = {"int", "integer", "bigint"}, \
        .format = dt_spell_int64, .parse = dt_read_int64, .arrow = {"l", 64}, .spark_hash = DT_SPARK_LONG, \
        .widens_to = DT_FLOAT64) \
    ROW(DT_DECIMAL64, DT_LAYOUT_WORD, DT_FAMILY_NUMBER, .name = "decimal", .aliases = {"numeric"}, \
        .format = dt_spell_decimal, .parse = dt_read_decimal, .spark_hash = DT_SPARK_LONG, .widens_to = DT_FLOAT64) \
    ROW(DT_DECIMAL128, DT_LAYOUT_VIEW, DT_FAMILY_NUMBER, .name = "decimal", \
        .format = dt_spell_decimal, .parse = dt_read_decimal, .spark_hash = DT_SPARK_DIGITS, .widens_to = DT_FLOAT64) \
    ROW(DT_FLOAT64, DT_LAYOUT_WORD, DT_FAMILY_NUMBER, .name = "float64", .aliases = {"double", "float", "real"}, \
        .format = dt_spell_float64, .parse = dt_read_float64, .arrow = {"g", 64}, .spark_hash = DT_SPARK_DOUBLE) \
    ROW(DT_TEXT, DT_LAYOUT_VIEW, DT_FAMILY_TEXT, .name = "text", .aliases = {"varchar", "string"}, \
        .arrow = {"u", 32}, .spark_hash = DT_SPARK_BYTES, .widens_to = DT_BYTES) \
    ROW(DT_BYTES, DT_LAYOUT_VIEW, DT_FAMILY_TEXT, .name = "bytes", .aliases = {"blob"}, \
        .arrow = {"z", 32}, .spark_hash = DT_SPARK_BYTES) \
    ROW(DT_DATE, DT_LAYOUT_WORD, DT_FAMILY_DATETIME, .name = "date", \
        .format = dt_spell_date, .parse = dt_read_date, .arrow = {"tdD", 32}, .spark_hash = DT_SPARK_INT, \
        .widens_to = DT_TIMESTAMP) \
    ROW(DT_TIMESTAMP, DT_LAYOUT_WORD, DT_FAMILY_DATETIME, .name = "timestamp", .aliases = {"datetime"}, \
        .format = dt_spell_timestamp, .parse = dt_read_timestamp, .arrow = {"tsu:", 64}, \
        .spark_hash = DT_SPARK_LONG, .widens_to = DT_TIMESTAMP_NS) \
    ROW(DT_TIMESTAMP_NS, DT_LAYOUT_WORD, DT_FAMILY_DATETIME, .name = "timestamp_ns", \
        .format = dt_spell_timestamp_ns, .parse = dt_read_timestamp_ns, .arrow = {"tsn:", 64}, \
        .spark_hash = DT_SPARK_TIMESTAMP) \
    ROW(DT_TIME, DT_LAYOUT_WORD, DT_FAMILY_TIME, .name = "time", \
        .format = dt_spell_time, .parse = dt_read_time, .arrow = {"ttu", 64}, .spark_hash = DT_SPARK_TIME) \
    ROW(DT_INTERVAL, DT_LAYOUT_VIEW, DT_FAMILY_INTERVAL, .name = "interval", \
        .format = dt_spell_interval, .parse = dt_read_interval, .arrow = {"tin", 128}, .spark_hash = DT_SPARK_DAY_TIME) \
    ROW(DT_JSON, DT_LAYOUT_VIEW, DT_FAMILY_TEXT, .name = "json", \
        .arrow = {"u", 32}, .spark_hash = DT_SPARK_BYTES, .widens_to = DT_TEXT) \
    ROW(DT_LIST, DT_LAYOUT_VIEW, DT_FAMILY_NESTED, .name = "list", .spark_hash = DT_SPARK_ELEMENTS) \
    ROW(DT_STRUCT, DT_LAYOUT_VIEW, DT_FAMILY_NESTED, .name = "struct", .spark_hash = DT_SPARK_ELEMENTS) \
    ROW(DT_MAP, DT_LAYOUT_VIEW, DT_FAMILY_NESTED, .name = "map", .spark_hash = DT_SPARK_ELEMENTS)
/* clang-format on */

#endif
