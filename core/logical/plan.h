/* plan.h: the logical plan: what a job computes, as a tree of typed nodes, and nothing of how.
 *
 * A column has one id from the node that defines it upwards. Names exist only while verbs are bound (bind.h), so
 * `rename` and `drop` make no node. Nor does a node list the columns that pass through it: those are whichever of its
 * inputs' columns a node above it reads. So a plan's size is that of the verbs, however wide their rows are.
 *
 * Failure is sticky. After one, a function that makes something returns NULL or column 0, and accepts those. */
#ifndef DT_LOGICAL_PLAN_H
#define DT_LOGICAL_PLAN_H

#include "column/keys.h"
#include "expr/expr.h"

typedef struct dt_logical dt_logical;
typedef struct dt_logical_plan dt_logical_plan;

typedef struct dt_ids {
    uint32_t *items;
    uint32_t count;
} dt_ids;

/* Columns by id, with directions where they matter. */
typedef struct dt_keys {
    dt_sort_key *items;
    uint32_t count;
} dt_keys;

typedef struct dt_logical_column {
    dt_field field; /* With the name that it first had. */
    dt_logical *definer;
    union {
        const dt_expr *value;               /* If a compute node defines it. */
        const struct dt_logical_call *call; /* If an aggregate or a window does. */
    };
    uint32_t next_alike;  /* The next column in its bucket of `alike`. */
    uint32_t last_reader; /* The number of the highest node that reads it, or 0. Set after the rules. */
    float distinct;       /* An estimate of how many values it has. */
    uint32_t shown_as;    /* Of a key of the aggregate that is being bound: the column that has it above. Else 0. */
} dt_logical_column;

/* Whether a condition on columns from below a node may be tested there instead. */
typedef enum dt_filter_passage {
    DT_STOPS_FILTERS,
    DT_PASSES_ALL_ROWS,  /* Every row of its input comes out. */
    DT_PASSES_SOME_ROWS, /* So a condition that can fail would meet rows below it that it was not written for. */
    DT_PASSES_GROUPS     /* It works on groups, which a condition on their keys keeps or drops whole. */
} dt_filter_passage;

/* What the order of a node's input is to it. */
typedef enum dt_order_use { DT_KEEPS_ORDER, DT_NEEDS_ORDER, DT_IGNORES_ORDER } dt_order_use;

/* A kind of node. The functions are optional. */
typedef struct dt_logical_class {
    const char *name;
    dt_filter_passage passage;
    dt_order_use order_use;
    /* Drops what it computes for no reader. False if nothing is left for it to do. */
    bool (*prune)(dt_logical_plan *plan, dt_logical *node);
    /* Calls dt_mark_read for what it reads besides its `keys` and `reads`. */
    void (*mark_reads)(dt_logical_plan *plan, const dt_logical *node);
    /* Its rows, from the estimates of its inputs. Without this, they are its first input's. */
    double (*estimate)(dt_logical_plan *plan, const dt_logical *node);
    /* What follows its name and comes before its keys. */
    void (*explain)(const dt_logical_plan *plan, const dt_logical *node, dt_string *text);
} dt_logical_class;

/* The start of every node's struct (nodes.h). */
struct dt_logical {
    const dt_logical_class *kind;
    dt_logical *inputs[2];
    dt_keys keys;           /* That it sorts, groups or places its rows by. */
    uint32_t grouping_keys; /* With DT_PASSES_GROUPS: so many of the first keys make its groups. */
    dt_ids reads;           /* Other columns that it always needs. */
    dt_order_use order_use; /* Its kind's, unless its arguments say otherwise. */

    /* Set by dt_logical_list. Nodes are numbered from 1, inputs first, so those under a node are a range. */
    dt_logical *parent; /* NULL for the root, and for a shared node. */
    uint32_t number, first_number, indent;
    bool is_removed;

    bool is_order_used; /* By some node above it. */
    double rows;        /* An estimate, or infinity if there is none. */
};

enum { DT_ALIKE_BUCKETS = 1024 };

