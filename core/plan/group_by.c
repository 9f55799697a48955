/* group_by.c: the verbs aggregate and distinct. An item of `agg` is an expression over keys and aggregate calls. */
#include "logical/binders.h"
#include "plan/aggregate.h"

typedef struct group_scope {
    dt_scope scope; /* Over the keys. */
    dt_plan *plan;
    const dt_schema *input;
    dt_grouping grouping;
    const dt_syntax **spellings; /* Of each column of the grouping's output. */
} group_scope;

static bool remember_spelling(group_scope *groups, const dt_syntax *syntax) {
    uint32_t count = groups->grouping.output.count - 1;
    groups->spellings = dt_arena_extend(&groups->plan->arena, groups->spellings, count, sizeof *groups->spellings);
    if (groups->spellings) groups->spellings[count] = syntax;
    return groups->spellings != NULL;
}

dt_status dt_bind_aggregate_call(dt_scope *rows, const dt_syntax *syntax, dt_aggregate_call *call,
                                 const dt_expr **arguments, const dt_expr **filter, dt_error *error) {
    bool counts_rows = dt_slice_is(syntax->name, "count") && syntax->argument_count == 1 && !syntax->distinct &&
                       syntax->arguments[0]->kind == DT_SYNTAX_STAR;
    *call = (dt_aggregate_call){.function = dt_aggregate_find(syntax->name),
                                .argument_count = counts_rows ? 0 : syntax->argument_count,
                                .distinct = syntax->distinct,
                                .label = syntax->span};
    if (call->argument_count > DT_MAX_AGGREGATE_ARGUMENTS) {
        dt_fail(error, DT_BAD_EXPRESSION, "%.*s does not take so many arguments", DT_SLICE_ARGS(syntax->name));
        return dt_syntax_blame(syntax, error);
    }
    dt_status status = syntax->filter ? dt_expr_bind_condition(rows, syntax->filter, filter, error) : DT_OK;
    for (uint32_t i = 0; i < call->argument_count && status == DT_OK; i++) {
        status = dt_expr_bind(rows, syntax->arguments[i], &arguments[i], error);
    }
    return status;
}

static dt_status bind_call(group_scope *groups, const dt_syntax *syntax, dt_error *error) {
    dt_plan *plan = groups->plan;
    dt_scope rows = dt_plan_scope(plan, groups->input);
    dt_aggregate_call call;
    const dt_expr *arguments[DT_MAX_AGGREGATE_ARGUMENTS] = {0};
    const dt_expr *filter = NULL;
    dt_status status = dt_bind_aggregate_call(&rows, syntax, &call, arguments, &filter, error);
    if (status != DT_OK) return status;
    if (dt_grouping_add_call(plan, &groups->grouping, call, arguments, filter) && remember_spelling(groups, syntax)) {
        return DT_OK;
    }
    return error->code != DT_OK ? dt_syntax_blame(syntax, error) : dt_fail_memory(plan->arena.memory, error);
}

static dt_status check_is_key(const group_scope *groups, const dt_syntax *column, dt_error *error) {
    uint32_t at;
    if (dt_schema_resolve(groups->scope.schema, column->name, &at, NULL) == DT_OK) return DT_OK;
    if (dt_schema_resolve(groups->input, column->name, &at, error) == DT_OK) {
        dt_fail(error, DT_BAD_EXPRESSION,
                "column %s has many values in a group; add it to group_by, or put it in an aggregate such as first()",
                dt_quote(column->name).text);
    }
    return dt_syntax_blame(column, error);
}

static dt_status intercept_groups(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    group_scope *groups = (group_scope *)scope;
    const dt_schema *output = &groups->grouping.output;
    uint32_t at = 0;
    while (at < output->count && !dt_syntax_equals(groups->spellings[at], syntax)) at++;
    if (at == output->count) {
        if (syntax->kind == DT_SYNTAX_COLUMN) return check_is_key(groups, syntax, error);
        if (syntax->kind != DT_SYNTAX_CALL || syntax->window || !dt_aggregate_find(syntax->name)) return DT_OK;
        dt_status status = bind_call(groups, syntax, error);
        if (status != DT_OK) return status;
    }
    *out = dt_expr_column(scope->arena, &output->fields[at]);
    return *out ? DT_OK : dt_fail_memory(scope->arena->memory, error);
}

