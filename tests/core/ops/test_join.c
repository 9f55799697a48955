/* test_join.c: both joins against nested loops, for every kind, whatever the skew and the room. */
#include "ops/join/join.h"
#include "support/fixture_storage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { KIND_COUNT = 6, NULL_KEY = INT32_MAX, NO_ROW = -1 };
enum { HASH_BUILDING_LEFT, HASH_BUILDING_RIGHT, MERGE, METHOD_COUNT };
enum { NUMBER_COLUMN, TEXT_COLUMN, KEY_COLUMN };

typedef enum key_spread { UNIFORM, SORTED, ALL_EQUAL, ZIPF, ALL_NULL } key_spread;
typedef enum key_shape { DENSE_INT, SPARSE_INT, FLOAT, TEXT, INT_AND_TEXT, NO_KEY, SHAPE_COUNT } key_shape;

typedef struct side {
    int32_t rows;
    key_spread spread;
    int32_t key_range;
    size_t text_bytes; /* Two rows in three have a text of this size. */
} side;

typedef struct input {
    side plan;
    key_shape shape;
    int32_t *keys;
    char *text;
} input;

typedef struct trial {
    side sides[2];
    key_shape shape;
    const char *condition;
    bool (*holds)(int32_t left, int32_t right); /* The condition, on row numbers. */
    bool nulls_match, omits_text, delays;
    size_t memory, share;
    /* What happened: */
    input inputs[2];
    uint64_t rows, digest, bytes_written, bytes_read;
    const dt_context *context;
} trial;

static bool thirds_differ(int32_t left, int32_t right) { return left % 3 != right % 3 && left % 7 != 0; }
#define THIRDS_DIFFER .condition = "left.n % 3 <> right.n % 3 and left.n % 7 <> 0", .holds = thirds_differ

/* ---- Inputs ---- */

static int32_t draw_key(const side *s, int32_t row, uint64_t *random) {
    uint64_t bits = test_random(random);
    if (s->spread == ALL_NULL || (s->spread != ALL_EQUAL && bits % 50 == 0)) return NULL_KEY;
    switch (s->spread) {
    case UNIFORM: return (int32_t)((bits >> 8) % (uint64_t)s->key_range);
    case SORTED: return (int32_t)((int64_t)row * s->key_range / s->rows);
    case ZIPF: return (int32_t)pow(s->key_range, pow((double)(bits >> 11) / 0x1p53, 1.5)) - 1;
    default: return 0;
    }
}

static int compare_keys(const void *a, const void *b) {
    int32_t first = *(const int32_t *)a;
    int32_t second = *(const int32_t *)b;
    return (first > second) - (first < second);
}

static input make_input(side plan, key_shape shape, bool sorted, uint64_t seed) {
    input made = {plan, shape, calloc((size_t)plan.rows + 1, sizeof *made.keys), malloc(plan.text_bytes + 26)};
    for (int32_t row = 0; shape != NO_KEY && row < plan.rows; row++) made.keys[row] = draw_key(&plan, row, &seed);
    if (sorted) qsort(made.keys, (size_t)plan.rows, sizeof *made.keys, compare_keys);
    for (size_t i = 0; i < plan.text_bytes + 26; i++) made.text[i] = (char)('a' + i % 26);
    return made;
}

static dt_slice text_of(const input *s, int32_t row) {
    return (dt_slice){s->text + row % 26, row % 3 ? s->plan.text_bytes : s->plan.text_bytes % 7};
}

/* Without memory the row is wrong, which only a test that refuses memory can overlook. */
static void set_text(dt_vector *vector, uint32_t slot, dt_slice text) {
    if (!dt_vector_set_text(vector, slot, text)) dt_vector_set_null(vector, slot);
}

static void set_text_key(dt_vector *vector, uint32_t slot, int32_t key) {
    char text[40];
    snprintf(text, sizeof text, key % 2 ? "%08d" : "%08d, with more after it", key);
    set_text(vector, slot, dt_slice_of(text));
}

