/* extract.c: the extract verb. It adds no node of its own. One column holds where the groups lie, and each group is cut
 * out by that, so a row is matched once and a group that nothing reads costs nothing.
 *
 *     compute group(line, spans, 1) as ip, cast(group(line, spans, 2) as int64) as status
 *       filter spans is not null
 *         compute match(line, pattern) as spans
 */
#include "expr/functions/regexp.h"
#include "logical/bind.h"
#include "types/decimal.h"
#include "types/name.h"

typedef enum on_error { ON_ERROR_FAIL, ON_ERROR_SKIP, ON_ERROR_NULL } on_error;

typedef struct extraction_binding {
    dt_extraction match;
    uint32_t text, spans;   /* Columns. */
    dt_condition *converts; /* For `skip`: that each typed group has converted. */
} extraction_binding;

static on_error on_error_of(const dt_verb_call *verb) {
    return (on_error)dt_options_choice(verb->arguments, "on_error", DT_EXTRACT_ERROR_CHOICES, ON_ERROR_FAIL);
}

static const dt_options *types_of(const dt_verb_call *verb) {
    const dt_option *types = dt_options_last(verb->arguments, "types");
    return types ? types->group : NULL;
}

static const dt_expr *column_expr(dt_logical_plan *plan, uint32_t id) {
    return id ? dt_expr_column(plan->lasting, &plan->columns[id].field) : NULL;
}

static const dt_expr *is_null(dt_logical_plan *plan, uint32_t id) {
    return dt_expr_call(plan->lasting, "is null", (const dt_expr *[]){column_expr(plan, id)}, 1);
}

/* That `result` has a value. Unless `source` is 0, also true where that has none. */
static void require_value(dt_logical_plan *plan, dt_condition **conditions, uint32_t result, uint32_t source) {
    const dt_expr *has_value = dt_expr_call(plan->lasting, "not", (const dt_expr *[]){is_null(plan, result)}, 1);
    dt_conditions_add(plan, conditions,
                      source ? dt_expr_or(plan->lasting, has_value, is_null(plan, source)) : has_value);
}

static void apply_conditions(dt_verb_call *verb, dt_condition *conditions) {
    dt_apply_computed(verb, 0);
    const dt_logical_class *kind = on_error_of(verb) == ON_ERROR_SKIP ? &dt_skip_class : &dt_filter_class;
    dt_filter_node *filter = conditions ? dt_logical_new(verb->plan, kind, sizeof *filter) : NULL;
    if (!filter) return;
    filter->conditions = conditions;
    dt_apply(&verb->inputs[0], &filter->node);
}

static dt_status check_names(const dt_extraction *match, const dt_options *types, dt_error *error) {
    bool has_name = false;
    for (uint32_t i = 0; i < match->group_count; i++) has_name |= match->names[i].size > 0;
    if (!has_name) return dt_fail(error, DT_BAD_OPTION, "the pattern has no named group; write one as (?<name>...)");
    for (const dt_option *type = dt_options_first(types, NULL); type; type = type->next) {
        dt_suggestion suggestion = {.wrong = type->key};
        bool is_known = dt_slice_is(type->key, "*");
        for (uint32_t i = 0; i < match->group_count; i++) is_known |= dt_slice_equals(type->key, match->names[i]);
        if (type->kind != DT_OPTION_TEXT)
            return dt_fail(error, DT_BAD_OPTION, "`types` must give %s a type by its name", dt_quote(type->key).text);
        if (is_known) continue;
        for (uint32_t i = 0; i < match->group_count; i++) dt_suggestion_offer(&suggestion, match->names[i]);
        dt_fail(error, DT_BAD_OPTION, "`types` names %s, but the pattern has no such group", dt_quote(type->key).text);
        dt_suggestion_append(&suggestion, error);
        return DT_BAD_OPTION;
    }
    return DT_OK;
}

/* For a fault in the pattern or the options, which has been worded. */
static bool check_argument(dt_logical_plan *plan, dt_status status) {
    if (status == DT_OK || status == DT_NO_MEMORY) return dt_logical_check(plan, status);
    dt_error_prepend(plan->context->error, "extract: ");
    return dt_logical_check(plan, plan->context->error->code = DT_BAD_OPTION);
}