dt_node *dt_verb_aggregate(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_error *error = plan->context->error;
    dt_schema keys = {0};
    group_scope groups = {dt_plan_scope(plan, &keys), plan, .input = &inputs[0]->schema};
    groups.scope.intercept = intercept_groups;
    dt_item item = {0};
    for (const dt_option *o = dt_options_first(arguments, "key"); o; o = dt_options_next(o, "key")) {
        const dt_expr *key = dt_bind_key(plan, o, DT_ITEM_NAMED, groups.input, &item);
        if (!dt_grouping_add_key(plan, &groups.grouping, dt_item_name(&item, key, groups.input), key)) return NULL;
        if (!remember_spelling(&groups, item.syntax)) return NULL;
    }
    keys = groups.grouping.output;
    dt_projection results = {0};
    if (!dt_projection_add_all(plan, &results, &keys)) return NULL;
    for (const dt_option *o = dt_options_first(arguments, "expr"); o; o = dt_options_next(o, "expr")) {
        const dt_expr *result;
        if (dt_item_parse(&plan->arena, o, DT_ITEM_NAMED, NULL, &item, error) != DT_OK) return NULL;
        if (dt_expr_bind(&groups.scope, item.syntax, &result, error) != DT_OK) return NULL;
        if (dt_projection_add(plan, &results, item.name, result) == DT_NO_COLUMN) return NULL;
    }
    if (results.schema.count == 0) return dt_plan_fail(plan, DT_BAD_OPTION, "agg needs an aggregate, such as count(*)");
    dt_node *aggregate = dt_node_aggregate(plan, inputs[0], &groups.grouping);
    return dt_node_check_names(plan, dt_node_project(plan, aggregate, results), "agg");
}

static const dt_field *add_plain_call(dt_plan *plan, dt_grouping *grouping, const char *function,
                                      const dt_field *argument) {
    dt_aggregate_call call = {.function = dt_aggregate_find(dt_slice_of(function)),
                              .argument_count = argument != NULL,
                              .label = argument ? argument->name : dt_slice_of("count(*)")};
    const dt_expr *column = argument ? dt_expr_column(&plan->arena, argument) : NULL;
    return dt_grouping_add_call(plan, grouping, call, &column, NULL);
}

static bool add_column_key(dt_plan *plan, dt_grouping *grouping, const dt_field *field) {
    return dt_grouping_add_key(plan, grouping, field->name, dt_expr_column(&plan->arena, field));
}

dt_node *dt_node_distinct(dt_plan *plan, dt_node *input, bool counted) {
    if (!input) return NULL;
    dt_grouping grouping = {0};
    for (uint32_t i = 0; i < input->schema.count; i++) {
        if (!add_column_key(plan, &grouping, &input->schema.fields[i])) return NULL;
    }
    if (counted && !add_plain_call(plan, &grouping, "count", NULL)) return NULL;
    return grouping.output.count ? dt_node_aggregate(plan, input, &grouping) : dt_node_limit(plan, input, 1);
}

/* A key stands for its column, unless it is a float, whose zero has two spellings. */
static const dt_field *first_of_group(dt_plan *plan, dt_grouping *grouping, const dt_field *field) {
    bool is_key = dt_schema_find_id(&grouping->output, field->id) != DT_NO_COLUMN;
    return is_key && field->type != DT_FLOAT64 ? field : add_plain_call(plan, grouping, "first", field);
}

dt_node *dt_verb_distinct(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    if (!dt_options_first(arguments, "key")) return dt_node_distinct(plan, inputs[0], false);
    dt_keys keys = {0};
    dt_node *input = dt_node_ordinal(plan, dt_bind_keys(plan, arguments, "key", DT_ITEM_PLAIN, inputs[0], &keys));
    if (!input) return NULL;
    const dt_schema *schema = &input->schema;
    dt_grouping grouping = {0};
    for (uint32_t i = 0; i < keys.count; i++) {
        if (!add_column_key(plan, &grouping, &schema->fields[dt_schema_find_id(schema, keys.items[i].column)]))
            return NULL;
    }
    dt_schema columns = {0};
    for (uint32_t i = 0; i < inputs[0]->schema.count; i++) {
        const dt_field *first = first_of_group(plan, &grouping, &schema->fields[i]);
        if (!first || !dt_schema_add(&columns, &plan->arena, *first)) return NULL;
    }
    const dt_field *ordinal = add_plain_call(plan, &grouping, "first", &schema->fields[schema->count - 1]);
    if (!ordinal) return NULL;
    dt_node *firsts = dt_node_aggregate(plan, input, &grouping);
    return dt_node_pick(plan, dt_node_restore_order(plan, firsts, ordinal->id), &columns);
}