/* Every shape keeps the order of the keys. */
static void fill_row(void *state, uint64_t number, dt_batch *batch, uint32_t slot) {
    const input *s = state;
    int32_t row = (int32_t)number;
    int32_t key = s->keys[row];
    dt_vector **keys = batch->columns + KEY_COLUMN;
    batch->columns[NUMBER_COLUMN]->ints[slot] = row;
    if (row % 11 == 10) {
        dt_vector_set_null(batch->columns[TEXT_COLUMN], slot);
    } else {
        set_text(batch->columns[TEXT_COLUMN], slot, text_of(s, row));
    }
    switch (s->shape) {
    case DENSE_INT: keys[0]->ints[slot] = key; break;
    case SPARSE_INT: keys[0]->ints[slot] = (int64_t)key * 1000003 - 5000015; break;
    case FLOAT: keys[0]->floats[slot] = key == 0 && row % 2 ? -0.0 : key / 4.0; break;
    case TEXT: set_text_key(keys[0], slot, key); break;
    case INT_AND_TEXT:
        keys[0]->ints[slot] = key / 16;
        set_text_key(keys[1], slot, key % 16);
        break;
    default: return;
    }
    if (key == NULL_KEY) dt_vector_set_null(batch->columns[batch->column_count - 1], slot);
}

/* ---- Results, as a count and a sum that ignores their order ---- */

static void count_row(trial *t, int32_t left, int32_t right) {
    uint64_t pair = (uint64_t)(uint32_t)left << 32 | (uint32_t)right;
    t->rows++;
    t->digest += test_random(&pair);
}

static void join_naively(trial *t, dt_join_kind kind) {
    const input *left = &t->inputs[DT_LEFT];
    const input *right = &t->inputs[DT_RIGHT];
    bool *right_matched = calloc((size_t)right->plan.rows + 1, sizeof *right_matched);
    /* The inner loop visits the right rows whose keys agree in their last 16 bits. */
    int32_t *first = calloc(65536 + (size_t)right->plan.rows, sizeof *first);
    int32_t *next = first + 65536;
    for (int32_t r = 0; r < right->plan.rows; r++) {
        if (right->keys[r] == NULL_KEY && !t->nulls_match) continue;
        next[r] = first[right->keys[r] % 65536];
        first[right->keys[r] % 65536] = r + 1;
    }
    bool gives_pairs = kind != DT_JOIN_SEMI && kind != DT_JOIN_ANTI;
    for (int32_t l = 0; l < left->plan.rows; l++) {
        bool matched = false;
        for (int32_t r = first[left->keys[l] % 65536] - 1; r >= 0 && (gives_pairs || !matched); r = next[r] - 1) {
            if (left->keys[l] != right->keys[r] || (t->holds && !t->holds(l, r))) continue;
            matched = right_matched[r] = true;
            if (gives_pairs) count_row(t, l, r);
        }
        bool keeps_unmatched = kind == DT_JOIN_LEFT || kind == DT_JOIN_FULL || kind == DT_JOIN_ANTI;
        if (matched ? kind == DT_JOIN_SEMI : keeps_unmatched) count_row(t, l, NO_ROW);
    }
    for (int32_t r = 0; r < right->plan.rows; r++) {
        if (!right_matched[r] && (kind == DT_JOIN_RIGHT || kind == DT_JOIN_FULL)) count_row(t, NO_ROW, r);
    }
    free(first);
    free(right_matched);
}

/* Returns the row's number, once its text has proved to be the one that goes with it. */
static int32_t read_side(const trial *t, int which, const dt_batch *batch, uint32_t row, size_t *bytes) {
    uint32_t first = (uint32_t)which * (t->omits_text ? 1 : 2);
    if (first >= batch->column_count) return NO_ROW;
    const dt_vector *numbers = batch->columns[first];
    int32_t number = dt_vector_has_value(numbers, row) ? (int32_t)numbers->ints[row] : NO_ROW;
    if (t->omits_text) return number;
    const dt_vector *texts = batch->columns[first + 1];
    bool has_text = number != NO_ROW && number % 11 != 10;
    dt_slice expected = has_text ? text_of(&t->inputs[which], number) : dt_slice_of("");
    if (dt_vector_has_value(texts, row) != has_text || !dt_slice_equals(dt_text_slice(&texts->texts[row]), expected)) {
        ck_abort_msg("row %d of side %d has the wrong text", number, which);
    }
    *bytes += expected.size;
    return number;
}

static void visit_output(void *state, const dt_batch *batch) {
    trial *t = state;
    size_t bytes = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        count_row(t, read_side(t, DT_LEFT, batch, row, &bytes), read_side(t, DT_RIGHT, batch, row, &bytes));
    }
    if (batch->row_count > t->context->batch_rows || (batch->row_count > 1 && bytes > t->context->batch_bytes)) {
        ck_abort_msg("a batch has %u rows and %zu bytes", batch->row_count, bytes);
    }
}

/* ---- Running a join ---- */

