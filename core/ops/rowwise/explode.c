/* explode.c: walks each row's list, and can pause between any two elements, so its batches are bounded however long a
 * list is. Elements are views of the list's own text unless they have to be unescaped. */
/* Optimise: rows */
#include "ops/rowwise/explode.h"

#include "base/json.h"
#include "expr/expr.h"
#include "expr/functions/parts.h"

typedef struct exploder {
    dt_operator op;
    const dt_explode_spec *spec;
    dt_batch *input; /* Flat. */
    uint32_t row;
    bool is_in_row;
    int64_t index;     /* Of the row's next element. */
    size_t kept_bytes; /* What each of its elements adds, once a spillable has copied the kept columns. */
    dt_text_parts parts;
    dt_json_scanner elements;
    dt_elements nested;
} exploder;

/* The batch that is being made. */
typedef struct blast {
    uint32_t *rows; /* Of the input. */
    dt_vector *values, *indexes;
    uint32_t count, capacity;
    size_t bytes, max_bytes;
} blast;

static bool has_room(const blast *out) { return out->count < out->capacity && out->bytes < out->max_bytes; }

/* Ends the row whose value has been set. */
static DT_ALWAYS_INLINE void add_row(exploder *e, blast *out, size_t value_bytes) {
    if (out->indexes) out->indexes->ints[out->count] = e->index;
    out->rows[out->count++] = e->row;
    out->bytes += e->kept_bytes + value_bytes;
    e->index++;
}

/* dt_text_view with no branch on a short text's size, for text that has its slack. */
static DT_ALWAYS_INLINE dt_text view_with_slack(const char *data, size_t size) {
    static const uint8_t ones_then_zeros[2 * DT_TEXT_INLINE] = {255, 255, 255, 255, 255, 255,
                                                                255, 255, 255, 255, 255, 255};
    if (size > DT_TEXT_INLINE) return dt_text_view(data, size);
    const uint8_t *mask = ones_then_zeros + DT_TEXT_INLINE - size;
    uint64_t prefix = dt_load32(data) & dt_load32(mask);
    return (dt_text){.words = {size | prefix << 32, dt_load64(data + 4) & dt_load64(mask + 4)}};
}

/* ---- Parts of a text ---- */

static DT_ALWAYS_INLINE void add_parts(exploder *e, blast *out) {
    dt_text_parts parts = e->parts;
    for (dt_slice part; has_room(out) && dt_next_part(&parts, &part);) {
        out->values->texts[out->count] = view_with_slack(part.data, part.size);
        add_row(e, out, part.size);
    }
    e->parts = parts;
    e->is_in_row = parts.at != NULL;
}

/* ---- Elements of a list, and entries of a map, each of which is encoded as a struct of its key and value is ---- */

static void add_nested(exploder *e, blast *out) {
    dt_vector *values = out->values;
    while (e->nested.rest.size && has_room(out)) {
        dt_value element = {.text = e->nested.rest};
        if (e->nested.type->count == 1) {
            dt_elements_next(&e->nested, &element);
        } else {
            dt_elements_skip(&e->nested, 2);
            element.text.size -= e->nested.rest.size;
        }
        if (element.is_null) {
            dt_vector_set_null(values, out->count);
        } else if (dt_type_is_view(values->type)) {
            values->texts[out->count] = view_with_slack(element.text.data, element.text.size);
        } else {
            values->words[out->count] = element.word;
        }
        add_row(e, out, dt_type_is_view(values->type) ? element.text.size : 0);
    }
    e->is_in_row = e->nested.rest.size > 0;
}

/* ---- Elements of a JSON array ---- */

static bool set_element(const exploder *e, blast *out, dt_json_value element) {
    dt_vector *values = out->values;
    if (element.kind == DT_JSON_NULL) {
        dt_vector_set_null(values, out->count);
    } else if (values->type == DT_JSON) {
        values->texts[out->count] = view_with_slack(element.text, element.size);
    } else if (element.kind != DT_JSON_STRING) {
        return dt_vector_set_text(values, out->count, (dt_slice){element.text, element.size});
    } else if (!element.has_escapes) {
        return dt_vector_set_text(values, out->count, (dt_slice){element.text + 1, element.size - 2});
    } else {
        char *room = dt_vector_own_heap(values) ? dt_heap_alloc(values->heap, element.size) : NULL;
        if (!room) return false;
        values->texts[out->count] = dt_text_view(room, dt_expr_unescape(e->op.context, &element, room));
    }
    return true;
}

static dt_slice text_at(const exploder *e, uint32_t column) {
    return dt_text_slice(&e->input->columns[column]->texts[e->row]);
}

static dt_poll refuse_list(const exploder *e) {
    return dt_poll_fail(e->op.context, DT_BAD_DATA,
                        "explode: %s has the value %s, which is not a JSON array; filter such rows out, or split text "
                        "with string_split",
                        dt_quote(e->spec->name).text, dt_quote(text_at(e, e->spec->list)).text);
}

static dt_poll add_elements(exploder *e, blast *out) {
    while (has_room(out)) {
        dt_json_value element;
        e->is_in_row = dt_json_next_element(&e->elements, &element);
        if (!e->is_in_row) {
            bool is_whole =
                !e->elements.problem && dt_json_skip_space(e->elements.at, e->elements.end) == e->elements.end;
            return is_whole ? DT_POLL_READY : refuse_list(e);
        }
        if (!set_element(e, out, element)) return dt_poll_no_memory(e->op.context);
        add_row(e, out, element.size);
    }
    return DT_POLL_READY;
}

/* ---- Rows ---- */