/* Set `context` and the two arenas, and zero the rest. */
struct dt_logical_plan {
    dt_context *context;
    dt_arena *lasting; /* For expressions and names, which operators go on using after this plan is freed. */
    dt_arena arena;
    dt_status status; /* The first failure, or DT_AGAIN during a pause. Only DT_NO_MEMORY may be left unworded. */
    dt_fuel *fuel;
    dt_logical *root;
    dt_logical **nodes; /* As last listed: node n is at n - 1. */
    uint32_t node_count, made_count;
    dt_logical_column *columns; /* By id. It moves as it grows. */
    uint32_t column_count, column_capacity;
    uint32_t alike[DT_ALIKE_BUCKETS]; /* Computed columns by the hash of what they compute, so that equal ones in a node
                                         are one. */
};

void dt_logical_plan_clear(dt_logical_plan *plan);
/* Words a mistake in the use of a verb. */
DT_PRINTF(3, 4) void dt_logical_fail(dt_logical_plan *plan, dt_status code, const char *format, ...);
/* Takes any status, and returns whether the plan can go on. */
bool dt_logical_check(dt_logical_plan *plan, dt_status status);
/* Pauses the plan if its fuel has run out. Returns whether it can go on. */
static inline bool dt_logical_has_fuel(dt_logical_plan *plan) {
    return dt_logical_check(plan, dt_fuel_remains(plan->fuel) ? DT_OK : DT_AGAIN);
}
/* Returns whether `made`, which is NULL for want of memory, is there. */
bool dt_logical_has(dt_logical_plan *plan, const void *made);
void *dt_logical_alloc(dt_logical_plan *plan, size_t count, size_t size);

/* ---- Columns ---- */

/* Makes room for so many more, which spares a wide verb the slack of growing. */
bool dt_reserve_columns(dt_logical_plan *plan, uint32_t count);
/* A new column, which takes all but its id from `field`. */
uint32_t dt_define_column(dt_logical_plan *plan, dt_logical *definer, dt_field field);
const dt_expr *dt_column_reference(dt_logical_plan *plan, uint32_t id);
void dt_ids_add(dt_logical_plan *plan, dt_ids *ids, uint32_t id);
void dt_keys_add(dt_logical_plan *plan, dt_keys *keys, dt_sort_key key);
static inline uint32_t *dt_alike_bucket(dt_logical_plan *plan, uint64_t hash) {
    return &plan->alike[hash % DT_ALIKE_BUCKETS];
}

/* Readers are marked from the root down. */
void dt_mark_read(dt_logical_plan *plan, const dt_logical *reader, uint32_t id);
void dt_mark_expr_read(dt_logical_plan *plan, const dt_logical *reader, const dt_expr *expr);
static inline bool dt_is_read(const dt_logical_plan *plan, uint32_t id) { return plan->columns[id].last_reader != 0; }

/* ---- Nodes ---- */

/* A zeroed struct that starts with a dt_logical, and has no inputs yet. */
void *dt_logical_new(dt_logical_plan *plan, const dt_logical_class *kind, size_t size);
/* Fills `nodes`, and gives each node its parent and its number. A shared node comes just before its first use. */
bool dt_logical_list(dt_logical_plan *plan);
/* These keep the parents and the ranges of numbers right, and leave `nodes` as it is. */
void *dt_logical_insert(dt_logical_plan *plan, dt_logical *parent, int side, const dt_logical_class *kind, size_t size);
void dt_logical_remove(dt_logical *node);
/* Whether the column, or each one that the expression names, is defined by the node or by one under it. */
bool dt_column_is_from(const dt_logical_plan *plan, uint32_t id, const dt_logical *node);
bool dt_expr_is_from(const dt_logical_plan *plan, const dt_expr *expr, const dt_logical *node);

/* ---- Explaining ---- */

enum { DT_DEEPEST_INDENT = 20 };

/* Writes what comes before an item of a list, after `first` for the first. False once the list is too long to go on. */
bool dt_explain_item(dt_string *text, const char *first, uint32_t index, uint32_t count);
void dt_explain_label(dt_string *text, dt_slice label); /* A long one is cut short. */
void dt_explain_key(dt_string *text, dt_slice name, dt_sort_key key);
/* One line, once the node has its estimate. */
void dt_logical_explain(const dt_logical_plan *plan, const dt_logical *node, dt_string *text);

#endif