static const dt_expr *bind_condition(fixture *f, const dt_join_spec *spec, const char *text) {
    if (!text) return NULL;
    dt_option argument = {.kind = DT_OPTION_TEXT, .text = dt_slice_of(text)};
    dt_arena syntax = {.memory = f->context.memory};
    dt_scope left = fixture_scope(f, spec->inputs[DT_LEFT]), right = fixture_scope(f, spec->inputs[DT_RIGHT]);
    dt_parsing parsing = {&syntax, .texts = &f->arena};
    dt_binding binding = {&f->arena, &syntax, &left, .right = &right};
    dt_item item;
    const dt_expr *condition = NULL;
    if (dt_item_parse(&parsing, &argument, DT_ITEM_PLAIN, NULL, NULL, &item, &f->error) == DT_OK) {
        dt_expr_bind_condition(&binding, item.syntax, &condition, &f->error);
    }
    dt_scope_clear(&left);
    dt_scope_clear(&right);
    dt_arena_clear(&syntax);
    ck_assert_msg(condition, "%s", f->error.message);
    return condition;
}

/* Its output has the first `shown` columns of each side. */
static dt_join_spec make_spec(fixture *f, dt_join_kind kind, const char *columns, uint32_t shown) {
    static const uint32_t keys[] = {KEY_COLUMN, KEY_COLUMN + 1};
    dt_schema *output = dt_arena_alloc(&f->arena, 1, sizeof *output);
    dt_join_spec spec = {.kind = kind, .keys = {keys, keys}, .output = output, .share = DT_LEAST_SHARE};
    for (int which = DT_LEFT; which <= DT_RIGHT; which++) {
        spec.inputs[which] = fixture_schema(f, columns);
        if (which == DT_RIGHT && (kind == DT_JOIN_SEMI || kind == DT_JOIN_ANTI)) break;
        for (uint32_t i = 0; i < shown; i++) ck_assert(dt_schema_add(output, &f->arena, spec.inputs[which]->fields[i]));
    }
    spec.key_count = spec.inputs[DT_LEFT]->count - KEY_COLUMN;
    return spec;
}

static dt_operator *new_join(fixture *f, dt_join_spec spec, int method, dt_operator *left, dt_operator *right) {
    spec.build_side = method == HASH_BUILDING_LEFT ? DT_LEFT : DT_RIGHT;
    return (method == MERGE ? dt_merge_join_new : dt_hash_join_new)(&f->context, &spec, left, right);
}

static void add_trial(fixture *f, trial *t, dt_join_kind kind, int method) {
    static const char *const columns[SHAPE_COUNT] = {"n int64, t text, k int64",         "n int64, t text, k int64",
                                                     "n int64, t text, k float64",       "n int64, t text, k text",
                                                     "n int64, t text, k int64, s text", "n int64, t text"};
    dt_join_spec spec = make_spec(f, kind, columns[t->shape], t->omits_text ? 1 : 2);
    spec.nulls_match = t->nulls_match;
    spec.condition = bind_condition(f, &spec, t->condition);
    spec.share = DT_MAX(t->share, spec.share);
    dt_operator *inputs[2];
    for (int which = DT_LEFT; which <= DT_RIGHT; which++) {
        input *s = &t->inputs[which];
        *s = make_input(t->sides[which], t->shape, method == MERGE, (uint64_t)which + 1);
        inputs[which] = fixture_generate(f, spec.inputs[which], (uint64_t)s->plan.rows, fill_row, s);
    }
    t->context = &f->context;
    fixture_add_sink(f, new_join(f, spec, method, inputs[DT_LEFT], inputs[DT_RIGHT]), visit_output, t);
}

static void free_trial(fixture *f, trial *t) {
    fixture_free(f);
    for (int which = DT_LEFT; which <= DT_RIGHT; which++) {
        free(t->inputs[which].keys);
        free(t->inputs[which].text);
    }
}

static trial check_join(trial t, dt_join_kind kind, int method) {
    fixture *f = fixture_new(t.memory ? t.memory : 2 * DT_MIB);
    fixture_storage *storage = fixture_add_storage(f);
    storage->faults.delays = t.delays;
    add_trial(f, &t, kind, method);
    trial expected = t;
    join_naively(&expected, kind);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    ck_assert_msg(t.rows == expected.rows && t.digest == expected.digest, "kind %d, method %d: %llu rows, not %llu",
                  kind, method, (unsigned long long)t.rows, (unsigned long long)expected.rows);
    /* A quantum may overrun by one step, which for an outsize row is a copy of it. */
    ck_assert_int_le(f->most_fuel, 4 * DT_QUANTUM_FUEL + 2 * (int64_t)f->context.widest_row);
    t.bytes_written = storage->faults.bytes_written;
    t.bytes_read = storage->faults.bytes_read;
    free_trial(f, &t);
    return t;
}