static void apply_match(dt_verb_call *verb, extraction_binding *self, const dt_expr *text) {
    dt_logical_plan *plan = verb->plan;
    dt_error *error = plan->context->error;
    dt_type type = dt_expr_type(text);
    if (type != DT_TEXT && type != DT_JSON && type != DT_NULL) {
        dt_logical_check(
            plan, dt_syntax_fail(verb->item.syntax, error, "extract takes a text, not %s", dt_spell_type(type).text));
        return;
    }
    self->text =
        dt_compute(plan, &verb->computed[0], verb->item.syntax->span, dt_expr_convert(plan->lasting, text, DT_TEXT));
    if (!dt_logical_has(plan, text = column_expr(plan, self->text))) return;
    on_error mode = on_error_of(verb);
    dt_slice pattern = dt_options_text(verb->arguments, "pattern", "");
    if (!check_argument(
            plan, dt_expr_extraction(&verb->rows[0], text, pattern, mode == ON_ERROR_FAIL, &self->match, error)) ||
        !check_argument(plan, check_names(&self->match, types_of(verb), error)))
        return;
    self->spans = dt_compute(plan, &verb->computed[0], dt_slice_of("spans"), self->match.spans);
    /* Where a mismatch fails, the filter keeps every row. It has them matched even if no group is read. */
    dt_condition *matches = NULL;
    if (mode != ON_ERROR_NULL) require_value(plan, &matches, self->spans, mode == ON_ERROR_FAIL ? self->text : 0);
    apply_conditions(verb, matches);
}

static uint32_t convert_group(dt_verb_call *verb, uint32_t group, dt_type type) {
    dt_logical_plan *plan = verb->plan;
    dt_field field = plan->columns[group].field;
    bool or_null = on_error_of(verb) != ON_ERROR_FAIL;
    if (dt_type_is_exact(type))
        return dt_compute(plan, &verb->computed[0], field.name,
                          dt_expr_read_exactly(plan->lasting, column_expr(plan, group), type, or_null));
    dt_string cast = {.memory = plan->context->memory};
    dt_string_format(&cast, "%scast(\"%.*s\" as ", or_null ? "try_" : "", DT_SLICE_ARGS(field.name));
    dt_type_write(&cast, type);
    dt_string_append(&cast, (dt_slice){")", sizeof ")"});
    const dt_expr *value = cast.failed ? NULL : dt_expr_from_text(plan->lasting, cast.data, &field, 1);
    dt_string_clear(&cast);
    return dt_compute(plan, &verb->computed[0], field.name, value);
}

static void add_group_column(dt_verb_call *verb, extraction_binding *self, uint32_t index) {
    dt_logical_plan *plan = verb->plan;
    dt_slice name = self->match.names[index];
    dt_slice wanted = dt_options_text(types_of(verb), name.data, dt_options_text(types_of(verb), "*", "text").data);
    dt_type type;
    if (!check_argument(plan, dt_type_parse(plan->context->memory, wanted, &type, plan->context->error))) return;
    const dt_expr *text =
        dt_expr_extracted_group(plan->lasting, column_expr(plan, self->text), column_expr(plan, self->spans), index + 1,
                                !dt_type_is_text(type) || type == DT_JSON);
    uint32_t group = dt_compute_anew(plan, &verb->computed[0], name, text);
    uint32_t column = group && type != DT_TEXT ? convert_group(verb, group, type) : group;
    if (!column) return;
    if (column != group && on_error_of(verb) == ON_ERROR_SKIP) require_value(plan, &self->converts, column, group);
    dt_name_new_column(verb, &verb->names[0], name, column); /* To refuse two groups of one name. */
    dt_name_or_replace_column(plan, &verb->inputs[0].scope, name, column);
    dt_burn(plan->fuel, column == group ? 1000 : 20000);
}

void dt_verb_extract(dt_verb_call *verb) {
    extraction_binding *self = dt_verb_state(verb, sizeof *self);
    if (!self) return;
    if (dt_next_step(verb) && !dt_options_first(verb->arguments, "column"))
        check_argument(verb->plan, dt_fail(verb->plan->context->error, DT_BAD_OPTION, "`column` is missing"));
    while (dt_next_item(verb, "column", DT_ITEM_PLAIN, &verb->rows[0])) {
        if (dt_options_next(verb->argument, "column")) continue; /* The last counts. */
        const dt_expr *text = dt_bind_item(verb, &verb->rows[0]);
        if (text) apply_match(verb, self, text);
    }
    for (uint32_t i; dt_next_index(verb, self->match.group_count, &i);)
        if (self->match.names[i].size) add_group_column(verb, self, i);
    if (dt_next_step(verb)) apply_conditions(verb, self->converts);
}
