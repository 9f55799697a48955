/* Every table entry and every cast on the extremes of its types, where the sanitizers can watch. A row must come out
 * the same alone, from constants, as it does among others, from flat vectors. */
#include <math.h>

#include "column/decimal.h"
#include "column/interval.h"
#include "expr/binder.h"
#include "support/random_batch.h"
#include "trial.h"

enum { ROW_COUNT = 70, TYPE_COUNT = DT_TYPE_COUNT - 1 };

static const int64_t ints[] = {0,   1,    -1,        2,         -3,        12,        13,           40,
                               -19, 2026, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, INT64_MIN + 1};
static const double floats[] = {0, -0.0, 0.5, -2.5, 3, 1e9, 0x1p63, -0x1p63, 1e308, 5e-324, INFINITY, -INFINITY, NAN};
static const char *const texts[] = {
    "",
    " ",
    "a",
    "%",
    "_%a",
    "\\",
    "ɐɐɐɐɐɐɐɐ",
    "twelve bytes",
    "thirteen byte",
    "-1.5",
    "2026-01-31",
    "$.a[-1]",
    "$.",
    "/",
    "1 day 02:",
    "99999999999 years",
    "\"\"\"\"\n\x01",
    "  a text of more than thirty-two bytes, with é and 😁  ",
    "[1]",
};
static const char *const documents[] = {"1",
                                        "null",
                                        "\"\"",
                                        "[]",
                                        "{\"\\u0061\":[1,\"a long string with \\n in it\"]}",
                                        "\"1e999\"",
                                        "-0.0",
                                        "12.50",
                                        "1e999",
                                        "-1e-999",
                                        "9e99999999999999999999",
                                        "99999999999999999999999999999999999999",
                                        "0.00000000000000000000000000000000000001",
                                        "{\"b\":{},\"a\":-1}"};

#define PICK(array, seed) (array)[test_random(seed) % DT_COUNT_OF(array)]

static void fill(dt_vector *column, uint32_t row, uint64_t *seed) {
    switch (test_random(seed) % 12 ? dt_type_id(column->type) : DT_NULL) {
    case DT_NULL: dt_vector_set_null(column, row); break;
    case DT_BOOL: column->ints[row] = PICK(ints, seed) & 1; break;
    case DT_FLOAT64: column->floats[row] = PICK(floats, seed); break;
    case DT_TEXT:
    case DT_BYTES: dt_vector_set_text(column, row, dt_slice_of(PICK(texts, seed))); break;
    case DT_JSON: dt_vector_set_text(column, row, dt_slice_of(PICK(documents, seed))); break;
    case DT_DECIMAL64: column->ints[row] = PICK(ints, seed) % INT64_C(1000000000000000000); break;
    case DT_DECIMAL128: dt_vector_set_digits(column, row, dt_int128_product(PICK(ints, seed), PICK(ints, seed))); break;
    case DT_INTERVAL: {
        int64_t count = PICK(ints, seed);
        dt_vector_set_interval(column, row,
                               count % 3 ? (dt_interval){0, count} : (dt_interval){(int32_t)(count % 99), 0});
        break;
    }
    case DT_LIST:
    case DT_STRUCT:
    case DT_MAP: dt_vector_set_text(column, row, dt_slice_of(PICK(texts, seed))); break; /* As from a damaged file. */
    default: column->ints[row] = PICK(ints, seed); break;
    }
}

/* A column of each type for each operand. */
static void make_table(uint64_t seed) {
    static dt_field fields[DT_MAX_OPERANDS * TYPE_COUNT];
    static const dt_schema all = {fields, DT_COUNT_OF(fields)};
    for (uint32_t i = 0; i < all.count; i++)
        fields[i] =
            (dt_field){dt_slice_of("c"), sample_type(f->context.memory, (int32_t)(i % TYPE_COUNT + 1)), .id = i};
    dt_batch_free(batch);
    schema = &all;
    batch = dt_batch_new_flat(f->context.memory, schema, ROW_COUNT);
    for (; batch->row_count < ROW_COUNT; batch->row_count++)
        for (uint32_t i = 0; i < all.count; i++) fill(batch->columns[i], batch->row_count, &seed);
}

static const dt_expr *column_of(dt_type type, uint32_t operand) {
    return dt_expr_column(&f->arena, &schema->fields[operand * TYPE_COUNT + (uint32_t)type - 1]);
}