/* A loop test from 0 to WAY_COUNT tries each kind by each method. */
enum { WAY_COUNT = KIND_COUNT * METHOD_COUNT };
static trial check_way(trial t, int way) { return check_join(t, (dt_join_kind)(way % KIND_COUNT), way / KIND_COUNT); }

/* ---- Tests ---- */

START_TEST(every_shape_of_key_joins_in_one_table) {
    for (int shape = 0; shape < NO_KEY; shape++) {
        trial t = {
            .sides = {{1500, UNIFORM, 900, 20}, {1100, UNIFORM, 1200, 5}}, (key_shape)shape, .share = 4 * DT_MIB};
        t.memory = 64 * DT_MIB;
        t.nulls_match = (shape + _i) % 2;
        ck_assert_uint_eq(check_way(t, _i).bytes_written, 0);
    }
}
END_TEST

START_TEST(unique_keys_join_with_and_without_a_condition) {
    trial plain = {
        .sides = {{900, SORTED, 1800, 9}, {700, SORTED, 2100, 30}}, _i % 2 ? DENSE_INT : TEXT, .share = DT_MIB};
    trial conditional = {.sides = {plain.sides[0], plain.sides[1]}, plain.shape, THIRDS_DIFFER, .share = DT_MIB};
    check_way(plain, _i);
    check_way(conditional, _i);
}
END_TEST

START_TEST(sides_larger_than_the_budget_are_split_as_often_as_needed) {
    side large = {5000, _i % 2 ? UNIFORM : SORTED, 6000, 200};
    trial t = check_way((trial){.sides = {large, large}, (key_shape)(_i % NO_KEY), .delays = true}, _i);
    if (_i / KIND_COUNT != MERGE) ck_assert_uint_gt(t.bytes_written, 0);
}
END_TEST

START_TEST(zipf_keys_join_with_a_condition) {
    side skewed = {800, ZIPF, 50000, 1200};
    check_way((trial){.sides = {skewed, skewed}, (key_shape)(_i % NO_KEY), THIRDS_DIFFER, .omits_text = true}, _i);
}
END_TEST

START_TEST(one_key_may_exceed_memory_on_both_sides) {
    side hot = {90, ALL_EQUAL, 1, 20000};
    check_way((trial){.sides = {hot, hot}, TEXT, THIRDS_DIFFER, .omits_text = true, .delays = true}, _i);
    check_way((trial){.sides = {hot, hot}, DENSE_INT, .omits_text = true}, _i);
}
END_TEST

START_TEST(one_key_may_exceed_memory_on_either_side) {
    side hot = {2500, ALL_EQUAL, 1, 700};
    side spread = {1500, SORTED, 750, 100};
    check_way((trial){.sides = {hot, spread}, DENSE_INT, THIRDS_DIFFER}, _i);
    check_way((trial){.sides = {spread, hot}, SPARSE_INT}, _i);
}
END_TEST

START_TEST(without_keys_every_pair_is_a_candidate) {
    check_way((trial){.sides = {{60, .text_bytes = 20}, {70, .text_bytes = 3}}, NO_KEY}, _i);
    check_way(
        (trial){
            .sides = {{150, .text_bytes = 3000}, {130, .text_bytes = 3000}}, NO_KEY, THIRDS_DIFFER, .omits_text = true},
        _i);
}
END_TEST

START_TEST(either_side_may_be_empty) {
    side none = {0};
    side some = {2000, UNIFORM, 100, 100};
    check_way((trial){.sides = {none, some}}, _i);
    check_way((trial){.sides = {some, none}}, _i);
    check_way((trial){.sides = {none, none}, NO_KEY}, _i);
}
END_TEST

START_TEST(rows_of_a_megabyte_join_in_eight) {
    side wide = {12, UNIFORM, 5, DT_MIB - 64};
    side narrow = {9, UNIFORM, 6, 10};
    trial t = {.sides = {wide, narrow}, .memory = 8 * DT_MIB, .share = DT_MIB};
    check_join(t, DT_JOIN_FULL, _i);
    t.sides[DT_RIGHT] = wide;
    check_join(t, DT_JOIN_SEMI, _i);
}
END_TEST

