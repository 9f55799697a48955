/* unpivot.c: the unpivot verb. */
#include "logical/reshape.h"

typedef struct unpivot_binding {
    dt_schema columns; /* That become rows. */
    dt_field value;
    bool is_named[]; /* By position in the input: whether `columns` or `keep` has it. */
} unpivot_binding;

static double estimate_unpivot(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return node->inputs[0]->rows * node->reads.count;
}

static void explain_unpivot(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    (void)plan;
    for (uint32_t i = 0; i < node->reads.count && dt_explain_item(text, " ", i, node->reads.count); i++)
        dt_explain_label(text, ((const dt_unpivot_node *)node)->names[i]);
}

const dt_logical_class dt_unpivot_class = {"unpivot", DT_PASSES_SOME_ROWS, .estimate = estimate_unpivot,
                                           .explain = explain_unpivot};

static void take_column(dt_verb_call *verb, unpivot_binding *self, dt_field column) {
    dt_logical_plan *plan = verb->plan;
    dt_type so_far = self->value.type;
    if (!dt_find_common_type(plan, so_far, column.type, &self->value.type)) {
        dt_logical_fail(
            plan, DT_BAD_EXPRESSION,
            "unpivot: column %s is %s and those before it are %s, so one column cannot hold them; cast them "
            "to one type, such as text, or leave one out",
            dt_quote(column.name).text, dt_spell_type(column.type).text, dt_spell_type(so_far).text);
    }
    self->value.inference = dt_inference_of_either(self->value.inference, column.inference);
    dt_logical_check(plan, dt_schema_add(&self->columns, &plan->arena, column) ? DT_OK : DT_NO_MEMORY);
}

/* The column that the present argument names. NULL after a failure. */
static const dt_field *note_named(dt_verb_call *verb, unpivot_binding *self) {
    const dt_scope *scope = &verb->inputs[0].scope;
    dt_error *error = verb->plan->context->error;
    const dt_field *field = dt_scope_resolve(scope, verb->argument->text, error);
    if (field && !self->is_named[field - scope->columns.fields]) {
        self->is_named[field - scope->columns.fields] = true;
        return field;
    }
    if (field) dt_fail(error, DT_BAD_EXPRESSION, "column %s is named twice", dt_quote(field->name).text);
    dt_error_prepend(error, "unpivot: ");
    dt_logical_check(verb->plan, DT_BAD_EXPRESSION);
    return NULL;
}

static uint32_t define_result(dt_verb_call *verb, const char *key, dt_field field) {
    field.name = dt_options_text(verb->arguments, key, key);
    if (!field.name.size) dt_logical_fail(verb->plan, DT_BAD_OPTION, "unpivot: `%s` must not be empty", key);
    uint32_t id = dt_define_column(verb->plan, verb->node, field);
    dt_name_new_column(verb, &verb->names[0], field.name, id);
    return id;
}

void dt_verb_unpivot(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_schema input = verb->inputs[0].scope.columns;
    dt_unpivot_node *unpivot = dt_verb_node(verb, &dt_unpivot_class, sizeof *unpivot);
    unpivot_binding *self = dt_verb_state(verb, sizeof *self + input.count * sizeof *self->is_named);
    if (!unpivot || !self) return;
    bool lists_columns = dt_options_first(verb->arguments, "columns"),
         lists_kept = dt_options_first(verb->arguments, "keep");
    while (dt_next_argument(verb, verb->arguments, "keep")) note_named(verb, self);
    while (dt_next_argument(verb, verb->arguments, "columns")) {
        const dt_field *column = note_named(verb, self);
        if (column) take_column(verb, self, *column);
    }
    for (uint32_t i; dt_next_index(verb, input.count, &i);) {
        if (self->is_named[i] != lists_columns) {
            dt_name_column(plan, &verb->names[0], input.fields[i].name, input.fields[i].id);
        } else if (!lists_columns) {
            take_column(verb, self, input.fields[i]);
        }
    }
    if (dt_next_step(verb)) {
        if (lists_columns && lists_kept)
            dt_logical_fail(plan, DT_BAD_OPTION, "unpivot takes `columns` or `keep`, not both");
        if (!self->columns.count)
            dt_logical_fail(plan, DT_BAD_EXPRESSION, "unpivot: no column is left to turn into rows");
        dt_logical_has(plan,
                       unpivot->names = dt_arena_alloc(plan->lasting, self->columns.count, sizeof *unpivot->names));
    }
    for (uint32_t i; dt_next_index(verb, self->columns.count, &i);) {
        dt_field column = self->columns.fields[i];
        if (column.type != self->value.type) {
            const dt_expr *value =
                dt_expr_convert(plan->lasting, dt_column_reference(plan, column.id), self->value.type);
            column.id = dt_compute(plan, &verb->computed[0], column.name, value);
        }
        unpivot->names[i] = column.name;
        dt_ids_add(plan, &unpivot->node.reads, column.id);
    }
    if (!dt_next_step(verb)) return;
    unpivot->keeps_nulls = dt_options_bool(verb->arguments, "keep_nulls", false);
    unpivot->name = define_result(verb, "name", (dt_field){.type = DT_TEXT});
    unpivot->value = define_result(verb, "value", self->value);
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], &unpivot->node);
    dt_take_names(verb, &verb->names[0]);
}