static bool has_text(const exploder *e, uint32_t column) {
    return dt_vector_has_value(e->input->columns[column], e->row);
}

static bool is_nested(const exploder *e) { return dt_type_is_nested(e->input->columns[e->spec->list]->type); }

/* Leaves `is_in_row` false if the row has no list. */
static dt_poll enter_row(exploder *e) {
    const dt_explode_spec *spec = e->spec;
    e->index = 0;
    e->kept_bytes = 0;
    for (uint32_t i = 0; i < spec->kept_count; i++) {
        const dt_vector *kept = e->input->columns[spec->kept[i]];
        e->kept_bytes += dt_type_width(kept->type) + (kept->heap ? kept->texts[e->row].size : 0);
    }
    bool splits = spec->separator != DT_NO_COLUMN;
    if (!has_text(e, spec->list) || (splits && !has_text(e, spec->separator))) return DT_POLL_READY;
    dt_slice list = text_at(e, spec->list);
    if (splits) {
        e->parts = (dt_text_parts){list.data, list.data + list.size, text_at(e, spec->separator)};
        e->is_in_row = true;
        return DT_POLL_READY;
    }
    if (is_nested(e)) {
        e->nested = dt_elements_of(e->input->columns[spec->list]->type, list);
        e->is_in_row = true;
        return DT_POLL_READY;
    }
    e->elements = dt_json_scan(list.data, list.size);
    e->is_in_row = dt_json_enter_array(&e->elements);
    return e->is_in_row || dt_slice_is(list, "null") ? DT_POLL_READY : refuse_list(e);
}

static dt_poll add_rows(exploder *e, blast *out) {
    while (e->row < e->input->row_count && has_room(out)) {
        dt_poll poll = e->is_in_row ? DT_POLL_READY : enter_row(e);
        if (e->is_in_row && e->spec->separator != DT_NO_COLUMN) {
            add_parts(e, out);
        } else if (e->is_in_row && is_nested(e)) {
            add_nested(e, out);
        } else if (e->is_in_row) {
            poll = add_elements(e, out);
        }
        if (poll != DT_POLL_READY || e->is_in_row) return poll;
        if (e->index == 0 && e->spec->is_outer) {
            add_row(e, out, 0);
            dt_vector_set_null(out->values, out->count - 1);
            if (out->indexes) dt_vector_set_null(out->indexes, out->count - 1);
        }
        e->row++;
    }
    return DT_POLL_READY;
}

static dt_poll fill_batch(exploder *e, dt_batch *batch, dt_fuel *fuel) {
    const dt_explode_spec *spec = e->spec;
    dt_context *context = e->op.context;
    uint32_t rows[DT_MAX_BATCH_ROWS];
    blast out = {rows, .capacity = context->batch_rows, .max_bytes = context->batch_bytes / 2};
    dt_vector **made = &batch->columns[spec->kept_count];
    out.values = made[0] = dt_vector_new(context->memory, spec->type, out.capacity);
    if (spec->has_index) out.indexes = made[1] = dt_vector_new(context->memory, DT_INT64, out.capacity);
    if (!out.values || (spec->has_index && !out.indexes)) return dt_poll_no_memory(context);
    bool splits = spec->separator != DT_NO_COLUMN;
    bool takes_parts = splits || spec->type == DT_JSON || (is_nested(e) && dt_type_is_view(spec->type));
    if (takes_parts) out.values->heap = dt_heap_retain(e->input->columns[spec->list]->heap);

    uint32_t first_row = e->row;
    dt_poll poll = add_rows(e, &out);
    dt_burn(fuel, (e->row - first_row + out.count) * (UINT64_C(10) + spec->kept_count) + out.bytes / (splits ? 4 : 1));
    batch->row_count = out.count;
    batch->partition = e->input->partition;
    for (uint32_t i = 0; poll == DT_POLL_READY && out.count && i < spec->kept_count; i++) {
        batch->columns[i] = dt_vector_pick(e->input->columns[spec->kept[i]], rows, out.count);
        if (!batch->columns[i]) poll = dt_poll_no_memory(context);
    }
    return poll;
}

/* Not inlined, so that its scratch is not on the stack while the input is pulled. May leave `*out` NULL. */
static DT_NO_INLINE dt_poll make_batch(exploder *e, dt_fuel *fuel, dt_batch **out) {
    dt_batch *batch = dt_batch_new(e->op.context->memory, e->spec->kept_count + 1 + e->spec->has_index, 0);
    dt_poll poll = batch ? fill_batch(e, batch, fuel) : dt_poll_no_memory(e->op.context);
    *out = poll == DT_POLL_READY && batch && batch->row_count ? batch : NULL;
    if (!*out) dt_batch_free(batch);
    return poll;
}

static void exploder_clear(dt_operator *op) {
    exploder *e = (exploder *)op;
    dt_batch_free(e->input);
    e->input = NULL;
    e->row = 0;
}

static dt_poll exploder_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    exploder *e = (exploder *)op;
    for (;;) {
        dt_poll poll = e->input ? DT_POLL_READY : dt_pull(op->inputs[0], fuel, &e->input);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(e->input)) return dt_poll_no_memory(op->context);
        poll = make_batch(e, fuel, out);
        if (e->row == e->input->row_count) exploder_clear(op);
        if (poll != DT_POLL_READY || *out) return poll;
    }
}

dt_operator *dt_explode_new(dt_context *context, const dt_explode_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = exploder_next, .clear = exploder_clear};
    exploder *e = dt_operator_new(context, &methods, sizeof *e, input, NULL);
    if (e) e->spec = spec;
    return (dt_operator *)e;
}
