/* explode.c: the explode verb. Of `string_split` it takes the parts straight from the text, with no JSON between. */
#include "ops/rowwise/explode.h"
#include "logical/binders.h"
#include "plan/node.h"

#include <stdio.h>

typedef struct explode_node {
    dt_node node;
    dt_explode_spec spec; /* Its columns are ids until it is distributed. */
    dt_field element, index;
} explode_node;

static dt_node **explode_filter_target(dt_node *node, const dt_expr *condition) {
    return dt_expr_can_move(condition) && dt_expr_fits(condition, &node->inputs[0]->schema) ? &node->inputs[0] : NULL;
}

static bool set_columns(dt_plan *plan, explode_node *explode, const dt_schema *kept) {
    dt_schema columns = {0};
    explode->spec.kept_count = kept->count;
    bool is_set = dt_plan_append_columns(plan, &columns, *kept) &&
                  dt_schema_add(&columns, &plan->arena, explode->element) &&
                  (!explode->spec.has_index || dt_schema_add(&columns, &plan->arena, explode->index));
    explode->node.schema = columns;
    return is_set;
}

static dt_node *prune_explode(dt_plan *plan, dt_node *node, bool order_matters) {
    explode_node *explode = (explode_node *)node;
    dt_schema kept;
    if (!dt_needed_columns(plan, &node->inputs[0]->schema, &kept) || !set_columns(plan, explode, &kept)) return NULL;
    dt_need_column(plan, explode->spec.list);
    if (explode->spec.separator != DT_NO_COLUMN) dt_need_column(plan, explode->spec.separator);
    node->inputs[0] = dt_prune(plan, node->inputs[0], order_matters);
    return node->inputs[0] ? node : NULL;
}

static dt_node *distribute_explode(dt_plan *plan, dt_node *node) {
    dt_explode_spec *spec = &((explode_node *)node)->spec;
    const dt_schema *input = &node->inputs[0]->schema;
    spec->list = dt_schema_find_id(input, spec->list);
    spec->separator = dt_schema_find_id(input, spec->separator);
    spec->kept = dt_arena_alloc(&plan->arena, spec->kept_count, sizeof *spec->kept);
    for (uint32_t i = 0; spec->kept && i < spec->kept_count; i++) {
        spec->kept[i] = dt_schema_find_id(input, node->schema.fields[i].id);
    }
    node->flow.size = DT_MIN(2 * node->flow.size, DT_UNKNOWN_SIZE);
    return spec->kept ? node : NULL;
}

static dt_operator *build_explode(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_explode_new(work.context, &((const explode_node *)node)->spec, input) : NULL;
}

static void explain_explode(const dt_node *node, dt_string *text) {
    const explode_node *explode = (const explode_node *)node;
    dt_string_format(text, " %.*s as %.*s%s", DT_SLICE_ARGS(explode->spec.name), DT_SLICE_ARGS(explode->element.name),
                     explode->spec.is_outer ? ", outer" : "");
}

static bool is_a_split(const dt_syntax *syntax) {
    dt_slice name = syntax->name;
    return syntax->kind == DT_SYNTAX_CALL &&
           (dt_slice_is(name, "string_split") || dt_slice_is(name, "str_split") || dt_slice_is(name, "split"));
}

/* The id of a column that holds the expression as text, of which JSON is a kind. */
static uint32_t require_text(dt_plan *plan, dt_projection *columns, const dt_schema *input, const dt_syntax *syntax) {
    dt_scope scope = dt_plan_scope(plan, input);
    const dt_expr *expr;
    if (dt_expr_bind(&scope, syntax, &expr, plan->context->error) != DT_OK) return DT_NO_COLUMN;
    dt_type type = dt_expr_type(expr);
    if (type != DT_NULL && type != DT_TEXT && type != DT_JSON) {
        dt_syntax_fail(syntax, plan->context->error, "explode takes a JSON array, not %s", dt_type_name(type));
        return DT_NO_COLUMN;
    }
    return dt_projection_require(plan, columns, syntax->span,
                                 type == DT_NULL ? dt_expr_convert(&plan->arena, expr, DT_TEXT) : expr);
}

/* Like `with`, the element takes the place of a column of its name. */
static dt_node *name_output(dt_plan *plan, explode_node *explode, const dt_schema *input, dt_type type) {
    dt_field element = explode->element;
    const dt_expr *value = dt_expr_column(&plan->arena, &element);
    if (type != element.type) {
        char cast[32];
        snprintf(cast, sizeof cast, "cast(element as %s)", dt_type_name(type));
        value = dt_bind_text(plan, cast,
                             &(dt_schema){&(dt_field){dt_slice_of("element"), element.type, .id = element.id}, 1});
    }
    dt_projection output = {0};
    uint32_t place = DT_MIN(dt_schema_find(input, element.name), input->count);
    for (uint32_t i = 0; i < DT_MAX(input->count, place + 1); i++) {
        const dt_field *field = i == place ? &element : &input->fields[i];
        const dt_expr *expr = i == place ? value : dt_expr_column(&plan->arena, field);
        if (dt_projection_add(plan, &output, field->name, expr) == DT_NO_COLUMN) return NULL;
    }
    if (!dt_projection_add_all(plan, &output, &(dt_schema){&explode->index, explode->spec.has_index})) return NULL;
    return dt_node_check_names(plan, dt_node_project(plan, &explode->node, output), "explode");
}

dt_node *dt_verb_explode(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"explode",
                                          1,
                                          .filter_target = explode_filter_target,
                                          .prune = prune_explode,
                                          .distribute = distribute_explode,
                                          .build = build_explode,
                                          .explain = explain_explode};
    const dt_schema *input = &inputs[0]->schema;
    dt_item item = {0};
    dt_projection columns = {0};
    const dt_expr *list = dt_bind_item(plan, dt_options_last(arguments, "expr"), DT_ITEM_NAMED, input, &item);
    if (!list || !dt_projection_add_all(plan, &columns, input)) return NULL;
    bool splits = is_a_split(item.syntax);
    dt_type type = splits ? DT_TEXT : DT_JSON;
    dt_slice wanted = dt_options_text(arguments, "type", "");
    if (wanted.size && dt_type_parse(wanted, &type, plan->context->error) != DT_OK) return NULL;

    dt_slice index = dt_options_text(arguments, "index", "");
    dt_explode_spec spec = {require_text(plan, &columns, input, splits ? item.syntax->arguments[0] : item.syntax),
                            splits ? require_text(plan, &columns, input, item.syntax->arguments[1]) : DT_NO_COLUMN,
                            .as_text = splits || type != DT_JSON,
                            .has_index = index.size > 0,
                            .is_outer = dt_options_bool(arguments, "outer", false),
                            .name = item.syntax->span};
    if (spec.list == DT_NO_COLUMN || (splits && spec.separator == DT_NO_COLUMN)) return NULL;
    explode_node *explode =
        dt_node_new(plan, &methods, sizeof *explode, dt_node_project(plan, inputs[0], columns), NULL);
    if (!explode) return NULL;
    explode->spec = spec;
    explode->element = dt_plan_new_field(plan, dt_item_name(&item, list, input), spec.as_text ? DT_TEXT : DT_JSON);
    explode->index = dt_plan_new_field(plan, index, DT_INT64);
    return set_columns(plan, explode, input) ? name_output(plan, explode, input, type) : NULL;
}
