/* node.h: the tree that a plan is made of.
 *
 * Planning is three passes. Binding turns verbs into nodes, bottom up, and sinks each filter and limit as far as it
 * can go. Pruning drops, top down, the columns that nobody needs. Distributing decides, bottom up, how rows are
 * partitioned, and cuts the tree into stages. Each kind of node takes its part in all three in one file.
 *
 * Any subtree can be built for any range of its partitions, as often as wanted. So how many tasks a stage has, and
 * whether a task works on its partitions together or one by one, can be chosen apart from what the stage does.
 *
 * Nodes know columns by id; positions are worked out last. A function that makes a node returns NULL on failure or
 * when it is given NULL for an input, so calls can be chained and checked once. */
#ifndef DT_PLAN_NODE_H
#define DT_PLAN_NODE_H

#include "expr/expr.h"
#include "plan/plan.h"

/* Columns by id, with directions where they matter. */
typedef struct dt_keys {
    dt_sort_key *items;
    uint32_t count;
} dt_keys;

#define DT_UNKNOWN_SIZE (UINT64_C(1) << 60)

/* How a node's rows are spread. */
typedef struct dt_flow {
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
    uint64_t size;    /* An estimate, in bytes. */
} dt_flow;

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
    /* The input that a condition on its output may be applied to instead, or NULL. Optional. */
    dt_node **(*filter_target)(dt_node *node, const dt_expr *condition);
    /* Hears that only its first rows are wanted. Optional. */
    void (*take_limit)(dt_node *node, uint64_t count);
    /* Drops its unneeded columns, marks those that it needs, and prunes its inputs. Returns what stands in for it. */
    dt_node *(*prune)(dt_plan *plan, dt_node *node, bool order_matters);
    /* Its inputs have been distributed, and it has the first one's flow. Returns what stands in for it. Optional. */
    dt_node *(*distribute)(dt_plan *plan, dt_node *node);
    /* NULL when there is no memory. */
    dt_operator *(*build)(const dt_node *node, dt_assignment work);
    /* What follows its name in `explain`. Optional. */
    void (*explain)(const dt_node *node, dt_string *text);
    bool is_opaque;      /* The plan does not say what rows it gives: they are a cache's, or a function's. */
    bool calls_function; /* So it must not run twice. */
} dt_node_class;

/* For progress, of a node whose work does not follow how much has been read: a limit, or a cross join. */
typedef struct dt_gauge {
    dt_timing given, probed;
    uint64_t limit;
    int probe_side;
} dt_gauge;

struct dt_node {
    const dt_node_class *methods;
    dt_node *inputs[2];
    dt_schema schema;
    dt_flow flow;
    dt_source *source; /* What it reads, if it has no inputs: one of these two, or a cache. */
    dt_link *link;
    dt_gauge *gauge;             /* NULL for most. */
    bool tells_partitions_apart; /* What it gives depends on which partition each row is in. */
    bool is_silent;              /* It only moves columns or partitions about, so `explain` leaves it out. */
};

/* For binding expressions over these columns. */
dt_scope dt_plan_scope(dt_plan *plan, const dt_schema *schema);

/* Allocates a zeroed struct that starts with a dt_node, with the schema and flow of `input`. */
void *dt_node_new(dt_plan *plan, const dt_node_class *methods, size_t size, dt_node *input, dt_node *second_input);
dt_field dt_plan_new_field(dt_plan *plan, dt_slice name, dt_type type);
bool dt_plan_append_columns(dt_plan *plan, dt_schema *schema, dt_schema more);
/* Words a mistake in a verb's use, and returns NULL. */
DT_PRINTF(3, 4) dt_node *dt_plan_fail(dt_plan *plan, dt_status code, const char *format, ...);

/* Whether `test` holds for a node or for any under it in its stage. */
typedef bool dt_node_test(const dt_node *node, const void *state);
bool dt_node_has(const dt_node *node, dt_node_test *test, const void *state);
uint32_t dt_node_count_shares(const dt_node *node);

/* ---- Binding ---- */

/* Parses and binds one argument of a verb over `schema`. NULL on failure. */
const dt_expr *dt_bind_item(dt_plan *plan, const dt_option *argument, dt_item_kind kind, const dt_schema *schema,
                            dt_item *item);
