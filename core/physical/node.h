/* node.h: the tree of a stage. Each node builds one operator.
 *
 * Any subtree can be built for any range of its partitions, as often as wanted. So how many tasks a stage has, and
 * whether a task works on its partitions together or one by one, can be chosen apart from what the stage does.
 *
 * Here, unlike in the logical plan, a node lists its columns, and the operators know them by position. A function that
 * makes a node returns NULL when there is no memory or it is given NULL for an input, so calls can be chained. */
#ifndef DT_PHYSICAL_NODE_H
#define DT_PHYSICAL_NODE_H

#include "logical/plan.h"
#include "ops/function/call.h"
#include "physical/plan.h"

#define DT_UNKNOWN_SIZE (UINT64_C(1) << 60)

/* How a node's rows are spread. */
typedef struct dt_distribution {
    uint32_t partition_count;
    uint32_t task_count; /* That its stage would have if it ended here. */
    /* When `is_placed`, rows with equal `keys` are in one partition, which `placement` chose. */
    bool is_placed;
    dt_placement placement;
    dt_keys keys;
    bool is_ordered;  /* The partitions, one after another, have an order that must be kept. */
    bool is_labelled; /* Each batch says which partition it is from. */
    bool from_channel;
    bool is_staged;   /* Its partitions are those of staged exchanges, so working on them one by one costs nothing. */
    bool is_deferred; /* About as many rows come out as went into the stage, but only after the last has gone in. */
    double rows;      /* An estimate, or infinity. */
} dt_distribution;

/* What an operator is built for. */
typedef struct dt_assignment {
    dt_plan *plan;
    dt_context *context;
    size_t share;
    uint32_t first, end; /* Partitions. */
} dt_assignment;

typedef struct dt_node_class {
    const char *name;
    uint32_t input_count;
    bool holds_rows; /* Its operator needs a share of the budget. */
    /* NULL when there is no memory. */
    dt_operator *(*build)(const dt_node *node, dt_assignment work);
    /* What follows its name in `explain`. Optional. */
    void (*explain)(const dt_node *node, dt_string *text);
} dt_node_class;

struct dt_node {
    const dt_node_class *methods;
    dt_node *inputs[2];
    dt_schema schema;
    dt_distribution distribution;
    double value_bytes; /* On average, in the widest of the sources below it that count their rows. Or 0. */
    dt_source *source;  /* What it reads, if it has no inputs: one of these three. */
    dt_planned_exchange *exchange;
    bool reads_cache;
    bool opens_files;
    bool tells_partitions_apart; /* What it gives depends on which partition each row is in. */
    bool is_silent;              /* It only moves columns or partitions about, so `explain` leaves it out. */
    uint8_t inner_shares;        /* For operators that its own operator makes. */
    dt_call_spec *call;          /* Of a node that calls a user's function. */
    /* For progress, of a limit and of a cross join: */
    dt_progress_counter *counter;
    uint64_t limit;
    int probe_side;
};

/* Allocates a zeroed struct that starts with a dt_node, with the schema and distribution of `input`. */
void *dt_node_new(dt_plan *plan, const dt_node_class *methods, size_t size, dt_node *input, dt_node *second_input);
/* An estimate for all its rows, or DT_UNKNOWN_SIZE. */
uint64_t dt_node_bytes(const dt_node *node);

/* Whether `test` holds for a node or for any under it in its stage. */
typedef bool dt_node_test(const dt_node *node, const void *state);
bool dt_node_has(const dt_node *node, dt_node_test *test, const void *state);
uint32_t dt_node_count_shares(const dt_node *node);

/* ---- Columns: node.c, project.c and rowwise.c ---- */

/* Room for `count` columns, none of which is there yet. Its `fields` is NULL when there is no memory. */
dt_schema dt_schema_with_room(dt_plan *plan, size_t count);
/* The columns of both, one after the other. Likewise. */
dt_schema dt_schemas_concat(dt_plan *plan, dt_schema first, dt_schema second);
/* The same keys by their positions in `schema`. Its `items` is NULL when there is no memory. */
dt_keys dt_keys_by_position(dt_plan *plan, dt_keys keys, const dt_schema *schema);
/* Of keys by position. */
void dt_keys_explain(dt_keys keys, const dt_schema *schema, dt_string *text);

void dt_schema_explain(const dt_schema *schema, dt_string *text);

