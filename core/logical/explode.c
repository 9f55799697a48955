/* explode.c: the explode verb. Of `string_split` it takes the parts straight from the text, with no JSON between. */
#include "logical/explode.h"
#include "logical/bind.h"

#include <stdio.h>

/* A list is taken to have two elements. */
static double estimate_explode(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return 2 * node->inputs[0]->rows;
}

static void explain_explode(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    const dt_explode_node *explode = (const dt_explode_node *)node;
    dt_string_format(text, " %.*s as %.*s", DT_SLICE_ARGS(explode->label),
                     DT_SLICE_ARGS(plan->columns[explode->element].field.name));
}

const dt_logical_class dt_explode_class = {"explode", DT_PASSES_SOME_ROWS, .estimate = estimate_explode,
                                           .explain = explain_explode};

static bool is_a_split(const dt_syntax *syntax) {
    dt_slice name = syntax->name;
    return syntax->kind == DT_SYNTAX_CALL &&
           (dt_slice_is(name, "string_split") || dt_slice_is(name, "str_split") || dt_slice_is(name, "split"));
}

/* Has the node read a part of the item, which is bound already, as text. JSON is a kind of that. */
static void read_as_text(dt_verb_call *verb, dt_logical *node, const dt_syntax *syntax) {
    dt_logical_plan *plan = verb->plan;
    const dt_expr *expr = syntax->notes[DT_OVER_ROWS].bound;
    dt_type type = dt_expr_type(expr);
    if (plan->status == DT_OK && type != DT_NULL && type != DT_TEXT && type != DT_JSON)
        plan->status = dt_syntax_fail(syntax, plan->context->error, "explode takes a JSON array, not %s",
                                      dt_spell_type(type).text);
    if (type == DT_NULL) expr = dt_expr_convert(plan->lasting, expr, DT_TEXT);
    dt_ids_add(plan, &node->reads, dt_compute(plan, &verb->computed[0], syntax->span, expr));
}

static uint32_t convert_element(dt_verb_call *verb, uint32_t element, dt_type type) {
    dt_logical_plan *plan = verb->plan;
    dt_field field = plan->columns[element].field;
    if (field.type == type) return element;
    char cast[64];
    snprintf(cast, sizeof cast, "cast(element as %s)", dt_spell_type(type).text);
    const dt_expr *value =
        dt_expr_from_text(plan->lasting, cast, &(dt_field){dt_slice_of("element"), field.type, .id = element}, 1);
    return dt_compute(plan, &verb->computed[0], field.name, value);
}

/* Like `with`, the element takes the place of a column of its name. */
static void apply_explode(dt_verb_call *verb, dt_explode_node *explode) {
    dt_logical_plan *plan = verb->plan;
    dt_relation *relation = &verb->inputs[0];
    const dt_syntax *list = verb->item.syntax;
    bool splits = is_a_split(list);
    dt_type type = splits ? DT_TEXT : DT_JSON;
    dt_slice wanted = dt_options_text(verb->arguments, "type", ""),
             index = dt_options_text(verb->arguments, "index", "");
    if (wanted.size &&
        !dt_logical_check(plan, dt_type_parse(plan->context->memory, wanted, &type, plan->context->error)))
        return;
    read_as_text(verb, &explode->node, splits ? list->arguments[0] : list);
    if (splits) read_as_text(verb, &explode->node, list->arguments[1]);
    dt_apply_computed(verb, 0);
    dt_apply(relation, &explode->node);

    dt_slice name = dt_item_name(verb, &relation->scope);
    explode->as_text = splits || type != DT_JSON;
    explode->is_outer = dt_options_bool(verb->arguments, "outer", false);
    explode->label = list->span;
    explode->element =
        dt_define_column(plan, &explode->node, (dt_field){name, .type = explode->as_text ? DT_TEXT : DT_JSON});
    if (index.size) explode->index = dt_define_column(plan, &explode->node, (dt_field){index, .type = DT_INT64});
    if (plan->status != DT_OK) return;
    dt_name_or_replace_column(plan, &relation->scope, name, convert_element(verb, explode->element, type));
    if (index.size) dt_name_new_column(verb, &relation->scope, index, explode->index);
    dt_apply_computed(verb, 0);
}

void dt_verb_explode(dt_verb_call *verb) {
    while (dt_next_item(verb, "expr", DT_ITEM_NAMED, &verb->rows[0])) {
        if (dt_options_next(verb->argument, "expr") || !dt_bind_item(verb, &verb->rows[0]))
            continue; /* The last counts. */
        dt_explode_node *explode = dt_logical_new(verb->plan, &dt_explode_class, sizeof *explode);
        if (explode) apply_explode(verb, explode);
    }
}
