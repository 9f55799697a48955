/* pivot.c: the pivot verb. Its first half aggregates by the keys and the value, so a row costs the same however many
 * values there are. Its second half spreads those groups over columns.
 *
 *     pivot by city
 *       aggregate sum(amount) by city, month
 *
 * Without `values`, the first half is an inner plan (job/inner.h), whose rows wait in a spool until all values are
 * known. So the input is read once in either case. */
#include "logical/group_by.h"
#include "logical/reshape.h"
#include "types/convert.h"

typedef struct pivot_binding {
    dt_group_binding groups;
    uint32_t value;        /* The column of `on`. */
    uint32_t first_result; /* The aggregates define the columns from this one on. */
    dt_ids cells, fills;   /* For each aggregate: its column, and that of its result for no rows. */
    dt_pivot_node *pivot;
    uint32_t named_count; /* Of the values. */
} pivot_binding;

static uint32_t aggregate_count_of(const dt_verb_call *verb) {
    return DT_MAX(dt_options_count(verb->arguments, "agg"), 1U);
}

/* ---- The first half. It gives the value, the keys, the cells and the fills. A cell is named for its columns' suffix.
 */

/* Stands for the result of an aggregate call over no rows. */
static bool replace_by_empty_result(void *state, const dt_expr *part, const dt_expr **out) {
    const pivot_binding *self = state;
    dt_logical_plan *plan = self->groups.verb->plan;
    uint32_t id = dt_expr_column_id(part);
    if (id == DT_NO_COLUMN || id < self->first_result || plan->columns[id].definer != self->groups.verb->node)
        return false;
    bool is_count = dt_aggregate_is_count(&plan->columns[id].call->spec.call);
    *out = dt_expr_value(plan->lasting, (dt_value){dt_expr_type(part), .is_null = !is_count});
    return true;
}

static void add_cell(dt_verb_call *verb, pivot_binding *self, dt_slice suffix, const dt_expr *cell) {
    dt_logical_plan *plan = verb->plan;
    if (!dt_logical_has(plan, cell)) return;
    const dt_expr *fill = dt_expr_rewrite(plan->lasting, cell, replace_by_empty_result, self);
    if (fill && !dt_expr_can_move(fill)) fill = dt_expr_try(plan->lasting, fill);
    dt_ids_add(plan, &self->cells, dt_compute(plan, &verb->computed[1], verb->item.name, cell));
    dt_ids_add(plan, &self->fills, dt_compute(plan, &verb->computed[1], dt_slice_of("if empty"), fill));
    if (plan->status == DT_OK) dt_name_column(plan, &verb->names[1], suffix, self->cells.items[self->cells.count - 1]);
}

/* Marks the columns that `on` and the aggregates take, as the optimiser will once the plan is bound. */
static void mark_taken_columns(dt_verb_call *verb) {
    dt_logical *computed = (dt_logical *)verb->computed[0];
    verb->node->number = 1;
    dt_aggregate_class.mark_reads(verb->plan, verb->node);
    if (computed) {
        computed->number = 1;
        dt_compute_class.mark_reads(verb->plan, computed);
    }
    dt_mark_read(verb->plan, verb->node, verb->node->keys.items[0].column);
}

static void group_by_other_columns(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_schema columns = verb->inputs[0].scope.columns;
    if (dt_next_step(verb)) mark_taken_columns(verb);
    for (uint32_t i; dt_next_index(verb, columns.count, &i);) {
        if (dt_is_read(plan, columns.fields[i].id)) continue;
        uint32_t shown = dt_add_group_key(plan, (dt_calls_node *)verb->node, &verb->computed[0], columns.fields[i].id);
        dt_name_column(plan, &verb->names[0], columns.fields[i].name, shown);
    }
    if (!dt_next_step(verb)) return;
    for (uint32_t id = 0; id < plan->column_count; id++) plan->columns[id].last_reader = 0;
    dt_burn(plan->fuel, UINT64_C(5) * plan->column_count);
}

static void name_groups(dt_verb_call *verb, const pivot_binding *self) {
    dt_logical_plan *plan = verb->plan;
    dt_scope *result = &verb->inputs[0].scope;
    dt_schema keys = verb->names[0].columns, named = verb->names[1].columns;
    dt_scope_clear(result);
    dt_name_column(plan, result, dt_slice_of("value"), self->value);
    for (uint32_t i = 0; i < keys.count; i++) dt_name_column(plan, result, keys.fields[i].name, keys.fields[i].id);
    for (uint32_t i = named.count - self->cells.count; i < named.count; i++)
        dt_name_column(plan, result, named.fields[i].name, named.fields[i].id);
    for (uint32_t i = 0; i < self->fills.count; i++)
        dt_name_column(plan, result, dt_slice_of("if empty"), self->fills.items[i]);
    dt_burn(plan->fuel, UINT64_C(100) * result->columns.count);
    dt_scope_clear(&verb->names[0]);
}

