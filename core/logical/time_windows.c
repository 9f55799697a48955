/* time_windows.c: the verbs hop and session. A hop adds no node of its own, and holds no rows:
 *
 *     filter window_end > time
 *       compute bucket - offset as window_start, window_start + size as window_end
 *         explode [2 * every, every, 0] as offset
 *           compute time_bucket(every, time) as bucket
 */
#include "base/utf8.h"
#include "logical/explode.h"
#include "logical/reshape.h"
#include "types/interval.h"

enum { MOST_COPIES = 10000, SHORTEST_MONTH = 28, LONGEST_MONTH = 31 };

static const char *verb_name(const dt_verb_call *verb) { return verb->entry->dataset->verb->name; }

/* The option under `key`, which is months alone or shorter units alone. Zero after a failure. */
static dt_interval read_length(dt_verb_call *verb, const char *key) {
    dt_slice text = dt_options_text(verb->arguments, key, "");
    dt_interval length = {0};
    if (!dt_options_first(verb->arguments, key)) {
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "%s: `%s` is missing; give a length such as \"10 minutes\"",
                        verb_name(verb), key);
    } else if (!dt_interval_parse(dt_slice_trim(text), &length) || length.months < 0 || length.micros < 0 ||
               !length.months == !length.micros) {
        dt_logical_fail(verb->plan, DT_BAD_OPTION,
                        "%s: `%s` is %s; give a positive length in months or in shorter units, such as \"10 minutes\"",
                        verb_name(verb), key, dt_quote(text).text);
    }
    return verb->plan->status == DT_OK ? length : (dt_interval){0};
}

/* A loop that sets `*time` to the column of the verb's `time`. */
static void bind_time(dt_verb_call *verb, uint32_t *time) {
    dt_logical_plan *plan = verb->plan;
    while (dt_next_item(verb, "time", DT_ITEM_PLAIN, &verb->rows[0])) {
        const dt_expr *expr = dt_bind_key(verb, &verb->rows[0]);
        if (!expr) return;
        dt_type type = dt_expr_type(expr);
        if (type == DT_NULL || type == DT_JSON) {
            expr = dt_expr_convert(plan->lasting, expr, DT_TIMESTAMP);
        } else if (!dt_type_is_datetime(type)) {
            dt_fail(plan->context->error, DT_BAD_EXPRESSION,
                    "%s takes a timestamp or a date, not %s; convert it with cast, strptime or to_timestamp",
                    verb_name(verb), dt_spell_type(type).text);
            dt_inference_explain(dt_expr_inference(expr), plan->context->error);
            plan->status = dt_syntax_blame(verb->item.syntax, plan->context->error);
        }
        *time = dt_compute(plan, &verb->computed[0], verb->item.name, expr);
    }
}

/* ---- Hop ---- */

static dt_value interval_value(dt_interval interval, char room[DT_INTERVAL_BYTES]) {
    return (dt_value){DT_INTERVAL, .text = dt_interval_pack(interval, room)};
}

static const dt_expr *interval_constant(dt_logical_plan *plan, dt_interval interval) {
    char room[DT_INTERVAL_BYTES];
    return dt_expr_value(plan->lasting, interval_value(interval, room));
}

static const dt_expr *call(dt_logical_plan *plan, const char *name, const dt_expr *left, const dt_expr *right) {
    return dt_expr_call(plan->lasting, name, (const dt_expr *[]){left, right}, 2);
}

/* The most windows that can hold one time. */
static uint64_t count_copies(dt_interval size, dt_interval every) {
    if (size.months && every.months) return (uint64_t)(size.months - 1) / (uint64_t)every.months + 1;
    uint64_t longest = (uint64_t)size.months * LONGEST_MONTH * DT_MICROS_PER_DAY + (uint64_t)size.micros;
    uint64_t shortest = (uint64_t)every.months * SHORTEST_MONTH * DT_MICROS_PER_DAY + (uint64_t)every.micros;
    return (longest - 1) / DT_MAX(shortest, UINT64_C(1)) + 1;
}

/* How long before a row's own bucket each of its windows starts, from the earliest. */
static const dt_expr *list_offsets(dt_logical_plan *plan, dt_interval every, int64_t count) {
    dt_value list = {0};
    dt_string bytes = {.memory = plan->context->memory};
    char room[DT_INTERVAL_BYTES];
    dt_logical_check(plan, dt_nested_type_new(bytes.memory, DT_LIST, &(dt_member){.type = DT_INTERVAL}, 1, &list.type,
                                              plan->context->error));
    for (int64_t i = count; i-- > 0;) {
        dt_value offset =
            interval_value((dt_interval){(int32_t)(every.months * i), (int64_t)((uint64_t)every.micros * i)}, room);
        dt_element_append(&bytes, &offset);
    }
    list.text = dt_string_slice(&bytes);
    const dt_expr *offsets = plan->status == DT_OK && !bytes.failed ? dt_expr_value(plan->lasting, list) : NULL;
    dt_string_clear(&bytes);
    dt_burn(plan->fuel, UINT64_C(30) * count);
    return offsets;
}

