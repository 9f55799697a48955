/* main.c: the simulation's command. docs/testing.md says what it checks. */
#define _DEFAULT_SOURCE

#include "sim/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A run never sleeps, so one that does not end uses the CPU; a busy machine adds nothing to this. */
enum { MOST_CPU_SECONDS_FOR_A_RUN = 300 };

static const char usage[] = "usage: sim run|strain|sweep FIRST_SEED COUNT [OPTION...]\n"
                            "  --points N       in a sweep, try at most N moments for each kind of fault\n"
                            "  --fault KIND N   inject only this fault\n"
                            "  --job N          run only this job\n"
                            "  --step N         end the first job at this step\n"
                            "  --set KEY VALUE  override a job option\n"
                            "  --verbose        print the scenario, plans and statuses\n"
                            "One seed runs in this process, which suits a debugger.\n";

typedef struct command {
    const char *name;
    scenario *(*draw)(uint64_t seed);
    bool sweeps;
} command;

static const command commands[] = {
    {"run", draw_scenario, false}, {"strain", draw_heavy_scenario, false}, {"sweep", draw_small_scenario, true}};

typedef struct request {
    const command *command;
    bool is_verbose;
    uint64_t first_seed, count, most_points;
    fault only_fault;
    long job, step; /* Or -1. */
    settings overrides;
} request;

/* Shared with the parent, which reports it if the run dies. */
static struct {
    uint64_t seed, runs;
    fault fault;
} * current;

static world *begin_run(const request *r, const scenario *s, fault f) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_CPU_SECONDS_FOR_A_RUN}, NULL);
    current->fault = f;
    current->runs++;
    world *w = world_new(s, f);
    w->is_verbose = r->is_verbose;
    return w;
}

/* After the fault, the same engine must run the jobs as if nothing had happened. */
static void run_with_fault(const request *r, const scenario *s, manners m, fault f) {
    void *mark = scratch_mark();
    world *w = begin_run(r, s, f);
    run_jobs(w, m);
    world_end_fault(w);
    run_jobs(w, m);
    world_free(w);
    forget_since(mark);
}

/* When an inlet is pushed to decides its batches, so it is part of the input. */
static bool must_repeat(const scenario *s) { return s->job_count == 1 && !uses(&s->jobs[0], "inlet"); }

static void check_repeats(const request *r, const scenario *s, manners m, uint64_t digest) {
    world *w = begin_run(r, s, (fault){0});
    m.longest_step_us = m.longest_step_us > 10 ? 1 : 100000;
    if (run_jobs(w, m) != digest) fail("other step slices gave the rows in another order");
    world_free(w);
}

static void sweep(const request *r, scenario *s, manners m, const world *clean) {
    enum { MOST_BYTES_TRIED = 100 };
    for (fault_kind kind = FAULT_NONE + 1; kind < FAULT_KINDS; kind++) {
        bool counts_bytes = kind == FAULT_DAMAGED_SPILL || kind == FAULT_MAX_SPILL;
        uint64_t moments = world_moments(clean, kind);
        uint64_t stride = moments / (counts_bytes ? DT_MIN(r->most_points, MOST_BYTES_TRIED) : r->most_points) + 1;
        for (uint64_t at = 1 + below(&s->dice, stride); at <= moments; at += stride) {
            run_with_fault(r, s, m, (fault){kind, at});
        }
    }
}

static void narrow(const request *r, scenario *s) {
    if (r->job >= 0 && r->job < (long)s->job_count) {
        s->jobs[0] = s->jobs[r->job];
        s->job_count = 1;
    }
    if (r->step >= 0 && r->step < (long)s->jobs[0].step_count) s->jobs[0].result = &s->jobs[0].steps[r->step];
    for (uint32_t i = 0; i < r->overrides.count * s->job_count; i++) {
        uint32_t at = i / s->job_count;
        set(&s->jobs[i % s->job_count].options, r->overrides.items[at].key, r->overrides.items[at].text);
    }
}

