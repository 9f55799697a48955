/* explode.c: the explode verb. */
#include "logical/explode.h"
#include "logical/bind.h"
#include "types/name.h"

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

/* JSON gives text when its elements are to be cast, so that a string converts by its content. */
static dt_type element_type(dt_verb_call *verb, dt_type list, dt_type wanted) {
    dt_logical_plan *plan = verb->plan;
    if (list == DT_NULL || list == DT_TEXT || list == DT_JSON) return wanted && wanted != DT_JSON ? DT_TEXT : DT_JSON;
    if (dt_type_id(list) == DT_LIST) return dt_type_nested(list)->members[0].type;
    dt_type entry = DT_NULL;
    if (dt_type_id(list) == DT_MAP) {
        const dt_member *members = dt_type_nested(list)->members;
        dt_member fields[] = {{dt_slice_of("key"), members[0].type}, {dt_slice_of("value"), members[1].type}};
        dt_logical_check(plan,
                         dt_nested_type_new(plan->context->memory, DT_STRUCT, fields, 2, &entry, plan->context->error));
    } else {
        plan->status = dt_syntax_fail(verb->item.syntax, plan->context->error,
                                      "explode takes a list, a map or a JSON array, not %s", dt_spell_type(list).text);
    }
    return entry;
}

/* The list of a split is never made: the node reads the text and the separator, so a text of any size is split. */
static void read_list(dt_verb_call *verb, dt_logical *node, const dt_expr *list) {
    dt_logical_plan *plan = verb->plan;
    const dt_expr *parts[2] = {dt_expr_type(list) == DT_NULL ? dt_expr_convert(plan->lasting, list, DT_TEXT) : list};
    uint32_t count = dt_expr_split_call(list, "string_split", parts) ? 2 : 1;
    for (uint32_t i = 0; i < count; i++)
        dt_ids_add(plan, &node->reads, dt_compute(plan, &verb->computed[0], verb->item.syntax->span, parts[i]));
}

static uint32_t convert_element(dt_verb_call *verb, uint32_t element, dt_type wanted) {
    dt_logical_plan *plan = verb->plan;
    dt_field field = plan->columns[element].field;
    if (!wanted || field.type == wanted) return element;
    if (!dt_cast_exists(field.type, wanted))
        dt_logical_fail(plan, DT_BAD_OPTION, "explode: the elements are %s, which cannot be cast to %s",
                        dt_spell_type(field.type).text, dt_spell_type(wanted).text);
    const dt_expr *value = dt_column_reference(plan, element);
    if (field.type == DT_JSON) value = dt_expr_convert(plan->lasting, value, DT_TEXT);
    return dt_compute(plan, &verb->computed[0], field.name, dt_expr_convert(plan->lasting, value, wanted));
}

/* Like `with`, the element takes the place of a column of its name. */
static void apply_explode(dt_verb_call *verb, dt_explode_node *explode, const dt_expr *list) {
    dt_logical_plan *plan = verb->plan;
    dt_relation *relation = &verb->inputs[0];
    dt_type wanted = DT_NULL;
    dt_slice type_name = dt_options_text(verb->arguments, "type", ""),
             index = dt_options_text(verb->arguments, "index", "");
    if (type_name.size &&
        !dt_logical_check(plan, dt_type_parse(plan->context->memory, type_name, &wanted, plan->context->error)))
        return;
    dt_field element = {dt_item_name(verb, &relation->scope), .type = element_type(verb, dt_expr_type(list), wanted)};
    read_list(verb, &explode->node, list);
    dt_apply_computed(verb, 0);
    dt_apply(relation, &explode->node);

    explode->is_outer = dt_options_bool(verb->arguments, "outer", false);
    explode->label = verb->item.syntax->span;
    explode->element = dt_define_column(plan, &explode->node, element);
    if (index.size) explode->index = dt_define_column(plan, &explode->node, (dt_field){index, .type = DT_INT64});
    if (plan->status != DT_OK) return;
    dt_name_or_replace_column(plan, &relation->scope, element.name, convert_element(verb, explode->element, wanted));
    if (index.size) dt_name_new_column(verb, &relation->scope, index, explode->index);
    dt_apply_computed(verb, 0);
}

void dt_verb_explode(dt_verb_call *verb) {
    while (dt_next_item(verb, "expr", DT_ITEM_NAMED, &verb->rows[0])) {
        if (dt_options_next(verb->argument, "expr")) continue; /* The last counts. */
        const dt_expr *list = dt_bind_item(verb, &verb->rows[0]);
        dt_explode_node *explode = list ? dt_logical_new(verb->plan, &dt_explode_class, sizeof *explode) : NULL;
        if (explode) apply_explode(verb, explode, list);
    }
}