/* The same for a key. It refuses a bare constant, which is a slip for a column's name or position. */
const dt_expr *dt_bind_key(dt_plan *plan, const dt_option *argument, dt_item_kind kind, const dt_schema *schema,
                           dt_item *item);
/* For a key that rows are to be ordered by: fails if it is text that a reader could not tell the order of. */
dt_status dt_check_order(const dt_expr *key, const dt_syntax *syntax, dt_error *error);
dt_status dt_fail_constant_key(const dt_syntax *key, dt_error *error);
/* What an item's column is called: its alias, the name of the column that it merely names, or its text. */
dt_slice dt_item_name(const dt_item *item, const dt_expr *expr, const dt_schema *schema);
/* Binds an expression of the planner's own. */
const dt_expr *dt_bind_text(dt_plan *plan, const char *text, const dt_schema *schema);
/* Binds the arguments under `key` as keys. Returns `input`, with a column added for each key that is not one. */
dt_node *dt_bind_keys(dt_plan *plan, const dt_options *arguments, const char *key, dt_item_kind kind, dt_node *input,
                      dt_keys *keys);
bool dt_keys_add(dt_plan *plan, dt_keys *keys, dt_sort_key key);
/* The same keys by their positions in `schema`. Its `items` is NULL when there is no memory. */
dt_keys dt_keys_by_position(dt_plan *plan, dt_keys keys, const dt_schema *schema);
void dt_keys_explain(dt_keys keys, const dt_schema *schema, dt_string *text);
/* Whether every column that `expr` names is in `schema`. */
bool dt_expr_fits(const dt_expr *expr, const dt_schema *schema);

/* The columns of a projection, as they are gathered. Start with {0}. */
typedef struct dt_projection {
    dt_schema schema;
    const dt_expr **exprs;
} dt_projection;

/* Appends a column, and returns its id, or DT_NO_COLUMN on failure or when `expr` is NULL. */
uint32_t dt_projection_add(dt_plan *plan, dt_projection *projection, dt_slice name, const dt_expr *expr);
bool dt_projection_add_all(dt_plan *plan, dt_projection *projection, const dt_schema *columns);
/* The id of a column that holds `expr`, which is added unless it only names one that is there. */
uint32_t dt_projection_require(dt_plan *plan, dt_projection *projection, dt_slice name, const dt_expr *expr);
dt_node *dt_node_project(dt_plan *plan, dt_node *input, dt_projection projection);
bool dt_node_is_projection(const dt_node *node);
/* Those columns of `input`, in that order and under those names. */
dt_node *dt_node_pick(dt_plan *plan, dt_node *input, const dt_schema *columns);
/* Fails, in the name of `verb`, when two columns share a name. */
dt_node *dt_node_check_names(dt_plan *plan, dt_node *node, const char *verb);

/* Gives a node with no inputs these columns, under new ids that count up from the plan's `column_count`. */
dt_node *dt_node_adopt_columns(dt_plan *plan, dt_node *node, const dt_schema *columns);
dt_node *dt_node_read_cache(dt_plan *plan, dt_catalog_entry *entry);
dt_node *dt_node_fill_cache(dt_plan *plan, dt_catalog_entry *entry, dt_node *input);
dt_node *dt_node_read_inner(dt_plan *plan, const dt_catalog_entry *entry);
dt_node *dt_node_scan(dt_plan *plan, dt_source *source);
/* Once columns have been pruned: hands each scan under `node` the conditions of the filters right above it. */
bool dt_offer_filters(dt_plan *plan, const dt_node *node);
dt_node *dt_node_limit(dt_plan *plan, dt_node *input, uint64_t count);
/* Appends a column whose order is the rows' present one. */
dt_node *dt_node_ordinal(dt_plan *plan, dt_node *input);
/* Sorts by such a column, unless nobody turns out to care for the order. */
dt_node *dt_node_restore_order(dt_plan *plan, dt_node *input, uint32_t ordinal_id);
dt_node *dt_node_sort(dt_plan *plan, dt_node *input, dt_keys keys);
/* One row for each distinct row of `input`; with `counted`, a last column says how many there were. */
dt_node *dt_node_distinct(dt_plan *plan, dt_node *input, bool counted);

/* A dataset that is used more than once: `dt_node_share` takes its nodes, and each use gets a reader. */
typedef struct dt_shared dt_shared;
dt_shared *dt_node_share(dt_plan *plan, dt_node *input);
dt_node *dt_node_read_shared(dt_plan *plan, dt_shared *shared);
/* After the rest of the tree, whose needs they must know. */
bool dt_prune_shared(dt_plan *plan);

