/* trial.h: runs the text of an expression on a few rows, and spells what comes of it. */
#ifndef DT_TESTS_EXPR_TRIAL_H
#define DT_TESTS_EXPR_TRIAL_H

#include "expr/expr.h"
#include "logical/bind_window.h"
#include "support/fixture.h"

static fixture *f;
static const dt_schema *schema;
static dt_scope scope; /* Of the schema. */
static dt_parsing parsing;
static dt_arena lasting; /* For what is bound. */
static dt_batch *batch;
static dt_options *arguments;
static dt_options *parameters; /* Add a "value" for each ? of the next expression. */

static inline void trial_reset_parameters(void) { parameters = dt_options_add_group(arguments, "expr", SIZE_MAX); }

static inline void trial_table(const char *columns, const char *rows) {
    dt_batch_free(batch);
    schema = fixture_schema(f, columns);
    batch = fixture_batch(f, schema, rows);
    dt_scope_clear(&scope);
    scope = fixture_scope(f, schema);
}

static inline void trial_set_up(void) {
    f = fixture_new(16 * DT_MIB);
    batch = NULL;
    lasting = (dt_arena){.memory = f->context.memory};
    arguments = dt_options_new(NULL);
    trial_reset_parameters();
    trial_table("one int64", "1");
}

static inline void trial_tear_down(void) {
    dt_batch_free(batch);
    dt_options_free(arguments);
    dt_scope_clear(&scope);
    dt_arena_clear(&lasting);
    fixture_free(f);
}

static inline TCase *trial_case(Suite *suite) {
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, trial_set_up, trial_tear_down);
    suite_add_tcase(suite, tests);
    return tests;
}

static inline dt_status trial_parse(const char *text, dt_item_kind kind, dt_item *item) {
    dt_options_add_text(parameters, "text", SIZE_MAX, text, SIZE_MAX);
    parsing = (dt_parsing){&f->arena, .texts = &lasting};
    dt_status status = dt_item_parse(&parsing, dt_options_last(arguments, "expr"), kind, &scope, NULL, item, &f->error);
    trial_reset_parameters();
    return status;
}

/* NULL after a failure, which is in the fixture's error. */
static inline const dt_expr *trial_bind(const char *text) {
    dt_item item;
    const dt_expr *expr = NULL;
    dt_binding binding = {&lasting, &f->arena, &scope, .aggregate_name = dt_aggregate_name,
                          .window_name = dt_window_name};
    if (trial_parse(text, DT_ITEM_PLAIN, &item) == DT_OK) dt_expr_bind(&binding, item.syntax, &expr, &f->error);
    return expr;
}

static inline const char *trial_keep(dt_string *text) {
    const char *kept = dt_arena_copy(&f->arena, dt_string_slice(text)).data;
    dt_string_clear(text);
    return kept;
}

/* The values with ; between them, or the failure's message. */
static inline const char *values_of(const char *text) {
    const dt_expr *expr = trial_bind(text);
    dt_vector *vector = NULL;
    if (!expr || dt_expr_evaluate(expr, &f->context, schema, batch, &(dt_fuel){0}, NULL, NULL, &vector) != DT_OK)
        return f->error.message;
    ck_assert_int_eq(vector->type, dt_expr_type(expr));
    dt_string spelled = {.memory = f->context.memory};
    for (uint32_t row = 0; row < batch->row_count; row++) {
        uint32_t slot = vector->form == DT_FORM_CONSTANT ? 0 : row;
        bool has_value = dt_vector_has_value(vector, slot);
        size_t width = dt_type_width(vector->type);
        if (!has_value) ck_assert_mem_eq((char *)vector->values + slot * width, &(dt_text){0}, width);
        dt_string_append_text(&spelled, row ? ";" : "");
        fixture_spell(&spelled, vector, slot);
    }
    dt_vector_release(vector);
    return trial_keep(&spelled);
}

static inline const char *explanation_of(const char *text) {
    const dt_expr *expr = trial_bind(text);
    if (!expr) return f->error.message;
    dt_string explained = {.memory = f->context.memory};
    dt_expr_explain(expr, &explained);
    return trial_keep(&explained);
}

#define assert_values(text, expected) ck_assert_str_eq(values_of(text), expected)

static inline void assert_failure(const char *text, const char *part) {
    f->error.code = DT_OK;
    const char *outcome = values_of(text);
    ck_assert_msg(f->error.code < 0 && strstr(outcome, part), "%.200s gave: %.1000s", text, outcome);
}

#endif