START_TEST(a_table_within_its_share_spills_when_the_budget_is_tight) {
    side large = {15000, UNIFORM, 20000, 200};
    trial t = {.sides = {large, large}, .memory = 2 * DT_MIB, .share = 64 * DT_MIB};
    ck_assert_uint_gt(check_join(t, DT_JOIN_FULL, _i).bytes_written, 0);
}
END_TEST

START_TEST(a_hot_key_that_gives_few_rows_costs_few_passes) {
    static const struct {
        key_spread spread;
        dt_join_kind kind;
    } cases[] = {{ALL_EQUAL, DT_JOIN_SEMI}, {ALL_NULL, DT_JOIN_FULL}, {ZIPF, DT_JOIN_ANTI}};
    side hot = {6000, cases[_i % 3].spread, 30, 600};
    trial t = check_join((trial){.sides = {hot, hot}}, cases[_i % 3].kind, _i / 3);
    uint64_t input_bytes = UINT64_C(2) * 6000 * 400;
    ck_assert_uint_le(t.bytes_written, 3 * input_bytes);
    ck_assert_uint_le(t.bytes_read, 4 * input_bytes);
}
END_TEST

START_TEST(a_row_with_very_many_matches_keeps_to_its_fuel) {
    side many = {150000, ALL_EQUAL, 1, 0};
    side two = {2, ALL_EQUAL, 1, 0};
    trial t = {.sides = {many, two}, .omits_text = true, .memory = 64 * DT_MIB, .share = 32 * DT_MIB};
    check_join(t, _i ? DT_JOIN_SEMI : DT_JOIN_INNER, HASH_BUILDING_LEFT);
}
END_TEST

START_TEST(all_nans_are_one_key_and_so_are_both_zeros) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_join_spec spec = make_spec(f, DT_JOIN_INNER, "n int64, t text, k float64", 1);
    dt_operator *left = fixture_rows(f, spec.inputs[DT_LEFT], "1||-0.0;2||1.5;3||nan;4||NULL");
    dt_operator *right = fixture_rows(f, spec.inputs[DT_RIGHT], "5||0.0;6||2.5;7||-nan;8||NULL");
    ck_assert_str_eq(fixture_collect(f, new_join(f, spec, _i, left, right)), "1|5;3|7");
    fixture_free(f);
}
END_TEST

START_TEST(keys_at_both_ends_of_int64_are_found) {
    static const char *const rows[] = {"1||-9223372036854775808;2||9223372036854775807", "2||9223372036854775807"};
    fixture *f = fixture_new(8 * DT_MIB);
    dt_join_spec spec = make_spec(f, DT_JOIN_INNER, "n int64, t text, k int64", 1);
    dt_operator *left = fixture_rows(f, spec.inputs[DT_LEFT], rows[0]);
    dt_operator *right = fixture_rows(f, spec.inputs[DT_RIGHT], rows[1]);
    ck_assert_str_eq(fixture_collect(f, new_join(f, spec, _i, left, right)), "2|2");
    fixture_free(f);
}
END_TEST

START_TEST(an_output_with_no_columns_still_has_its_rows) {
    fixture *f = fixture_new(8 * DT_MIB);
    dt_join_spec spec = make_spec(f, DT_JOIN_FULL, "n int64, t text, k int64", 0);
    dt_operator *left = fixture_rows(f, spec.inputs[DT_LEFT], "1||1;2||1;3||2");
    dt_operator *right = fixture_rows(f, spec.inputs[DT_RIGHT], "4||1;5||1;6||3");
    trial t = {.context = &f->context};
    fixture_add_sink(f, new_join(f, spec, _i, left, right), visit_output, &t);
    ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    ck_assert_uint_eq(t.rows, 6);
    fixture_free(f);
}
END_TEST

static void refuse_row(void *state, uint64_t number, dt_batch *batch, uint32_t slot) {
    (void)state, (void)number, (void)batch, (void)slot;
    ck_abort_msg("the probe side was read");
}

START_TEST(an_empty_build_side_leaves_the_probe_side_unread) {
    static const dt_join_kind kinds[] = {DT_JOIN_INNER, DT_JOIN_RIGHT, DT_JOIN_SEMI};
    fixture *f = fixture_new(8 * DT_MIB);
    dt_join_spec spec = make_spec(f, kinds[_i % 3], "n int64, t text, k int64", 1);
    dt_operator *left = fixture_generate(f, spec.inputs[DT_LEFT], 1, refuse_row, NULL);
    dt_operator *right = fixture_rows(f, spec.inputs[DT_RIGHT], "");
    ck_assert_str_eq(fixture_collect(f, new_join(f, spec, _i < 3 ? HASH_BUILDING_RIGHT : MERGE, left, right)), "");
    fixture_free(f);
}
END_TEST