static dt_vector *evaluate_alone(const dt_expr *expr, uint32_t row) {
    dt_batch *alone = dt_batch_new(f->context.memory, schema->count, 1);
    for (uint32_t i = 0; i < schema->count; i++) {
        alone->columns[i] = dt_vector_gather(batch->columns[i], &row, 1);
        alone->columns[i]->form = DT_FORM_CONSTANT;
    }
    dt_vector *value;
    dt_status status = dt_expr_evaluate(expr, &f->context, schema, alone, &(dt_fuel){0}, NULL, NULL, &value);
    if (status != DT_OK) ck_assert_msg(!dt_expr_can_move(expr), "%s", f->error.message);
    dt_batch_free(alone);
    return value;
}

static bool same_value(const dt_vector *all, uint32_t row, const dt_vector *alone) {
    uint32_t slot = row & dt_slot_mask(all);
    if (dt_vector_has_value(all, slot) != dt_vector_has_value(alone, 0)) return false;
    if (dt_type_is_view(all->type)) return dt_text_equals(&all->texts[slot], alone->texts);
    return all->words[slot] == alone->words[0] ||
           (all->type == DT_FLOAT64 && isnan(all->floats[slot]) && isnan(alone->floats[0]));
}

static void check(const dt_expr *expr, const char *name) {
    ck_assert_msg(expr, "%s: %s", name, f->error.message);
    dt_vector *values[ROW_COUNT], *together;
    uint32_t rows[ROW_COUNT], count = 0;
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        values[count] = evaluate_alone(expr, row);
        if (values[count]) rows[count++] = row;
    }
    dt_batch *answered = dt_batch_share(batch, NULL, schema->count);
    ck_assert(count > 0 && dt_batch_select(answered, rows, count));
    ck_assert_msg(dt_expr_evaluate(expr, &f->context, schema, answered, &(dt_fuel){0}, NULL, NULL, &together) == DT_OK,
                  "%s: %s", name, f->error.message);
    for (uint32_t i = 0; i < count; i++) {
        if (!same_value(together, i, values[i])) ck_abort_msg("%s differs in row %u", name, rows[i]);
        dt_vector_release(values[i]);
    }
    dt_vector_release(together);
    dt_batch_free(answered);
}

static const dt_expr *text_constant(dt_binder *binder, const char *text) {
    return dt_bind_constant(binder, (dt_value){.type = DT_TEXT, .text = dt_slice_of(text)});
}

/* `round` varies the types that the entry leaves open. */
static const dt_expr *operand_for(dt_binder *binder, const dt_function *function, uint32_t position, int round) {
    static const char *const units[] = {"microsecond", "week", "century"};
    static const dt_type any[] = {DT_INT64, DT_FLOAT64, DT_TEXT};
    dt_type type = function->parameters[position];
    bool takes_pattern = strstr(function->names, "time") && (position == 1 || function->result == DT_TEXT);
    bool takes_unit = !strncmp(function->names, "date_", 5) || (!strcmp(function->names, "interval") && position == 1);
    if (type == DT_TEXT && strstr(function->names, "_utc_")) return text_constant(binder, "+05:30");
    if (type == DT_TEXT && takes_pattern) return text_constant(binder, "%Y-%m-%d %B %j %f");
    if (type == DT_TEXT && takes_unit) return text_constant(binder, units[round]);
    if (type == DT_ANY_EXACT)
        return column_of(round + position == 2 && position ? DT_INT64 : DT_DECIMAL64 + (round > 0), position);
    if (type == DT_ANY_TIME || type == DT_ANY_STAMP)
        return column_of(round == 1                      ? DT_TIMESTAMP_NS
                         : round || type == DT_ANY_STAMP ? DT_TIMESTAMP
                                                         : DT_DATE,
                         position);
    return column_of(type >= DT_TYPE_COUNT ? any[round] : type, position);
}