static void run_seed(const request *r, uint64_t seed) {
    current->fault = (fault){0};
    scenario *s = r->command->draw(seed);
    narrow(r, s);
    if (r->is_verbose) print_scenario(s);
    manners m = r->command->sweeps ? (manners){.longest_step_us = 1} : any_manners(&s->dice);
    if (r->only_fault.kind != FAULT_NONE) {
        run_with_fault(r, s, m, r->only_fault);
        return;
    }
    world *clean = begin_run(r, s, (fault){0});
    uint64_t digest = run_jobs(clean, m);
    world_free(clean);
    fault_kind kind = one_in(&s->dice, 5) ? FAULT_LOST_BLOCK : (fault_kind)below(&s->dice, FAULT_KINDS);
    if (r->command->sweeps) {
        sweep(r, s, m, clean);
    } else if (one_in(&s->dice, 2) && world_moments(clean, kind) > 0) {
        run_with_fault(r, s, m, (fault){kind, 1 + below(&s->dice, world_moments(clean, kind))});
    } else if (must_repeat(s) && !m.stalls && !s->jobs[0].result->rows->is_ordered) {
        check_repeats(r, s, m, digest);
    }
}

/* Goes on from the current seed, to the last or to one that fails. */
static bool passes_in_a_process(const request *r, const char *program) {
    pid_t child = fork();
    if (child == 0) {
        for (void *mark = scratch_mark(); current->seed < r->first_seed + r->count; current->seed++) {
            run_seed(r, current->seed);
            forget_since(mark);
        }
        end_run(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) fail("cannot start a process");
    if (status == 0) return true;
    if (WIFSIGNALED(status))
        printf("%s\n", WTERMSIG(status) == SIGPROF ? "it does not end" : strsignal(WTERMSIG(status)));
    printf("FAILED; to replay: %s %s %llu 1", program, r->command->name, (unsigned long long)current->seed);
    if (current->fault.kind)
        printf(" --fault %s %llu", fault_names[current->fault.kind], (unsigned long long)current->fault.at);
    printf(" --verbose\n");
    return false;
}

/* Fresh pages for each run would take a quarter of the time. */
static void keep_freed_memory(void) {
#ifdef M_TRIM_THRESHOLD
    if (DT_CHECKS_ADDRESSES) return;
    mallopt(M_TRIM_THRESHOLD, 512 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
#endif
}

static uint64_t number_in(const char *word) {
    char *end = NULL;
    uint64_t number = word ? strtoull(word, &end, 10) : 0;
    if (end == word || *end) fail("%s", usage);
    return number;
}

static fault_kind fault_named(const char *name) {
    for (fault_kind kind = FAULT_NONE; name && kind < FAULT_KINDS; kind++) {
        if (strcmp(name, fault_names[kind]) == 0) return kind;
    }
    fail("%s", usage);
}

static const command *command_named(const char *name) {
    for (size_t i = 0; name && i < DT_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) return &commands[i];
    }
    fail("%s", usage);
}

static request read_arguments(char **words) {
    request r = {command_named(*words++), .most_points = UINT64_MAX, .job = -1, .step = -1};
    r.first_seed = number_in(*words++);
    r.count = number_in(*words++);
    while (*words) {
        const char *option = *words++;
        if (strcmp(option, "--verbose") == 0) {
            r.is_verbose = true;
        } else if (strcmp(option, "--points") == 0) {
            r.most_points = number_in(*words++);
        } else if (strcmp(option, "--job") == 0) {
            r.job = (long)number_in(*words++);
        } else if (strcmp(option, "--step") == 0) {
            r.step = (long)number_in(*words++);
        } else if (strcmp(option, "--fault") == 0) {
            r.only_fault.kind = fault_named(*words++);
            r.only_fault.at = number_in(*words++);
        } else if (strcmp(option, "--set") == 0 && words[0] && words[1]) {
            set(&r.overrides, words[0], words[1]);
            words += 2;
        } else {
            fail("%s", usage);
        }
    }
    if (r.most_points == 0) fail("%s", usage);
    return r;
}

int main(int count, char **words) {
    (void)count;
    setvbuf(stdout, NULL, _IOLBF, 0);
    request r = read_arguments(words + 1);
    current = mmap(NULL, sizeof *current, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (current == MAP_FAILED) fail("cannot share memory");
    keep_freed_memory();
    uint64_t failed = 0;
    if (r.count == 1) run_seed(&r, r.first_seed);
    for (current->seed = r.first_seed; r.count > 1 && !passes_in_a_process(&r, words[0]); current->seed++) failed++;
    printf("%llu runs\n", (unsigned long long)current->runs);
    printf("%llu passed, %llu failed\n", (unsigned long long)(r.count - failed), (unsigned long long)failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
