/* plan.h: the physical plan: how one attempt runs a dataset, as stages, the exchanges between them, and the groups that
 * run together. Running changes only its run state, though the adaptive rules may plan the later stages anew. */
#ifndef DT_PHYSICAL_PLAN_H
#define DT_PHYSICAL_PLAN_H

#include "logical/catalog.h"
#include "physical/run_state.h"

typedef struct dt_plan dt_plan;
typedef struct dt_node dt_node;

typedef struct dt_plan_settings {
    dt_mode mode;                                 /* Never auto. */
    uint32_t partitions, map_tasks, reduce_tasks; /* 0 leaves it to the planner. */
    uint32_t max_tasks;
    bool combine, merge_in_task, adaptive, shuffle_to_disk;
    bool has_checkpoint;  /* So every exchange is staged. */
    bool mode_is_default; /* Neither the user nor a strategy chose it, so the planner may change it for one exchange. */
    bool streams;         /* Pipelined exchanges use the stream transport. */
    bool is_for_cluster;  /* See cluster.h. */
    bool labels_output;   /* The sink needs to know each row's partition. */
    const dt_option *partition_by; /* The first of the columns that the sink needs its rows sorted by, or NULL. */
    uint32_t max_attempts;
    uint32_t disabled_rules;   /* See logical/optimiser.h. */
    const dt_option *payloads; /* A group, or NULL. */
} dt_plan_settings;

typedef struct dt_stage dt_stage;

typedef struct dt_planned_exchange {
    uint32_t id;
    dt_exchange_spec spec;
    const char *reason; /* For its transport. */
    dt_stage *from;
    dt_stage *to;   /* Its last reader. */
    bool is_merged; /* Its partitions are sources, read side by side or in order. */
    bool has_own_mode;
    bool is_implied;              /* The planner added it, and only to bring equal keys together. */
    bool is_whole;                /* It has one partition after all, which stands for all that were planned. */
    const dt_node *joined_to;     /* The other side of the join that reads it. */
    const dt_node *counted_lanes; /* The outermost of its readers that works on a few partitions at a time. */
    dt_exchange_run *run;
} dt_planned_exchange;

/* Stages joined by channels form a group, a tree whose head writes a staged exchange or the job's output. */
struct dt_stage {
    uint32_t id;
    dt_node *root;
    dt_planned_exchange *output; /* NULL for the last stage, which feeds the sink. */
    dt_stage *head;
    uint32_t group;
    uint32_t task_count;
    bool runs_alone; /* It is all of its group, so its tasks can run one after another. */
    size_t share;    /* For each operator that holds rows. */
    dt_stage *next, *previous;
    dt_stage_run *run;
};

/* Something that was changed once real sizes were known. */
typedef struct dt_decision {
    const char *kind;
    uint32_t exchange_id;
    const char *detail;
} dt_decision;

struct dt_plan {
    dt_arena arena;
    dt_context *context;
    const dt_catalog *catalog;
    dt_plan_settings settings;
    dt_schema schema;              /* Of the job's rows. */
    dt_stage *stages, *last_stage; /* Producers come before their consumers. */
    uint32_t exchange_count;
    bool is_made;
    dt_decision *decisions;
    uint32_t decision_count;

    /* A job with inner plans (job/inner.h) has several, which run side by side and number their stages in turn. */
    const dt_plan *earlier;
    const dt_dataset *inner_root; /* What it computes, unless it is the job's last. */
    uint32_t later_count;
    uint64_t pool_bytes; /* What it has taken of the budget, for its shares. */

    dt_string logical_text;     /* The logical plan, for `explain`. */
    uint32_t column_count;      /* Ids so far. */
    struct dt_planner *planner; /* While it is being made. */
    struct dt_scan_to_preview *to_preview;
};

/* Plans a dataset whose sources have described themselves. `plan` starts with its first four fields set, and its place
 * among the job's plans. DT_AGAIN once the fuel is spent. A failure is worded in the context. */
dt_status dt_plan_make(dt_plan *plan, const dt_dataset *dataset, dt_fuel *fuel);
/* For a plan that is only explained: has its scans find out what they would skip, and answers DONE. The caller keeps
 * `scan`, which starts as NULL, and frees it. */
dt_poll dt_plan_preview(dt_plan *plan, dt_operator **scan, dt_fuel *fuel);
/* In any state, even all zeros. */
void dt_plan_clear(dt_plan *plan);
/* Gives out shares of the budget, or refuses a group that is too wide for it or for `max_tasks`. */
dt_status dt_plan_admit(dt_plan *plan, dt_error *error);
/* Between two groups: changes the stages that have not started, by what the others have shown. */
void dt_plan_adapt(dt_plan *plan);
/* The operators of one task, up to where its output is written. NULL when there is no memory. */
dt_operator *dt_stage_build(dt_plan *plan, dt_stage *stage, uint32_t task);

/* The logical plan with its estimates, then the stages. */
void dt_plan_explain(const dt_plan *plan, dt_string *text);
void dt_plan_explain_stages(const dt_plan *plan, dt_string *text);
/* Such as "read, filter, combine". */
void dt_stage_name(const dt_stage *stage, dt_string *text);
const char *dt_transport_name(const dt_exchange_spec *spec);

static inline const dt_exchange_stats *dt_exchange_run_stats(const dt_planned_exchange *exchange) {
    return exchange->run->live ? dt_exchange_stats_of(exchange->run->live) : &exchange->run->last_stats;
}

/* Whether a live exchange has lost a producer's block. `producer` may be NULL. */
static inline bool dt_exchange_lost_producer(const dt_planned_exchange *exchange, uint32_t *producer) {
    const dt_loss *loss = dt_exchange_loss(exchange->run->live);
    if (producer) *producer = loss->producer;
    return loss->has_producer;
}

/* What a staged exchange has been given, measured as batches. */
static inline uint64_t dt_exchange_run_bytes(const dt_planned_exchange *exchange) {
    const uint64_t *partition_bytes = dt_exchange_run_stats(exchange)->partition_bytes;
    uint64_t bytes = exchange->run->last_bytes;
    for (uint32_t i = 0; partition_bytes && i < exchange->spec.partition_count; i++) bytes += partition_bytes[i];
    return bytes;
}

#endif