static void bind_groups(dt_verb_call *verb, pivot_binding *self) {
    dt_logical_plan *plan = verb->plan;
    dt_calls_node *aggregate = dt_verb_node(verb, &dt_aggregate_class, sizeof *aggregate);
    if (!aggregate) return;
    if (dt_next_step(verb) && dt_options_count(verb->arguments, "on") > 1)
        dt_logical_fail(plan, DT_BAD_OPTION,
                        "pivot: `on` is one expression; join several, as in \"year || '_' || month\"");
    dt_bind_group_keys(verb, &self->groups, "by");
    while (dt_next_item(verb, "on", DT_ITEM_PLAIN, &verb->rows[0])) {
        uint32_t id = dt_compute(plan, &verb->computed[0], verb->item.name, dt_bind_key(verb, &verb->rows[0]));
        if (id) self->value = dt_add_group_key(plan, aggregate, &verb->computed[0], id);
        self->first_result = plan->column_count;
    }
    while (dt_next_item(verb, "agg", DT_ITEM_NAMED, NULL)) {
        bool has_suffix = verb->item.has_alias || aggregate_count_of(verb) > 1;
        add_cell(verb, self, has_suffix ? verb->item.name : dt_slice_of(""), dt_bind_item(verb, &self->groups.binding));
    }
    if (dt_next_step(verb) && !self->cells.count)
        add_cell(verb, self, dt_slice_of(""),
                 dt_column_reference(plan, dt_add_plain_call(plan, aggregate, "count", 0)));
    if (!dt_options_first(verb->arguments, "by")) group_by_other_columns(verb);
    if (!dt_next_step(verb)) return;
    dt_apply_groups(verb, &self->groups);
    name_groups(verb, self);
}

/* ---- The second half ---- */

static void mark_reads_of_pivot(dt_logical_plan *plan, const dt_logical *node) {
    dt_ids shown = ((const dt_pivot_node *)node)->shown_keys;
    for (uint32_t i = 0; i < shown.count; i++) dt_mark_read(plan, node, shown.items[i]);
}

static double estimate_pivot(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return node->keys.count ? node->inputs[0]->rows / DT_MAX(((const dt_pivot_node *)node)->values->count, 1U) : 1;
}

static void explain_pivot(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    dt_string_format(text, " %u values", (unsigned)((const dt_pivot_node *)node)->values->count);
}

const dt_logical_class dt_pivot_class = {"pivot",
                                         DT_PASSES_GROUPS,
                                         DT_IGNORES_ORDER,
                                         .mark_reads = mark_reads_of_pivot,
                                         .estimate = estimate_pivot,
                                         .explain = explain_pivot};

/* A name that is taken gets _1, or the first such ending that is free. */
static void define_cell(dt_verb_call *verb, dt_pivot_node *pivot, dt_slice value, dt_field cell) {
    dt_logical_plan *plan = verb->plan;
    dt_string name = {.memory = plan->context->memory};
    dt_string_append(&name, value.size || cell.name.size ? value : dt_slice_of("(empty)"));
    if (cell.name.size) dt_string_format(&name, "_%.*s", DT_SLICE_ARGS(cell.name));
    size_t size = name.size;
    for (unsigned ending = 1; !name.failed && dt_scope_find(&verb->names[0], dt_string_slice(&name)); ending++) {
        name.size = size;
        dt_string_format(&name, "_%u", ending);
    }
    cell.name = name.failed ? (dt_slice){0} : dt_arena_copy(plan->lasting, dt_string_slice(&name));
    dt_string_clear(&name);
    if (dt_logical_has(plan, cell.name.data))
        dt_name_column(plan, &verb->names[0], cell.name, dt_define_column(plan, &pivot->node, cell));
    dt_burn(plan->fuel, 300 + size);
}

static void define_cells(dt_verb_call *verb, pivot_binding *self, dt_pivot_value *value) {
    dt_schema groups = verb->inputs[0].scope.columns;
    uint32_t count = self->pivot->aggregate_count;
    value->position = self->named_count++;
    for (uint32_t i = 0; i < count; i++)
        define_cell(verb, self->pivot, value->name, groups.fields[groups.count - 2 * count + i]);
}

