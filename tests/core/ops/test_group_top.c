/* test_group_top.c: the top rows of each group come through, in order, within any share. */
#include "ops/sort/group_top.h"
#include "support/fixture_storage.h"

#include <stdio.h>

enum { GROUP, SCORE, ID, ROWS = 30000, LIMIT = 5 };

typedef struct world {
    int64_t group_count, given;
    int64_t last_id[ROWS]; /* By group, and plus one: the latest row that was given with the best score. */
    bool is_given[ROWS];
} world;

/* A group's scores rise, so that each row beats those before it, until they all tie. */
static int64_t score_of(const world *w, int64_t id) { return DT_MIN(id / w->group_count, ROWS / w->group_count / 2); }

static void fill_row(void *state, uint64_t id, dt_batch *batch, uint32_t slot) {
    const world *w = state;
    char text[64];
    int size = snprintf(text, sizeof text, "a score that is long %09d", (int)score_of(w, (int64_t)id));
    batch->columns[GROUP]->ints[slot] = (int64_t)id % w->group_count;
    batch->columns[ID]->ints[slot] = (int64_t)id;
    if (!dt_vector_set_text(batch->columns[SCORE], slot, (dt_slice){text, (size_t)size})) ck_abort_msg("no memory");
}

static void note_rows(void *state, const dt_batch *batch) {
    world *w = state;
    for (uint32_t slot = 0; slot < batch->row_count; slot++, w->given++) {
        int64_t id = batch->columns[ID]->ints[slot], *last = &w->last_id[id % w->group_count];
        if (w->is_given[id]) ck_abort_msg("row %d came twice", (int)id);
        w->is_given[id] = true;
        if (score_of(w, id) < score_of(w, ROWS)) continue;
        if (id < *last) ck_abort_msg("row %d came after one that it ties with", (int)id);
        *last = id + 1;
    }
}

START_TEST(the_top_rows_come_through_and_no_others_if_they_fit) {
    static const dt_sort_key keys[] = {{.column = GROUP}, {SCORE, .descending = true}};
    static const struct {
        int64_t group_count;
        size_t share;
        bool fits;
    } cases[] = {{10, DT_LEAST_SHARE, true}, {1500, 4 * DT_MIB, true}, {1500, DT_LEAST_SHARE, false}};
    static world w;
    memset(&w, 0, sizeof w);
    w.group_count = cases[_i].group_count;
    fixture *f = fixture_new(16 * DT_MIB);
    fixture_add_storage(f);
    const dt_schema *schema = fixture_schema(f, "g int64, score text, id int64");
    dt_sort_spec spec = {schema, keys, 2, LIMIT, cases[_i].share};
    dt_operator *input = fixture_generate(f, schema, ROWS, fill_row, &w);
    fixture_add_sink(f, dt_group_top_new(&f->context, &spec, 1, input), note_rows, &w);
    ck_assert_msg(fixture_run(f) == DT_POLL_DONE, "%s", f->error.message);
    for (int64_t i = 0; i < LIMIT * w.group_count; i++) {
        if (!w.is_given[ROWS / 2 + i]) ck_abort_msg("row %d was dropped", (int)(ROWS / 2 + i));
    }
    ck_assert(cases[_i].fits == (w.given == LIMIT * w.group_count));
    ck_assert_int_lt(f->most_fuel, 3 * DT_QUANTUM_FUEL);
    fixture_free(f);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("group_top");
    TCase *tests = tcase_create("group_top");
    tcase_add_loop_test(tests, the_top_rows_come_through_and_no_others_if_they_fit, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