START_TEST(a_join_can_be_freed_after_any_quantum) {
    bool has_ended = false;
    for (int quanta = 1; !has_ended; quanta += 1 + quanta / 2) {
        side skewed = {600, ZIPF, 50, 2000};
        trial t = {.sides = {skewed, skewed}, THIRDS_DIFFER, .omits_text = true};
        fixture *f = fixture_new(2 * DT_MIB);
        fixture_add_storage(f);
        add_trial(f, &t, DT_JOIN_FULL, _i);
        for (int i = 0; i < quanta && !has_ended; i++) has_ended = dt_scheduler_run(&f->scheduler) != DT_POLL_YIELD;
        ck_assert_int_eq(f->error.code, DT_OK);
        free_trial(f, &t); /* Fails on a leak. */
    }
}
END_TEST

static void *allocate_or_refuse(void *context, size_t size) {
    int *calls_left = context;
    return --*calls_left == 0 ? NULL : malloc(size);
}

START_TEST(a_refused_allocation_is_an_error_and_leaks_nothing) {
    int calls_left = 0;
    dt_allocator allocator = {&calls_left, allocate_or_refuse, dt_malloc_allocator()->release};
    for (int refused = 1; calls_left <= 0; refused += 1 + refused / 4) {
        side skewed = {200, ZIPF, 8, 4000};
        trial t = {.sides = {skewed, skewed}, THIRDS_DIFFER, .omits_text = true};
        fixture *f = fixture_new(8 * DT_MIB);
        dt_memory_release(f->context.memory);
        f->context.memory = f->spillables.memory = f->arena.memory = dt_memory_new(&allocator, 8 * DT_MIB, false);
        add_trial(f, &t, DT_JOIN_FULL, _i);
        calls_left = refused;
        if (fixture_run(f) != DT_POLL_DONE) ck_assert_int_eq(f->error.code, DT_NO_MEMORY);
        free_trial(f, &t);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("join");
    TCase *cases = tcase_create("join");
    tcase_add_loop_test(cases, every_shape_of_key_joins_in_one_table, 0, WAY_COUNT);
    tcase_add_loop_test(cases, unique_keys_join_with_and_without_a_condition, 0, WAY_COUNT);
    tcase_add_loop_test(cases, sides_larger_than_the_budget_are_split_as_often_as_needed, 0, WAY_COUNT);
    tcase_add_loop_test(cases, zipf_keys_join_with_a_condition, 0, WAY_COUNT);
    tcase_add_loop_test(cases, one_key_may_exceed_memory_on_both_sides, 0, WAY_COUNT);
    tcase_add_loop_test(cases, one_key_may_exceed_memory_on_either_side, 0, WAY_COUNT);
    tcase_add_loop_test(cases, without_keys_every_pair_is_a_candidate, 0, WAY_COUNT);
    tcase_add_loop_test(cases, either_side_may_be_empty, 0, WAY_COUNT);
    tcase_add_loop_test(cases, rows_of_a_megabyte_join_in_eight, 0, METHOD_COUNT);
    tcase_add_loop_test(cases, a_table_within_its_share_spills_when_the_budget_is_tight, 0, MERGE);
    tcase_add_loop_test(cases, a_hot_key_that_gives_few_rows_costs_few_passes, 0, 3 * METHOD_COUNT);
    tcase_add_loop_test(cases, a_row_with_very_many_matches_keeps_to_its_fuel, 0, 2);
    tcase_add_loop_test(cases, all_nans_are_one_key_and_so_are_both_zeros, 0, METHOD_COUNT);
    tcase_add_loop_test(cases, keys_at_both_ends_of_int64_are_found, 0, METHOD_COUNT);
    tcase_add_loop_test(cases, an_output_with_no_columns_still_has_its_rows, 0, METHOD_COUNT);
    tcase_add_loop_test(cases, an_empty_build_side_leaves_the_probe_side_unread, 0, 6);
    tcase_add_loop_test(cases, a_join_can_be_freed_after_any_quantum, 0, METHOD_COUNT);
    tcase_add_loop_test(cases, a_refused_allocation_is_an_error_and_leaks_nothing, 0, METHOD_COUNT);
    suite_add_tcase(suite, cases);
    return suite;
}
