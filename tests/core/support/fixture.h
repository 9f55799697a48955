/* fixture.h: a job's context and scheduler without a job, for testing operators on their own. */
#ifndef DT_TESTS_SUPPORT_FIXTURE_H
#define DT_TESTS_SUPPORT_FIXTURE_H

#include "sched/mailbox.h"
#include "sched/scheduler.h"
#include "sql/scope.h"
#include "support/main.h"

typedef struct fixture {
    dt_context context; /* Tests may change its options, and must set `storage` and `spill_file` to use them. */
    dt_error error;
    dt_spillables spillables;
    dt_mailbox mailbox;
    dt_scheduler scheduler;
    dt_arena arena;
    char warnings[4096]; /* One to a line. */
    uint64_t quanta;
    int64_t most_fuel; /* The most that one pull by fixture_add_sink's sink burnt. */
    uint32_t last_column_id;
    void (*tear_down)(struct fixture *fixture); /* Runs before the check for leaks. */
} fixture;

fixture *fixture_new(size_t memory_limit);
/* Frees the tasks that remain, and fails the test if a byte of the budget leaked. */
void fixture_free(fixture *f);

/* From text like "k int64, s text", with fresh column ids. */
const dt_schema *fixture_schema(fixture *f, const char *columns);
dt_scope fixture_scope(fixture *f, const dt_schema *schema); /* For the caller to clear. */
/* A flat batch from rows like "1|a;NULL|b": values part at | and rows at ;. */
dt_batch *fixture_batch(fixture *f, const dt_schema *schema, const char *rows);
/* An operator that gives that one batch, or none for "". */
dt_operator *fixture_rows(fixture *f, const dt_schema *schema, const char *rows);

/* An operator that gives `row_count` rows, in batches within the context's bounds; `fill` sets each slot of a row. */
typedef void (*row_filler)(void *state, uint64_t row_number, dt_batch *batch, uint32_t slot);
dt_operator *fixture_generate(fixture *f, const dt_schema *schema, uint64_t row_count, row_filler fill, void *state);

/* Adds a task with that root. */
dt_task *fixture_add_task(fixture *f, dt_operator *root);
/* Adds a task that shows each batch of `input`, flattened, to `visit`. */
typedef void (*batch_visitor)(void *state, const dt_batch *batch);
dt_task *fixture_add_sink(fixture *f, dt_operator *input, batch_visitor visit, void *state);
/* Runs the tasks until all are done, one fails, or they wait for the host. Returns which. */
dt_poll fixture_run(fixture *f);
/* Runs `input` to its end, which must not be a failure, and returns its rows spelled as fixture_batch reads them. */
const char *fixture_collect(fixture *f, dt_operator *input);

/* SplitMix64. */
uint64_t test_random(uint64_t *state);
/* Appends a value as a cast to text has it, or NULL. */
void fixture_spell(dt_string *text, const dt_vector *vector, uint32_t slot);

#endif