static void add_given_value(dt_verb_call *verb, pivot_binding *self) {
    dt_logical_plan *plan = verb->plan;
    dt_error *error = plan->context->error;
    dt_pivot_values *values = self->pivot->values;
    dt_string room = {.memory = plan->context->memory}, scratch = room;
    char packed[DT_PACKED_MAX];
    dt_value given, value;
    dt_type type = verb->inputs[0].scope.columns.fields[0].type;
    dt_status status = dt_value_of_option(verb->argument, (dt_slice){0}, &given, packed)
                           ? dt_value_convert(&given, type ? type : given.type, 0, &room, &value, error)
                           : dt_fail(error, DT_BAD_DATA, "a list is no single value");
    if (status == DT_OK && dt_pivot_values_find(values, &value, &scratch, plan->fuel))
        status = dt_fail(error, DT_BAD_DATA, "%s is there twice", dt_value_quote(&given).text);
    dt_pivot_value *added = status == DT_OK ? dt_pivot_values_add(values, &value, &scratch, plan->fuel) : NULL;
    dt_string_clear(&room);
    dt_string_clear(&scratch);
    if (status == DT_BAD_DATA) {
        dt_error_prepend(error, "pivot: in `values`, ");
        plan->status = error->code = DT_BAD_OPTION;
    }
    dt_logical_has(plan, added);
    if (added) define_cells(verb, self, added);
}

static void start_pivot(dt_verb_call *verb, pivot_binding *self) {
    dt_logical_plan *plan = verb->plan;
    dt_pivot_values *values = verb->entry->found_values;
    uint64_t count = values ? values->count : dt_options_count(verb->arguments, "values");
    if (!values && (values = dt_arena_alloc(plan->lasting, 1, sizeof *values))) values->arena = plan->lasting;
    self->pivot = dt_logical_has(plan, values) ? dt_logical_new(plan, &dt_pivot_class, sizeof *self->pivot) : NULL;
    if (!self->pivot) return;
    self->pivot->values = values;
    count *= self->pivot->aggregate_count = aggregate_count_of(verb);
    if (count > DT_MOST_PIVOT_COLUMNS) {
        dt_logical_fail(plan, DT_BAD_OPTION,
                        "pivot: there would be %llu new columns, and the most is %d; give fewer `values`",
                        (unsigned long long)count, DT_MOST_PIVOT_COLUMNS);
    }
    if (plan->status == DT_OK) dt_reserve_columns(plan, (uint32_t)count);
}

void dt_bind_pivot_columns(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    pivot_binding *self = dt_verb_state(verb, sizeof *self);
    if (self && dt_next_step(verb)) start_pivot(verb, self);
    if (!self || !self->pivot) return;
    dt_pivot_node *pivot = self->pivot;
    dt_schema groups = verb->inputs[0].scope.columns;
    for (uint32_t i; dt_next_index(verb, groups.count, &i);) {
        dt_field field = groups.fields[i];
        if (i == 0 || i >= groups.count - 2 * pivot->aggregate_count) {
            dt_ids_add(plan, &pivot->node.reads, field.id);
            continue;
        }
        uint32_t key = dt_compute_key(plan, &verb->computed[0], field.id, DT_FOR_ORDER);
        dt_keys_add(plan, &pivot->node.keys, (dt_sort_key){.column = key});
        dt_ids_add(plan, &pivot->shown_keys, field.id);
        dt_name_column(plan, &verb->names[0], field.name, field.id);
    }
    if (dt_next_step(verb)) pivot->first_id = plan->column_count;
    while (dt_next_argument(verb, verb->arguments, "values")) add_given_value(verb, self);
    for (uint32_t i; dt_next_index(verb, verb->entry->found_values ? pivot->values->count : 0, &i);)
        define_cells(verb, self, pivot->values->items[i]);
    if (!dt_next_step(verb)) return;
    pivot->node.grouping_keys = pivot->node.keys.count;
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &pivot->node);
    dt_take_names(verb, &verb->names[0]);
}

void dt_verb_pivot(dt_verb_call *verb) {
    pivot_binding *self = dt_verb_state(verb, sizeof *self);
    if (self) bind_groups(verb, self);
    if (!dt_dataset_finds_values(verb->entry->dataset)) dt_bind_pivot_columns(verb);
}
