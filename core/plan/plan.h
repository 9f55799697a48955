/* plan.h: how one attempt runs a dataset: stages, the links between them, and the groups that run together. */
#ifndef DT_PLAN_PLAN_H
#define DT_PLAN_PLAN_H

#include "ops/rowwise/stopwatch.h"
#include "plan/catalog.h"
#include "shuffle/exchange.h"

typedef struct dt_plan_settings {
    dt_mode mode;                                 /* Never auto. */
    uint32_t partitions, map_tasks, reduce_tasks; /* 0 leaves it to the planner. */
    uint32_t max_tasks;
    bool combine, merge_in_task, adaptive, shuffle_to_disk;
    bool has_checkpoint;           /* So every exchange is staged. */
    bool mode_is_default;          /* Nobody asked for it, so an exchange may take the other where that is better. */
    bool streams;                  /* Pipelined exchanges use the stream transport. */
    bool is_for_cluster;           /* See cluster.h. */
    bool labels_output;            /* The sink needs to know each row's partition. */
    const dt_option *partition_by; /* The first of the columns that the sink needs its rows sorted by, or NULL. */
    uint32_t max_attempts;
    const dt_option *payloads; /* A group, or NULL. */
} dt_plan_settings;

typedef struct dt_stage dt_stage;

/* An exchange, as planned and as it runs. */
typedef struct dt_link {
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
    uint32_t lane_count, laned_partitions;
    dt_exchange *exchange;        /* From the start of its producers' group to the end of its last reader's. */
    dt_exchange_stats last_stats; /* These two are what is kept of it after that. */
    uint64_t last_bytes;
    dt_timing reading;
} dt_link;

typedef enum dt_stage_state { DT_STAGE_WAITING, DT_STAGE_RUNNING, DT_STAGE_DONE } dt_stage_state;

typedef enum dt_duty { DT_DUTY_ALL_TASKS, DT_DUTY_ONE_TASK, DT_DUTY_NONE } dt_duty;

/* Stages joined by channels form a group, a tree whose head writes a staged exchange or the job's output. */
struct dt_stage {
    uint32_t id;
    dt_node *root;
    dt_link *output; /* NULL for the last stage, which feeds the sink. */
    dt_stage *head;
    uint32_t group;
    uint32_t task_count;
    bool runs_alone; /* It is all of its group, so its tasks can run one after another. */
    size_t share;    /* For each operator that holds rows. */
    dt_stage *next, *previous;

    dt_stage_state state;
    dt_duty duty; /* What it had still to do after the last failure. */
    bool is_void; /* It had read blocks that are replaced. */
    uint32_t lone_task;
    uint32_t attempts;
    uint32_t done_count, recorded_count; /* Of its tasks. The second are in a checkpoint. */
    uint32_t reused_count;               /* Those of the second that an earlier job recorded. */
    dt_repairs repairs;
    uint64_t rows_in;
    uint64_t busy_ns, spilling_ns; /* In its tasks, and between their quanta. */
    double expected_rows;
    dt_timing producing; /* All but the writing of its output. */
};

/* Something that was changed once real sizes were known. */
typedef struct dt_decision {
    const char *kind;
    uint32_t link_id;
    const char *detail;
} dt_decision;

struct dt_plan {
    dt_arena arena;
    dt_context *context;
    const dt_catalog *catalog;
    dt_plan_settings settings;
    dt_schema schema;              /* Of the job's rows. */
    dt_stage *stages, *last_stage; /* Producers come before their consumers. */
    uint32_t link_count;
    bool is_made;
    dt_decision *decisions;
    uint32_t decision_count;

    /* A job with inner plans (job/inner.h) has several, which run side by side and number their stages in turn. */
    const dt_plan *earlier;
    const dt_dataset *inner_root; /* What it computes, unless it is the job's last. */
    uint32_t later_count;
    uint64_t pool_bytes; /* What it has taken of the budget, for its shares. */

    /* While it is being made: */
    uint32_t column_count;
    uint64_t *needed_columns;
    struct dt_shared **shared; /* By catalog position. */
    struct dt_shared *newest_shared;
};

/* Plans a dataset whose sources have described themselves. `plan` starts with its first four fields set, and
 * its place among the job's plans. A failure is worded in the context. */
dt_status dt_plan_make(dt_plan *plan, const dt_dataset *dataset);
/* Gives out shares of the budget, or refuses a group that is too wide for it or for `max_tasks`. */
dt_status dt_plan_admit(dt_plan *plan, dt_error *error);
/* Between two groups: changes the stages that have not started, by what the others have shown. */
void dt_plan_adapt(dt_plan *plan);
/* The operators of one task, up to where its output is written. NULL when there is no memory. */
dt_operator *dt_stage_build(dt_plan *plan, dt_stage *stage, uint32_t task);

/* From 0 to 1, while its sources are open: of it and the job's earlier plans, and of it alone. */
double dt_plan_progress(const dt_plan *plan);
double dt_plan_own_progress(const dt_plan *plan);

void dt_plan_explain(const dt_plan *plan, dt_string *text);
/* Such as "read, filter, combine". */
void dt_stage_name(const dt_stage *stage, dt_string *text);
const char *dt_transport_name(const dt_exchange_spec *spec);

static inline const dt_exchange_stats *dt_link_stats(const dt_link *link) {
    return link->exchange ? dt_exchange_stats_of(link->exchange) : &link->last_stats;
}

/* Whether a live exchange has lost a producer's block. `producer` may be NULL. */
static inline bool dt_link_lost_producer(const dt_link *link, uint32_t *producer) {
    const dt_loss *loss = dt_exchange_loss(link->exchange);
    if (producer) *producer = loss->producer;
    return loss->has_producer;
}

/* What a staged exchange has been given, measured as batches. */
static inline uint64_t dt_link_bytes(const dt_link *link) {
    const uint64_t *partition_bytes = dt_link_stats(link)->partition_bytes;
    uint64_t bytes = link->last_bytes;
    for (uint32_t i = 0; partition_bytes && i < link->spec.partition_count; i++) bytes += partition_bytes[i];
    return bytes;
}

#endif
