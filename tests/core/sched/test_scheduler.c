/* The scheduler, the mailbox and the choice of who spills, with operators that do nothing else. */
#include "support/fixture.h"

/* Gives the answers of its script in turn, and writes its name in the log each time that it is resumed. */
typedef struct actor {
    dt_operator op;
    char name;
    const dt_poll *script;
    char *log;
    dt_task *task;
    bool gives_way;
} actor;

static dt_poll act(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)fuel;
    (void)out;
    actor *a = (actor *)op;
    a->log[strlen(a->log)] = a->name;
    return *a->script++;
}

static bool give_way(dt_operator *op, dt_stall stall) {
    actor *a = (actor *)op;
    if (stall != DT_STALL_DEADLOCK || !a->gives_way) return false;
    dt_task_wake(a->task);
    return true;
}

static actor *add_actor(fixture *f, char name, char *log, const dt_poll *script) {
    static const dt_operator_class methods = {.next = act, .unstall = give_way};
    actor *a = dt_operator_new(&f->context, &methods, sizeof *a, NULL, NULL);
    *a = (actor){a->op, name, script, log, NULL, false};
    a->task = fixture_add_task(f, &a->op);
    return a;
}

START_TEST(tasks_take_turns_and_the_outside_is_asked_only_when_nothing_else_can_run) {
    fixture *f = fixture_new(8 * DT_MIB);
    char log[32] = "";
    add_actor(f, 'h', log, (dt_poll[]){DT_POLL_WAIT_HOST_INPUT, DT_POLL_DONE});
    add_actor(f, 'a', log, (dt_poll[]){DT_POLL_YIELD, DT_POLL_YIELD, DT_POLL_DONE});
    add_actor(f, 'b', log, (dt_poll[]){DT_POLL_YIELD, DT_POLL_DONE});
    if (_i == 0) {
        ck_assert_int_eq(fixture_run(f), DT_POLL_WAIT_HOST_INPUT);
        ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    } else { /* A step for each quantum gives the same order. */
        do dt_scheduler_begin_step(&f->scheduler);
        while (dt_scheduler_run(&f->scheduler) != DT_POLL_DONE);
    }
    ck_assert_str_eq(log, "hababah");
    fixture_free(f);
}
END_TEST

START_TEST(a_deadlock_is_broken_by_a_task_that_can_give_way_or_else_reported) {
    fixture *f = fixture_new(8 * DT_MIB);
    char log[32] = "";
    add_actor(f, 'c', log, (dt_poll[]){DT_POLL_WAIT_INPUT});
    add_actor(f, 'p', log, (dt_poll[]){DT_POLL_WAIT_OUTPUT, DT_POLL_DONE})->gives_way = true;
    ck_assert_int_eq(fixture_run(f), DT_POLL_FAILED);
    ck_assert_str_eq(log, "cpp");
    ck_assert_int_eq(f->error.code, DT_INTERNAL_ERROR);
    ck_assert_ptr_nonnull(strstr(f->error.message, "deadlock"));
    fixture_free(f);
}
END_TEST

START_TEST(an_answer_reaches_its_letter_and_one_that_comes_too_late_is_freed) {
    fixture *f = fixture_new(8 * DT_MIB);
    const dt_schema *schema = fixture_schema(f, "n int64");
    dt_letter first = {.request.handle = 1};
    dt_letter second = {.request.handle = 2};
    dt_batch *answer;
    ck_assert_int_eq(dt_mailbox_ask(&f->mailbox, &first, &answer), DT_POLL_WAIT_HOST_INPUT);
    ck_assert_int_eq(dt_mailbox_ask(&f->mailbox, &second, &answer), DT_POLL_WAIT_HOST_INPUT);
    dt_request one = *dt_mailbox_take(&f->mailbox);
    dt_request two = *dt_mailbox_take(&f->mailbox);
    ck_assert(one.handle == 1 && two.handle == 2 && !dt_mailbox_take(&f->mailbox));
    dt_mailbox_withdraw(&f->mailbox, &first);
    dt_mailbox_answer(&f->mailbox, one.id, fixture_batch(f, schema, "1"));
    dt_mailbox_answer(&f->mailbox, two.id, fixture_batch(f, schema, "2"));
    ck_assert_int_eq(dt_mailbox_ask(&f->mailbox, &second, &answer), DT_POLL_READY);
    ck_assert_int_eq(answer->columns[0]->ints[0], 2);
    dt_batch_free(answer);
    fixture_free(f);
}
END_TEST

typedef struct hoard {
    dt_spillable spillable;
    void *block;
} hoard;

static dt_poll drop_hoard(dt_spillable *spillable, dt_fuel *fuel) {
    (void)fuel;
    hoard *h = (hoard *)spillable;
    dt_free(h->block);
    h->block = NULL;
    dt_spillable_set_bytes(spillable, 0);
    return DT_POLL_READY;
}

static void fill_hoard(fixture *f, hoard *h, dt_spillable_rank rank, size_t bytes) {
    dt_spillable_init(&h->spillable, &f->context, rank, drop_hoard);
    h->block = dt_alloc(f->context.memory, bytes);
    dt_spillable_set_bytes(&h->spillable, bytes);
}

START_TEST(the_largest_spool_spills_first_and_only_until_there_is_room) {
    fixture *f = fixture_new(8 * DT_MIB);
    hoard small, large, table;
    fill_hoard(f, &small, DT_SPILLABLE_WRITES, DT_MIB / 2);
    fill_hoard(f, &large, DT_SPILLABLE_WRITES, 3 * DT_MIB / 2);
    fill_hoard(f, &table, DT_SPILLABLE_MOVES, 3 * DT_MIB);
    ck_assert(!dt_reserve(&f->context, DT_MIB));
    ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    ck_assert(small.block && !large.block && table.block && dt_reserve(&f->context, DT_MIB));
    ck_assert(!dt_reserve(&f->context, 7 * DT_MIB));
    ck_assert_int_eq(fixture_run(f), DT_POLL_DONE);
    ck_assert(!small.block && !table.block && dt_reserve(&f->context, 7 * DT_MIB));
    fixture_free(f);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("scheduler");
    TCase *tests = tcase_create("scheduler");
    tcase_add_loop_test(tests, tasks_take_turns_and_the_outside_is_asked_only_when_nothing_else_can_run, 0, 2);
    tcase_add_test(tests, a_deadlock_is_broken_by_a_task_that_can_give_way_or_else_reported);
    tcase_add_test(tests, an_answer_reaches_its_letter_and_one_that_comes_too_late_is_freed);
    tcase_add_test(tests, the_largest_spool_spills_first_and_only_until_there_is_room);
    suite_add_tcase(suite, tests);
    return suite;
}