/* ---- Pruning ---- */

void dt_need_column(dt_plan *plan, uint32_t id);
void dt_need_keys(dt_plan *plan, dt_keys keys);
void dt_need_expr(dt_plan *plan, const dt_expr *expr);
bool dt_is_needed(const dt_plan *plan, uint32_t id);
/* Sets `needed` to those of the columns that are. */
bool dt_needed_columns(dt_plan *plan, const dt_schema *columns, dt_schema *needed);
/* Returns a node that gives exactly the needed columns of `node`, in their order. */
dt_node *dt_prune(dt_plan *plan, dt_node *node, bool order_matters);
/* For a node whose columns were adopted, from `first_id` on. Returns the first positions of those that it keeps. */
uint32_t *dt_prune_leaf(dt_plan *plan, dt_node *node, uint32_t first_id);
/* For a node whose columns are its input's. */
dt_node *dt_prune_through(dt_plan *plan, dt_node *node, bool order_matters);

/* ---- Distributing ---- */

dt_node *dt_distribute(dt_plan *plan, dt_node *node);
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
dt_node *dt_node_read_link(dt_plan *plan, dt_link *link);
/* How many partitions the planner gives to about `size` bytes of such rows. */
uint32_t dt_choose_partition_count(const dt_plan *plan, const dt_schema *schema, uint64_t size);
/* Whether each row is already where that shuffle would put it. */
bool dt_flow_is_placed_by(const dt_flow *flow, const dt_shuffle *shuffle);
/* Whether rows with equal keys are in one partition already. */
bool dt_flow_keeps_together(const dt_flow *flow, dt_keys keys);
/* Makes that so, by an exchange if there must be one. */
dt_node *dt_node_bring_together(dt_plan *plan, dt_node *input, dt_keys keys);
/* All rows in one task and one partition, in order if they have one. */
dt_node *dt_node_gather(dt_plan *plan, dt_node *input, bool keeps_labels);
dt_node *dt_node_coalesce(dt_plan *plan, dt_node *input, uint32_t count);

/* Sorts whatever range of partitions it is built for. */
dt_node *dt_node_sort_as_built(dt_plan *plan, dt_node *input, dt_keys keys);

/* Builds `input` anew for each partition of a task, one after another, and labels its rows. */
dt_node *dt_node_each_partition(dt_plan *plan, dt_node *input);
/* The same without the labels. */
dt_node *dt_node_in_partition_order(dt_plan *plan, dt_node *input);
/* For a node that holds rows by key: where the partitions are staged, builds it anew for every few of them, so that
 * its table stays small. */
dt_node *dt_node_by_parts(dt_plan *plan, dt_node *input);
dt_node *dt_node_labelled(dt_plan *plan, dt_node *input);

/* ---- Adapting ---- */

void dt_plan_form_groups(dt_plan *plan);
/* Notes a decision for the status. `kind` is a literal. */
DT_PRINTF(4, 5) void dt_plan_decide(dt_plan *plan, const char *kind, const dt_link *link, const char *format, ...);
/* What the exchanges under a node hold in those partitions: DT_UNKNOWN_SIZE unless it reads only ones that have ended.
 * An exchange with fewer partitions counts whole. */
uint64_t dt_node_staged_bytes(const dt_node *node, uint32_t first, uint32_t end);
/* The first exchange that it reads, or NULL. */
dt_link *dt_node_first_link(const dt_node *node);
/* Small partitions share a lane up to this size, which keeps the lane's table in cache. */
static inline uint64_t dt_lane_bytes(size_t share) { return DT_MIN(DT_MIB, share / 4); }

/* ---- Building ---- */

/* For a node that reads these columns from outside the plan: says why any of them is text against expectation. */
void dt_warn_of_columns(dt_context *context, const dt_schema *columns);

static inline dt_operator *dt_node_build(const dt_node *node, dt_assignment work) {
    return node->methods->build(node, work);
}

/* Where piece `index` starts when `total` things are cut into `count` even pieces. */
static inline uint32_t dt_piece_start(uint32_t total, uint32_t count, uint32_t index) {
    return (uint32_t)((uint64_t)total * index / count);
}

#endif
