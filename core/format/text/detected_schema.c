/* detected_schema.c: the layout of each file, and then the traits of each column.
 * One list of fields serves for saving and for loading. */
#include "format/text/pass.h"

/* It saves to `out`, or else loads from `in`. */
typedef struct transfer {
    dt_string *out;
    dt_word_reader in;
} transfer;

static uint64_t transfer_word(transfer *t, uint64_t value, uint64_t most) {
    if (!t->out) return dt_take_word(&t->in, most);
    dt_put_word(t->out, value);
    return value;
}

static void transfer_flag(transfer *t, bool *flag) { *flag = transfer_word(t, *flag, true); }
static void transfer_byte(transfer *t, char *byte) { *byte = (char)transfer_word(t, (uint8_t)*byte, UINT8_MAX); }
static void transfer_count(transfer *t, uint64_t *count) { *count = transfer_word(t, *count, UINT64_MAX); }

static void transfer_dialect(transfer *t, dt_dialect *dialect) {
    char *const bytes[] = {&dialect->delimiter, &dialect->quote, &dialect->comment, &dialect->escape};
    bool *const flags[] = {&dialect->may_escape,    &dialect->is_padded,     &dialect->is_aligned,
                           &dialect->is_framed,     &dialect->trusts_quotes, &dialect->quotes_sparingly,
                           &dialect->has_null_rows, &dialect->has_only_rows, &dialect->has_proper_quotes,
                           &dialect->has_short_rule};
    for (size_t i = 0; i < DT_COUNT_OF(bytes); i++) transfer_byte(t, bytes[i]);
    for (size_t i = 0; i < DT_COUNT_OF(flags); i++) transfer_flag(t, flags[i]);
    dialect->spare_count = (uint32_t)transfer_word(t, dialect->spare_count, DT_MAX_COLUMNS);
}

/* Machines may number one file differently, so the file's identity is not sent. */
static void transfer_input(transfer *t, dt_input *input) {
    dt_layout *layout = &dt_text_file_of(input)->layout;
    dt_origin *origin = &input->origin;
    bool *const flags[] = {&input->was_listed, &input->is_chosen, &layout->has_header, &layout->header_may_repeat,
                           &origin->version.is_known};
    uint64_t *const counts[] = {&origin->size, &origin->version.info.size, &origin->version.fingerprint,
                                &input->held_keys, &layout->skipped_lines};
    for (size_t i = 0; i < DT_COUNT_OF(flags); i++) transfer_flag(t, flags[i]);
    for (size_t i = 0; i < DT_COUNT_OF(counts); i++) transfer_count(t, counts[i]);
    origin->version.info.modified_ns =
        (int64_t)transfer_word(t, (uint64_t)origin->version.info.modified_ns, UINT64_MAX);
    origin->mark = (dt_byte_order_mark)transfer_word(t, origin->mark, DT_LAST_BYTE_ORDER_MARK);
    layout->format = (dt_text_format)transfer_word(t, layout->format, DT_FORMAT_LINES);
    layout->passed_over = (dt_non_rows)transfer_word(t, layout->passed_over, UINT32_MAX);
    transfer_dialect(t, &layout->dialect);
}

static void transfer_digits(transfer *t, dt_digits *digits) {
    bool *const flags[] = {&digits->has_any, &digits->is_uneven, &digits->is_long, &digits->has_exponent};
    for (size_t i = 0; i < DT_COUNT_OF(flags); i++) transfer_flag(t, flags[i]);
    digits->whole = (uint8_t)transfer_word(t, digits->whole, DT_MAX_DECIMAL_DIGITS + 1);
    digits->places = (uint8_t)transfer_word(t, digits->places, DT_MAX_DECIMAL_DIGITS + 1);
}

/* A nested type is an address. Only `types` gives one, and a task has that option too. */
static void transfer_type(transfer *t, dt_type *type) {
    dt_type id = (dt_type)transfer_word(t, (uint64_t)dt_type_id(*type), DT_TYPE_COUNT - 1);
    if (dt_type_is_decimal(id)) {
        uint32_t precision = (uint32_t)transfer_word(t, dt_decimal_precision(*type), DT_MAX_DECIMAL_DIGITS);
        *type = dt_decimal_type(precision, (uint32_t)transfer_word(t, dt_decimal_scale(*type), precision));
    } else if (!dt_type_is_nested(id)) {
        *type = id;
    }
}

static void transfer_column(transfer *t, dt_column *column) {
    bool *const flags[] = {&column->is_settled, &column->is_folder_key, &column->is_held_key,
                           &column->differs_from_folder, &column->inference.is_surprising};
    for (size_t i = 0; i < DT_COUNT_OF(flags); i++) transfer_flag(t, flags[i]);
    transfer_count(t, &column->traits);
    for (size_t i = 0; i < DT_COUNT_OF(column->digits); i++) transfer_digits(t, &column->digits[i]);
    transfer_type(t, &column->declared);
    transfer_type(t, &column->reading.type);
    column->reading.style = (dt_style)transfer_word(t, column->reading.style, DT_STYLE_EITHER);
    column->reading.doubt = (dt_doubt)transfer_word(t, column->reading.doubt, DT_DOUBT_COUNT - 1);
    column->inference.kind = (dt_inference_kind)transfer_word(t, column->inference.kind, DT_INFERRED_QUOTED_VALUES);
}

void dt_detected_schema_save(const dt_table *table, dt_string *detected_schema) {
    transfer t = {.out = detected_schema};
    const dt_columns *columns = &table->columns;
    for (uint32_t i = 0; i < table->paths->count; i++) transfer_input(&t, table->paths->inputs[i]);
    dt_put_word(detected_schema, (uint8_t)columns->conventions.mark);
    dt_put_word(detected_schema, columns->conventions.is_partly_seen);
    dt_put_word(detected_schema, dt_columns_count(columns));
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        const char *reason = columns->items[i].inference.reason;
        dt_put_slice(detected_schema, dt_column_name(columns, i));
        dt_put_slice(detected_schema, dt_slice_of(reason ? reason : ""));
        transfer_column(&t, &columns->items[i]);
    }
}

static bool load_column(dt_columns *columns, transfer *t) {
    if (!dt_columns_add(columns, dt_take_slice(&t->in))) return false;
    dt_column *column = &columns->items[dt_columns_count(columns) - 1];
    dt_slice reason = dt_arena_copy(&columns->arena, dt_take_slice(&t->in));
    column->inference.reason = reason.size ? reason.data : NULL;
    transfer_column(t, column);
    return reason.data != NULL;
}

dt_poll dt_detected_schema_load(dt_table *table, dt_word_reader saved) {
    dt_context *context = table->source->context;
    transfer t = {.in = saved};
    for (uint32_t i = 0; i < table->paths->count; i++) transfer_input(&t, table->paths->inputs[i]);
    transfer_byte(&t, &table->columns.conventions.mark);
    transfer_flag(&t, &table->columns.conventions.is_partly_seen);
    for (uint64_t left = dt_take_word(&t.in, DT_MAX_COLUMNS); left && !t.in.failed; left--) {
        if (!load_column(&table->columns, &t)) return dt_poll_no_memory(context);
    }
    return t.in.failed ? dt_reader_fail_detected_schema(context) : DT_POLL_READY;
}