/* Appends a column for each expression, as `layout` has them after the input's. */
dt_node *dt_node_compute(dt_plan *plan, dt_node *input, dt_schema layout, const dt_expr *const *exprs);
/* The columns at `positions`, as `columns` has them. The array is the node's from then on. */
dt_node *dt_node_pick(dt_plan *plan, dt_node *input, uint32_t *positions, dt_schema columns);
/* Appends that column, whose order is the rows' present one. */
dt_node *dt_node_ordinal(dt_plan *plan, dt_node *input, dt_field column);

/* ---- Stages and exchanges: stage.c, exchange.c, sort.c and lanes.c ---- */

dt_stage *dt_stage_new(dt_plan *plan, dt_node *root);

typedef struct dt_shuffle {
    dt_placement placement;
    dt_keys keys;
    uint32_t partition_count;
    dt_mode mode;        /* Auto follows the job's. */
    uint32_t read_count; /* 0 is once. */
    bool keeps_labels;
} dt_shuffle;

/* Ends a stage at `input`, and returns the reader of its exchange. */
dt_node *dt_node_shuffle(dt_plan *plan, dt_node *input, dt_shuffle shuffle);
/* Another reader of an exchange, with the same columns as the first. */
dt_node *dt_node_read_exchange(dt_plan *plan, dt_planned_exchange *exchange);
/* How many partitions the planner gives to about `size` bytes of such rows. */
uint32_t dt_choose_partition_count(const dt_plan *plan, const dt_schema *schema, uint64_t size);
/* Whether each row is already where that shuffle would put it. */
bool dt_is_placed_by(const dt_distribution *distribution, const dt_shuffle *shuffle);
/* Whether rows with equal keys are in one partition already. */
bool dt_keeps_together(const dt_distribution *distribution, dt_keys keys);
/* Makes that so, by an exchange if there must be one. */
dt_node *dt_node_bring_together(dt_plan *plan, dt_node *input, dt_keys keys);
/* All rows in one task and one partition, in order if they have one. */
dt_node *dt_node_gather(dt_plan *plan, dt_node *input, bool keeps_labels);
dt_node *dt_node_coalesce(dt_plan *plan, dt_node *input, uint32_t count);

/* Sorts all the rows, and keeps the first `limit`. */
dt_node *dt_node_sort(dt_plan *plan, dt_node *input, dt_keys keys, uint64_t limit);
/* Sorts whatever range of partitions it is built for. */
dt_node *dt_node_sort_as_built(dt_plan *plan, dt_node *input, dt_keys keys);

/* Builds `input` anew for each partition of a task, one after another, and labels its rows. */
dt_node *dt_node_each_partition(dt_plan *plan, dt_node *input);
/* The same without the labels. */
dt_node *dt_node_in_partition_order(dt_plan *plan, dt_node *input);
/* For a node that holds rows by key: where the partitions are staged, builds it anew for every few of them, so that
 * its table stays small. */
dt_node *dt_node_in_lanes(dt_plan *plan, dt_node *input);
dt_node *dt_node_labelled(dt_plan *plan, dt_node *input);

/* ---- Adapting: stage.c and adaptive.c ---- */

void dt_plan_form_groups(dt_plan *plan);
/* Notes a decision for the status. `kind` is a literal. */
DT_PRINTF(4, 5)
void dt_plan_decide(dt_plan *plan, const char *kind, const dt_planned_exchange *exchange, const char *format, ...);
/* What the exchanges under a node hold in those partitions: DT_UNKNOWN_SIZE unless it reads only ones that have ended.
 * An exchange with fewer partitions counts whole. */
uint64_t dt_node_staged_bytes(const dt_node *node, uint32_t first, uint32_t end);
/* The first exchange that it reads, or NULL. */
dt_planned_exchange *dt_node_first_exchange(const dt_node *node);
/* Small partitions share a lane up to this size, which keeps the lane's table in cache. */
static inline uint64_t dt_lane_bytes(size_t share) { return DT_MIN(DT_MIB, share / 4); }

/* ---- Building ---- */

static inline dt_operator *dt_node_build(const dt_node *node, dt_assignment work) {
    return node->methods->build(node, work);
}

/* Where piece `index` starts when `total` things are cut into `count` even pieces. */
static inline uint32_t dt_piece_start(uint32_t total, uint32_t count, uint32_t index) {
    return (uint32_t)((uint64_t)total * index / count);
}

#endif
