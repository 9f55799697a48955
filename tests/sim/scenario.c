/* scenario.c: drawing plans and options. */
#include "sim/scenario.h"

#include "sim/formats.h"
#include "sim/kinds.h"
#include "sim/output.h"

#include <stdio.h>

/* Each option is left at its default half of the time. */
static const struct {
    const char *key, *choices;
} job_options[] = {
    {"mode", "staged|staged|pipelined|auto"},
    {"partitions", "1|1|2|2|3|3|7|7|7|7|7|7|200|200|200|10000"},
    {"map_tasks", "1|2|3|16"},
    {"reduce_tasks", "1|2|3|16"},
    {"batch_size", "1|7|100|100|1024|5000"},
    {"combine", "true|false"},
    {"adaptive", "true|false"},
    {"merge_in_task", "true|false"},
    {"shuffle_to_disk", "true|false"},
    {"transport", "channel|stream"},
    {"trace", "true|false|false"},
    {"fallback", "true|false"},
    {"compression", "none|light|zlib"},
    {"disable_rules",
     "push_filters|find_join_keys|find_join_ranges|infer_filters|filter_shared|merge_computes|compute_before_explode|"
     "push_limits|drop_sorts|prune_columns|limit_partitions|all"},
};

void set(settings *s, const char *key, const char *text) {
    assert(s->count < MOST_SETTINGS);
    s->items[s->count].key = key;
    s->items[s->count++].text = text;
}

const char *setting(const settings *s, const char *key) {
    for (uint32_t i = s->count; i-- > 0;) {
        if (strcmp(s->items[i].key, key) == 0) return s->items[i].text;
    }
    return "";
}

step *add_step(recipe *r, const char *verb_name, const step *input, const step *other) {
    assert(r->step_count < MOST_STEPS);
    step *s = &r->steps[r->step_count];
    *s = (step){r->step_count++, verb_name, .inputs = {input, other}, .rows = input ? input->rows : NULL};
    return s;
}

bool uses(const recipe *r, const char *verb_name) {
    for (uint32_t i = 0; i < r->step_count; i++) {
        if (strcmp(r->steps[i].verb, verb_name) == 0) return true;
    }
    return false;
}

const char *fresh_name(recipe *r) { return format("c%u", r->name_count++); }

bool is_within_bounds(const recipe *r, const table *rows) {
    return rows->column_count <= MOST_COLUMNS / 2 && widest_row(rows) <= r->memory / 8 &&
           table_bytes(rows) <= r->most_bytes;
}

static const verb *any_verb(dice *d) {
    for (;;) {
        const verb *v = &verbs[below(d, verb_count)];
        if (below(d, 10) < v->weight) return v;
    }
}

static const step *apply(recipe *r, const verb *v, const step *input);

/* An earlier step, which is then used twice, or a new branch. */
static const step *draw_other(recipe *r) {
    const step *earlier = &r->steps[below(&r->dice, r->step_count)];
    if (one_in(&r->dice, 3) && !earlier->is_arbitrary && is_within_bounds(r, earlier->rows)) return earlier;
    const step *other = draw_source(r);
    return one_in(&r->dice, 2) ? apply(r, any_verb(&r->dice), other) : other;
}

/* Returns `input` when a few tries give nothing within bounds. */
static const step *apply(recipe *r, const verb *v, const step *input) {
    uint32_t step_count = r->step_count;
    for (int tries = 0; tries < 4 && step_count < MOST_STEPS / 2; tries++) {
        const step *result = v->draw(r, input, v->takes_other ? draw_other(r) : NULL);
        if (result && is_within_bounds(r, result->rows)) return result;
        r->step_count = step_count;
    }
    return input;
}

static void draw_job_options(recipe *r) {
    dice *d = &r->dice;
    for (size_t i = 0; i < DT_COUNT_OF(job_options); i++) {
        if (one_in(d, 2)) set(&r->options, job_options[i].key, any_word(d, job_options[i].choices));
    }
    if (one_in(d, 6)) { /* The run that follows a fault then resumes. */
        set(&r->options, "checkpoint", format("%s.checkpoint", r->name));
        if (r->can_restart) set(&r->options, "checkpoint_version", "1");
    }
    if (one_in(d, 3)) {
        set(&r->options, "write", format("%s.out.%s", r->name, any_format(d)->ending));
    } else {
        set(&r->options, r->can_restart || one_in(d, 3) ? "collect" : "stream", "true");
    }
}

static recipe *add_job(scenario *s, uint32_t most_rows, uint64_t most_bytes, uint32_t outsize_odds) {
    recipe *r = &s->jobs[s->job_count];
    *r = (recipe){{roll(&s->dice)}, format("job%u", s->job_count++), s->memory, most_rows, .most_bytes = most_bytes};
    r->outsize_odds = outsize_odds;
    r->ranked_type = any_ranked_type(&r->dice);
    r->can_restart = one_in(&r->dice, 3);
    draw_job_options(r);
    r->result = draw_source(r);
    return r;
}

