/* asof.c: an as-of join has one inequality, and numbers its right rows so that a tie has one winner. Its tolerance is a
 * condition on the nearest pair: if that is too far apart, so are all others. */
#include "logical/asof.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/utf8.h"
#include "types/interval.h"

static bool is_in_schema(void *schema, uint32_t id) { return dt_schema_find_id(schema, id) != DT_NO_COLUMN; }

static bool is_of_side(dt_verb_call *verb, const dt_expr *expr, int side) {
    return dt_expr_has_columns(expr) && dt_expr_all_columns(expr, is_in_schema, &verb->inputs[side].scope.columns);
}

static bool has_no_values(void *plan, uint32_t id) {
    return ((dt_logical_plan *)plan)->columns[id].field.type == DT_NULL;
}

/* ---- The tolerance ---- */

typedef struct tolerance {
    bool is_interval;
    char text[DT_SPELLING_MAX + sizeof "interval ''"]; /* As a literal. */
} tolerance;

/* False unless it is a finite number or an interval, and not negative. */
static bool read_tolerance(const dt_option *option, tolerance *out) {
    dt_value value = {.type = DT_INTERVAL};
    char room[DT_PACKED_MAX], scratch[DT_SPELLING_MAX];
    double number;
    if (option->kind == DT_OPTION_INT) {
        value = (dt_value){DT_INT64, .integer = option->integer};
    } else if (option->kind == DT_OPTION_FLOAT) {
        value = (dt_value){DT_FLOAT64, .real = option->real};
    } else if (dt_parse_float64(option->text.data, option->text.size, &number)) {
        value = (dt_value){DT_FLOAT64, .real = number};
    } else if (!dt_type_describe(DT_INTERVAL)->parse(dt_slice_trim(option->text), &value, room)) {
        return false;
    }
    out->is_interval = value.type == DT_INTERVAL;
    dt_slice spelled = dt_value_spell(&value, scratch);
    snprintf(out->text, sizeof out->text, out->is_interval ? "interval '%.*s'" : "%.*s", (int)spelled.size,
             spelled.data);
    if (value.type != DT_INTERVAL)
        return value.type == DT_INT64 ? value.integer >= 0 : isfinite(value.real) && value.real >= 0;
    dt_interval interval = dt_interval_unpack(value.text);
    return interval.months >= 0 && interval.micros >= 0;
}

static void add_tolerance(dt_verb_call *verb, dt_join_node *join, const dt_option *option) {
    dt_logical_plan *plan = verb->plan;
    const dt_join_inequality *nearest = &join->inequalities[0];
    dt_field fields[2] = {plan->columns[nearest->columns[nearest->lesser_side]].field,
                          plan->columns[nearest->columns[!nearest->lesser_side]].field};
    fields[0].name = dt_slice_of("earlier");
    fields[1].name = dt_slice_of("later");
    dt_type type = fields[0].type;
    tolerance most;
    if (!read_tolerance(option, &most)) {
        dt_logical_fail(plan, DT_BAD_OPTION,
                        "join: `tolerance` must be a number, or an interval such as \"5 minutes\", and not negative");
        return;
    }
    bool takes_interval = dt_type_is_datetime(type) || type == DT_TIME;
    bool takes_number = dt_type_is_number(type) || type == DT_DATE;
    if (type == DT_BYTES) { /* Also the type of a key, which the user has never seen. */
        dt_logical_fail(plan, DT_BAD_OPTION, "join: `tolerance` needs numbers or times in `asof`; cast to those");
        return;
    }
    if (!(most.is_interval ? takes_interval : takes_number)) {
        dt_logical_fail(plan, DT_BAD_OPTION, "join: `asof` compares values of type %s, so %s", dt_spell_type(type).text,
                        takes_interval ? "`tolerance` must be an interval such as \"5 minutes\""
                        : takes_number ? "`tolerance` must be a number"
                                       : "it takes no `tolerance`; cast them to numbers or times");
        return;
    }
    /* A month has no one length, so it is counted from the left row's time. Past the end of time, any row is near. */
    bool shifts = most.is_interval && dt_type_is_datetime(type);
    char text[sizeof most.text + 32];
    snprintf(text, sizeof text, "%s %s",
             !shifts                            ? "later - earlier <="
             : nearest->lesser_side == DT_RIGHT ? "earlier >= later -"
                                                : "later <= earlier +",
             most.text);
    const dt_expr *is_near = dt_expr_from_text(plan->lasting, text, fields, 2);
    dt_conditions_add(plan, &join->conditions, (shifts ? dt_expr_unless_false : dt_expr_try)(plan->lasting, is_near));
}

/* ---- The inequality ---- */

static void add_inequality(dt_verb_call *verb, dt_join_node *join, const dt_expr *condition) {
    dt_logical_plan *plan = verb->plan;
    dt_comparison comparison;
    bool is_inequality = dt_split_inequality(condition, &comparison);
    if (is_inequality && is_of_side(verb, comparison.operands[1], DT_LEFT))
        comparison = dt_comparison_mirrored(comparison);
    if (!is_inequality || !is_of_side(verb, comparison.operands[DT_LEFT], DT_LEFT) ||
        !is_of_side(verb, comparison.operands[DT_RIGHT], DT_RIGHT)) {
        dt_logical_check(plan, dt_syntax_fail(verb->item.syntax, plan->context->error,
                                              "`asof` must compare a value of each side with >=, >, <= or <, as in "
                                              "\"left.at >= right.at\"; equal keys go in `on`"));
        return;
    }
    dt_unify_comparison(plan->lasting, &comparison);
    dt_join_inequality *nearest = &join->inequalities[join->inequality_count++];
    *nearest = (dt_join_inequality){.lesser_side = comparison.lesser, comparison.is_strict};
    for (int side = DT_LEFT; side <= DT_RIGHT; side++)
        nearest->columns[side] = dt_compute(
            plan, &verb->computed[side], dt_name_of_bound(plan, comparison.operands[side]), comparison.operands[side]);
    join->ordinal = dt_apply_ordinal(plan, &verb->inputs[DT_RIGHT]);
    const dt_option *most = dt_options_last(verb->arguments, "tolerance");
    if (most && plan->status == DT_OK && !dt_expr_all_columns(condition, has_no_values, plan))
        add_tolerance(verb, join, most);
}

void dt_bind_asof(dt_verb_call *verb, dt_join_node *join, dt_binding *both) {
    const dt_options *arguments = verb->arguments;
    if (dt_next_step(verb)) {
        bool is_asof = dt_options_first(arguments, "asof");
        if (!is_asof && dt_options_first(arguments, "tolerance"))
            dt_logical_fail(verb->plan, DT_BAD_OPTION,
                            "join: `tolerance` needs `asof`, such as \"left.at >= right.at\"");
        if (is_asof && dt_options_first(arguments, "where"))
            dt_logical_fail(
                verb->plan, DT_BAD_OPTION,
                "join: `asof` takes no `where`; filter the right side before the join, or the pairs after it");
    }
    while (dt_next_item(verb, "asof", DT_ITEM_PLAIN, NULL)) {
        if (dt_options_next(verb->argument, "asof")) continue; /* The last counts. */
        if (dt_has_blank_input(verb)) {
            dt_conditions_add(verb->plan, &join->conditions, dt_expr_null(verb->plan->lasting, DT_BOOL));
            continue;
        }
        const dt_expr *condition = dt_bind_item_condition(verb, both);
        if (condition) add_inequality(verb, join, condition);
    }
}
