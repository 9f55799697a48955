/* pass_nested.c: reads lists, structs and maps from JSON: a value of a JSON file, or the text of a string or a cell. */
/* Optimise: rows */
#include "format/text/pass_columns.h"
#include "types/convert.h"

enum { VALUE_FUEL = 100, BYTE_FUEL = 10 };

typedef struct scratch {
    dt_string json, elements;
} scratch;

/* A failure is worded in `error`. Keys that a struct does not name are passed over, as other columns are. */
static dt_status read_field(const dt_fields *fields, dt_slice field, dt_type type, scratch *room, dt_value *value,
                            dt_error *error) {
    *value = (dt_value){type, .is_null = true};
    if (field.size == 0 || dt_is_missing_mark(dt_trim(field))) return DT_OK;
    if (fields->has_escapes && dt_field_is_quoted(fields, field)) {
        char *copy = dt_string_room(&room->json, field.size);
        if (!copy) return dt_fail_memory(room->json.memory, error);
        field = (dt_slice){copy, dt_unescape_field(fields, field, copy)};
    }
    return dt_value_convert(&(dt_value){DT_JSON, .text = field}, type, DT_MAY_DROP_FIELDS, &room->elements, value,
                            error);
}

static dt_poll convert_row(dt_pass *p, uint32_t column, const dt_fields *fields, dt_vector *vector, scratch *room,
                           dt_fuel *fuel) {
    dt_context *context = p->op.context;
    dt_slice field = dt_field_text(fields, p->nested_row);
    /* The text without its escapes, the elements, and their copy. */
    if (field.size > context->batch_bytes && !dt_reserve(context, 3 * field.size)) return DT_POLL_WAIT_MEMORY;
    dt_burn(fuel, VALUE_FUEL + BYTE_FUEL * (uint64_t)field.size);
    uint32_t row = p->nested_row++;
    dt_value value;
    dt_error error;
    dt_status status = read_field(fields, field, p->table->columns.items[column].declared, room, &value, &error);
    if (status == DT_BAD_DATA) {
        if (vector) dt_vector_set_null(vector, p->batch->row_count + row);
        return dt_pass_refuse_value(p, column, row, field, error.message);
    }
    if (status != DT_OK || (vector && !dt_vector_set_value(vector, p->batch->row_count + row, &value)))
        return dt_poll_no_memory(context);
    if (vector && !value.is_null) p->heap_bytes += value.text.size;
    return DT_POLL_READY;
}

dt_poll dt_pass_convert_nested(dt_pass *p, uint32_t column, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    scratch room = {{.memory = p->op.context->memory}, {.memory = p->op.context->memory}};
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && p->nested_row < fields->count)
        poll = dt_fuel_remains(fuel) ? convert_row(p, column, fields, vector, &room, fuel) : DT_POLL_YIELD;
    if (poll == DT_POLL_READY) p->nested_row = 0;
    dt_string_clear(&room.json);
    dt_string_clear(&room.elements);
    return poll;
}
