/* scenario.h: what a seed draws: an engine, jobs with the rows that they must give, a host's manners, and a fault. */
#ifndef DT_TESTS_SIM_SCENARIO_H
#define DT_TESTS_SIM_SCENARIO_H

#include "sim/functions.h"

enum { MOST_SETTINGS = 40, MOST_STEPS = 64, MOST_JOBS = 3, MOST_FILES = 4 };

/* Options, all as text. A key like "names/old" is in a group. */
typedef struct settings {
    struct {
        const char *key, *text;
    } items[MOST_SETTINGS];
    uint32_t count;
} settings;

void set(settings *s, const char *key, const char *text);
/* The last one under that key, or "". */
const char *setting(const settings *s, const char *key);

typedef struct file {
    const char *path, *content;
    size_t size;
} file;

/* One dataset. Its verb is one of dt_dataset_new's, or "inlet". */
typedef struct step step;
struct step {
    uint32_t number;
    const char *verb;
    settings arguments;
    const step *inputs[2];
    const table *rows;
    bool is_arbitrary;      /* Other rows would be as right, so only the next step may use it. */
    file files[MOST_FILES]; /* That it reads. */
    const user_function *function;
};

typedef struct recipe {
    dice dice;
    const char *name;
    uint64_t memory;
    uint32_t most_rows;    /* That a source may have. */
    uint64_t most_bytes;   /* That any step may give. */
    uint32_t outsize_odds; /* Against a source having rows far larger than a batch. */
    bool can_restart;      /* Its sources can be read again, and its rows do not stream out. */
    int32_t ranked_type;   /* Of its sources' column x. */
    uint32_t name_count;
    step steps[MOST_STEPS];
    uint32_t step_count;
    const step *result;
    settings options;
} recipe;

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_ALLOCATION,
    FAULT_ALLOCATIONS, /* From then on. */
    FAULT_STORAGE,
    FAULT_DEAD_STORAGE, /* From then on, as with a full disk. */
    FAULT_DAMAGED_SPILL,
    FAULT_MAX_SPILL,
    FAULT_CANCEL,
    FAULT_FREE, /* The job is freed while it is live. */
    FAULT_HOST, /* The host fails the job. */
    FAULT_LOST_BLOCK,
    FAULT_KINDS
} fault_kind;

/* It strikes at that allocation, storage call, spilled byte or step, counted from 1. */
typedef struct fault {
    fault_kind kind;
    uint64_t at;
} fault;

typedef struct scenario {
    dice dice;
    uint64_t memory;
    settings engine_options;
    recipe jobs[MOST_JOBS];
    uint32_t job_count;
    bool storage_delays;
    uint32_t longest_move; /* Of a read or write, or 0. */
} scenario;

scenario *draw_scenario(uint64_t seed);
/* Much data, wide rows and long plans, in little memory. */
scenario *draw_heavy_scenario(uint64_t seed);
/* One small job that ends in a verb which the seed chooses in turn, so a few seeds cover them all. */
scenario *draw_small_scenario(uint64_t seed);
/* Whether any step has that verb. */
bool uses(const recipe *r, const char *verb);
void print_scenario(const scenario *s);

/* ---- For those who draw steps ---- */

step *add_step(recipe *r, const char *verb, const step *input, const step *other);
const char *fresh_name(recipe *r);
/* Whether the promises cover such rows, and the run stays short. */
bool is_within_bounds(const recipe *r, const table *rows);

const step *draw_source(recipe *r);

/* Adds one or more steps on top of `input`, and perhaps of `other`, and works out their rows. NULL gives up. */
typedef const step *(*verb_drawer)(recipe *r, const step *input, const step *other);

typedef struct verb {
    verb_drawer draw;
    uint32_t weight;
    bool takes_other, calls_for_each_group;
} verb;

extern const verb verbs[];
extern const uint32_t verb_count;

const step *draw_aggregate(recipe *r, const step *input, const step *other);
const step *draw_distinct(recipe *r, const step *input, const step *other);
const step *draw_window(recipe *r, const step *input, const step *other);
const step *draw_join(recipe *r, const step *input, const step *other);
const step *draw_union(recipe *r, const step *input, const step *other);
const step *draw_set_operation(recipe *r, const step *input, const step *other);
const step *draw_row_function(recipe *r, const step *input, const step *other);
const step *draw_group_function(recipe *r, const step *input, const step *other);
const step *draw_cogroup(recipe *r, const step *input, const step *other);
const step *add_select(recipe *r, const step *input, const formula *const *formulas, const column *names,
                       uint32_t count);

#endif