static scenario *new_scenario(uint64_t seed, const uint32_t *megabytes, uint32_t choice_count) {
    scenario *s = scratch(sizeof *s);
    s->dice.state = seed * UINT64_C(0x2545f4914f6cdd1d);
    uint32_t memory = megabytes[below(&s->dice, choice_count)];
    s->memory = (uint64_t)memory << 20;
    set(&s->engine_options, "memory", format("%uMB", memory));
    set(&s->engine_options, "udf.dispatcher", "host");
    return s;
}

scenario *draw_scenario(uint64_t seed) {
    static const uint32_t megabytes[] = {8, 8, 8, 8, 11, 16, 16, 64, 512};
    scenario *s = new_scenario(seed, megabytes, DT_COUNT_OF(megabytes));
    dice *d = &s->dice;
    if (one_in(d, 4)) set(&s->engine_options, "max_bytes_in_flight", any_word(d, "0|64KB|1MB"));
    if (one_in(d, 8)) set(&s->engine_options, "max_open_files", "4");
    s->storage_delays = one_in(d, 3);
    s->longest_move = one_in(d, 4) ? 100 * any_size(d, 1000) : 0;
    /* Tiny tables are quick, and a mistake in planning shows as well on them. Large ones are for `strain`. */
    bool is_large = one_in(d, DT_MINIATURE ? 4 : 400), is_tiny = !is_large && !one_in(d, DT_MINIATURE ? 2 : 8);
    uint32_t most_rows = is_tiny ? 60 : !is_large ? 1500 : DT_MINIATURE ? 12000 : 120000;
    uint64_t most_bytes = is_tiny ? 64 * DT_KIB : (is_large && !DT_MINIATURE ? 32 : 4) * DT_MIB;
    for (uint32_t jobs = one_in(d, 6) ? 2 + below(d, MOST_JOBS - 1) : 1; jobs > 0; jobs--) {
        recipe *r = add_job(s, most_rows, most_bytes, 10);
        uint32_t count = is_tiny ? 2 + below(d, 8) : any_size(d, 8);
        while (count-- > 0) r->result = apply(r, any_verb(d), r->result);
        draw_partitioning(r);
    }
    return s;
}

scenario *draw_heavy_scenario(uint64_t seed) {
    static const uint32_t megabytes[] = {8, 8, 8, 16};
    scenario *s = new_scenario(seed, megabytes, DT_COUNT_OF(megabytes));
    dice *d = &s->dice;
    s->storage_delays = one_in(d, 4);
    for (uint32_t jobs = one_in(d, 4) ? 2 + below(d, MOST_JOBS - 1) : 1; jobs > 0; jobs--) {
        recipe *r = add_job(s, one_in(d, 3) ? 60000 : 3000, 32 * DT_MIB, 2);
        for (uint32_t count = 1 + any_size(d, 12); count > 0; count--) r->result = apply(r, any_verb(d), r->result);
        draw_partitioning(r);
    }
    return s;
}

/* A sweep costs the square of its job's steps and allocations, and each call to a function adds several. */
scenario *draw_small_scenario(uint64_t seed) {
    const verb *v = &verbs[seed % verb_count];
    scenario *s = new_scenario(seed, (const uint32_t[]){8}, 1);
    recipe *r = add_job(s, v->calls_for_each_group ? 200 : 3000, DT_MIB / 2, 4);
    set(&r->options, "batch_size", "1024");
    set(&r->options, "partitions", any_word(&s->dice, "1|3"));
    r->result = apply(r, v, r->result);
    draw_partitioning(r);
    return s;
}

static void print_settings(const settings *s) {
    for (uint32_t i = 0; i < s->count; i++) printf(" %s=\"%s\"", s->items[i].key, s->items[i].text);
    putchar('\n');
}

void print_scenario(const scenario *s) {
    printf("engine: delays=%d longest_move=%u", s->storage_delays, s->longest_move);
    print_settings(&s->engine_options);
    for (const recipe *r = s->jobs; r < s->jobs + s->job_count; r++) {
        printf("%s gives step %u:", r->name, r->result->number);
        print_settings(&r->options);
        for (const step *at = r->steps; at <= r->result; at++) {
            printf("  %2u [%u rows%s, widest %llu] %s", at->number, at->rows->row_count,
                   at->rows->is_ordered ? " in order" : "", (unsigned long long)widest_row(at->rows), at->verb);
            for (int i = 0; i < 2 && at->inputs[i]; i++) printf(" #%u", at->inputs[i]->number);
            print_settings(&at->arguments);
        }
    }
}