START_TEST(every_function_gives_a_row_the_same_value_alone_and_among_others) {
    make_table((uint64_t)_i);
    for (const dt_function *const *table = dt_function_tables; *table; table++) {
        for (const dt_function *function = *table; function->names; function++) {
            dt_binder binder = {
                .arena = &f->arena, .binding = &(dt_binding){.context = &f->context}, .error = &f->error};
            const dt_expr *operands[DT_MAX_OPERANDS];
            uint32_t count = 0;
            for (; count < DT_MAX_OPERANDS && function->parameters[count]; count++)
                operands[count] = operand_for(&binder, function, count, _i);
            const dt_expr *call = dt_bind_function(&binder, dt_names_first(function->names), operands, count);
            check(call, function->names);
        }
    }
}
END_TEST

START_TEST(so_does_every_cast) {
    make_table(7);
    for (dt_type from = DT_BOOL; from < DT_TYPE_COUNT; from++) {
        for (dt_type to = DT_BOOL; to < DT_TYPE_COUNT; to++) {
            const dt_expr *cast =
                dt_bind_cast(&(dt_binder){.arena = &f->arena}, column_of(from, 0), column_of(to, 0)->type, _i);
            if (cast) check(cast, dt_spell_type(column_of(to, 0)->type).text);
        }
    }
}
END_TEST

/* The kernels that forms choose are in no table. The first columns have damaged values, and the others sound ones. */
START_TEST(so_does_every_function_of_nested_values) {
    static const char *const templates[] = {"[#, #[n:], null]",
                                            "{a: #, b: n, c: #, d: t}",
                                            "#[n]",
                                            "#[n:-n // 2]",
                                            "len(#)",
                                            "# || #",
                                            "list_concat(#, #, #, #)",
                                            "list_sort(#)",
                                            "list_sort(#, 'desc', 'nulls first')",
                                            "list_distinct(#)",
                                            "list_contains(#, #[2])",
                                            "list_position(#, #[-1])",
                                            "array_to_string(#, t)",
                                            "#::json[]",
                                            "# < #[2:]",
                                            "greatest(#, #[2:])",
                                            "hash(#)",
                                            "map {t: #, 'k': #}[t]",
                                            "map_values(map(['a', 'b'], [#, #]))"};
    static const char *const subjects[] = {"l",      "string_split(t, '')", "[f, -f, null]", "[j, j -> 0]", "[i, i]",
                                           "[s, s]", "map_keys(m)"};
    static const struct {
        const char *name;
        int32_t id;
    } columns[] = {{"l", DT_LIST},  {"s", DT_STRUCT},  {"m", DT_MAP},  {"t", DT_TEXT},
                   {"n", DT_INT64}, {"f", DT_FLOAT64}, {"j", DT_JSON}, {"i", DT_INTERVAL}};
    make_table(3);
    dt_scope_clear(&scope);
    for (size_t i = 0; i < DT_COUNT_OF(columns); i++) {
        dt_field field = schema->fields[columns[i].id - 1];
        field.name = dt_slice_of(columns[i].name);
        ck_assert(dt_scope_add(&scope, field));
    }
    for (size_t i = 0; i < DT_COUNT_OF(templates); i++) {
        dt_string text = {.memory = f->context.memory};
        for (const char *at = templates[i]; *at; at++)
            dt_string_append(&text, *at == '#' ? dt_slice_of(subjects[_i]) : (dt_slice){at, 1});
        const char *kept = trial_keep(&text);
        check(trial_bind(kept), kept);
    }
}
END_TEST

START_TEST(and_all_arithmetic_on_json) {
    static const char *const names[] = {"+", "-", "*", "/", "//", "%", "round", "abs"};
    static const dt_type others[] = {DT_INT64, DT_JSON, DT_DECIMAL128};
    make_table((uint64_t)_i);
    for (size_t i = 0; i < DT_COUNT_OF(names); i++) {
        const dt_expr *operands[] = {column_of(DT_JSON, 0), column_of(*names[i] == 'r' ? DT_INT64 : others[_i], 1)};
        check(dt_bind_function(&(dt_binder){.arena = &f->arena}, dt_slice_of(names[i]), operands,
                               *names[i] == 'a' ? 1 : 2),
              names[i]);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("kernels");
    TCase *tests = trial_case(suite);
    tcase_add_loop_test(tests, every_function_gives_a_row_the_same_value_alone_and_among_others, 0, 3);
    tcase_add_loop_test(tests, so_does_every_cast, 0, 2);
    tcase_add_loop_test(tests, so_does_every_function_of_nested_values, 0, 7);
    tcase_add_loop_test(tests, and_all_arithmetic_on_json, 0, 3);
    return suite;
}
