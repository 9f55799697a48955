/* write_nested.c: types/value.h spells whatever fits in a piece. A larger value is opened, and written an element at a
 * time, and a long text is cut up. */
/* Optimise: rows */
#include "format/text/write_nested.h"

enum { TEXT_BYTES = DT_JSON_PIECE_BYTES / 8, BYTE_FUEL = 4 }; /* An escape makes at most six bytes of one. */

/* Of a value that is NULL or not nested. Clears `*is_due` with its last piece. */
static size_t put_scalar(dt_json_pieces *pieces, dt_value value, bool *is_due, char *out) {
    bool is_first = pieces->done == 0, is_last = true;
    if (!value.is_null && dt_type_is_text(value.type)) {
        size_t left = value.text.size - pieces->done;
        is_last = left <= TEXT_BYTES;
        value.text = (dt_slice){value.text.data + pieces->done, is_last ? left : TEXT_BYTES};
        pieces->done = is_last ? 0 : pieces->done + TEXT_BYTES;
    }
    *is_due = !is_last;
    size_t size = dt_value_write_json(&value, out, DT_JSON_PIECE_BYTES);
    if (value.type == DT_JSON) return size;
    if (!is_first) memmove(out, out + 1, --size); /* A string has its quotes only at its ends. */
    return size - !is_last;
}

static size_t put_value(dt_json_pieces *pieces, char *out, dt_fuel *fuel) {
    const dt_value *value = &pieces->value;
    if (value->is_null || !dt_type_is_nested(value->type)) return put_scalar(pieces, *value, &pieces->has_value, out);
    pieces->has_value = false;
    if (value->text.size <= TEXT_BYTES) {
        size_t size = dt_value_write_json(value, out, DT_JSON_PIECE_BYTES);
        dt_burn(fuel, BYTE_FUEL * (uint64_t)size);
        if (size <= DT_JSON_PIECE_BYTES) return size;
    }
    int32_t id = dt_type_id(value->type);
    pieces->open[pieces->depth++] = (struct dt_open_value){dt_elements_of(value->type, value->text), id, false};
    *out = id == DT_LIST ? '[' : '{';
    return 1;
}

/* Makes the next element due, or closes the innermost value. */
static size_t move_on(dt_json_pieces *pieces, char *out) {
    struct dt_open_value *open = &pieces->open[pieces->depth - 1];
    pieces->key = (dt_value){DT_TEXT, .text = open->elements.type->members[open->elements.member].name};
    if (!dt_elements_next(&open->elements, &pieces->value)) {
        pieces->depth--;
        *out = open->id == DT_LIST ? ']' : '}';
        return 1;
    }
    if (open->id == DT_MAP) {
        if (pieces->value.type == DT_BYTES) pieces->key.type = DT_BYTES;
        pieces->key.text = dt_value_spell(&pieces->value, pieces->key_text);
        if (!dt_elements_next(&open->elements, &pieces->value)) pieces->value.is_null = true;
    }
    pieces->has_key = open->id != DT_LIST;
    pieces->has_value = true;
    *out = ',';
    size_t size = open->has_begun;
    open->has_begun = true;
    return size;
}

size_t dt_json_next_piece(dt_json_pieces *pieces, char out[DT_JSON_PIECE_BYTES], dt_fuel *fuel) {
    dt_burn(fuel, 30);
    if (!pieces->has_value) return move_on(pieces, out);
    if (!pieces->has_key) return put_value(pieces, out, fuel);
    size_t size = put_scalar(pieces, pieces->key, &pieces->has_key, out);
    out[size] = ':';
    return size + !pieces->has_key;
}