/* Returns the start of each copy's window. */
static const dt_expr *apply_copies(dt_verb_call *verb, const dt_expr *bucket, dt_interval every, int64_t count) {
    dt_logical_plan *plan = verb->plan;
    dt_explode_node *explode = dt_logical_new(plan, &dt_explode_class, sizeof *explode);
    if (!explode) return NULL;
    explode->label = dt_slice_of("offsets");
    bucket = dt_column_reference(plan, dt_compute(plan, &verb->computed[0], dt_slice_of("bucket"), bucket));
    dt_ids_add(plan, &explode->node.reads,
               dt_compute(plan, &verb->computed[0], explode->label, list_offsets(plan, every, count)));
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &explode->node);
    explode->element = dt_define_column(plan, &explode->node, (dt_field){dt_slice_of("offset"), .type = DT_INTERVAL});
    return call(plan, "-", bucket, dt_column_reference(plan, explode->element));
}

static const dt_expr *add_bound(dt_verb_call *verb, const char *name, const dt_expr *value, bool is_date) {
    dt_logical_plan *plan = verb->plan;
    uint32_t id = dt_compute(plan, &verb->computed[0], dt_slice_of(name), value);
    const dt_expr *bound = dt_column_reference(plan, id);
    if (is_date && bound) {
        value = dt_expr_convert_exactly(plan->lasting, bound, DT_DATE);
        id = dt_compute(plan, &verb->computed[0], dt_slice_of(name), value);
    }
    dt_name_new_column(verb, &verb->inputs[0].scope, dt_slice_of(name), id);
    return bound;
}

void dt_verb_hop(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    uint32_t *column = dt_verb_state(verb, sizeof *column);
    bind_time(verb, column);
    if (!dt_next_step(verb)) return;
    dt_interval size = read_length(verb, "size");
    dt_interval every = dt_options_first(verb->arguments, "every") ? read_length(verb, "every") : size;
    uint64_t copies = plan->status == DT_OK ? count_copies(size, every) : 0;
    if (copies > MOST_COPIES) {
        dt_logical_fail(plan, DT_BAD_OPTION,
                        "hop: a row would be in %llu windows, and the most is %d; make `every` longer",
                        (unsigned long long)copies, MOST_COPIES);
    }
    const dt_expr *time = dt_column_reference(plan, *column);
    if (!time) return;
    bool is_date = dt_expr_type(time) == DT_DATE;
    if (is_date) time = dt_expr_convert(plan->lasting, time, DT_TIMESTAMP);
    is_date &= size.micros % DT_MICROS_PER_DAY == 0 && every.micros % DT_MICROS_PER_DAY == 0;
    const dt_expr *start = call(plan, "time_bucket", interval_constant(plan, every), time);
    if (copies > 1) start = apply_copies(verb, start, every, (int64_t)copies);
    start = add_bound(verb, "window_start", start, is_date);
    const dt_expr *end = add_bound(verb, "window_end", call(plan, "+", start, interval_constant(plan, size)), is_date);
    dt_apply_computed(verb, 0);
    dt_filter_node *filter = dt_logical_new(plan, &dt_filter_class, sizeof *filter);
    if (!filter) return;
    dt_conditions_add(plan, &filter->conditions, call(plan, ">", end, time));
    dt_apply(&verb->inputs[0], &filter->node);
}

/* ---- Session ---- */

const dt_logical_class dt_session_class = {"session", DT_PASSES_GROUPS, .order_use = DT_NEEDS_ORDER};

static uint64_t read_gap(dt_verb_call *verb, dt_type type) {
    dt_interval gap = read_length(verb, "gap");
    uint64_t micros = (uint64_t)gap.micros;
    if (gap.months) dt_logical_fail(verb->plan, DT_BAD_OPTION, "session: months differ in length; give `gap` in days");
    if (type == DT_TIMESTAMP_NS) return DT_MIN(micros, UINT64_MAX / 1000) * 1000;
    return type == DT_DATE ? micros / DT_MICROS_PER_DAY : micros;
}

static uint32_t define_bound(dt_verb_call *verb, const char *name, dt_type type) {
    uint32_t id = dt_define_column(verb->plan, verb->node, (dt_field){dt_slice_of(name), .type = type});
    dt_name_new_column(verb, &verb->inputs[0].scope, dt_slice_of(name), id);
    return id;
}

void dt_verb_session(dt_verb_call *verb) {
    dt_session_node *session = dt_verb_node(verb, &dt_session_class, sizeof *session);
    uint32_t *time = dt_verb_state(verb, sizeof *time);
    if (!session || !time) return;
    dt_bind_keys(verb, "by", DT_FOR_EQUALITY, &session->node.keys);
    bind_time(verb, time);
    if (!dt_next_step(verb)) return;
    dt_type type = verb->plan->columns[*time].field.type;
    session->gap = read_gap(verb, type);
    session->node.grouping_keys = session->node.keys.count;
    dt_keys_add(verb->plan, &session->node.keys, (dt_sort_key){.column = *time});
    session->start = define_bound(verb, "session_start", type);
    session->end = define_bound(verb, "session_end", type);
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &session->node);
}
