/* bind.h: binding: each verb puts nodes on its input, and changes which names mean which columns.
 *
 * A verb's binder can pause, since one argument may be megabytes long. It is written as straight code all the same, and
 * is simply called again until it has ended:
 *
 *     while (dt_next_item(verb, "key", DT_ITEM_ORDERED, &verb->rows[0])) {
 *         const dt_expr *key = dt_bind_key(verb, &verb->rows[0]);
 *         if (!key) return;
 *         ...
 *     }
 *     if (dt_next_step(verb)) ...
 *
 * Each loop and step that has been done is skipped, and a loop that paused goes on with the item that it had. So a
 * binder changes things only inside those, and keeps what it gathers in its dt_verb_call. */
#ifndef DT_LOGICAL_BIND_H
#define DT_LOGICAL_BIND_H

#include "logical/nodes.h"

/* A dataset as far as it is bound. */
typedef struct dt_relation {
    dt_logical *node;
    dt_scope scope;
} dt_relation;

struct dt_verb_call {
    dt_logical_plan *plan;
    dt_catalog_entry *entry;
    const dt_options *arguments;
    dt_relation inputs[2];        /* The verb turns the first into its result. */
    dt_binding rows[2];           /* For binding an expression over each input's rows. */
    dt_compute_node *computed[2]; /* Columns for each input, until dt_apply_computed puts them on it. */
    dt_scope names[2];            /* Scratch that survives a pause. */
    dt_logical *node;             /* As dt_verb_node made it. */
    void *state;
    dt_item item; /* Of the present loop. Its syntax lasts until the loop goes on. */

    /* Where it has come to: */
    uint32_t loop, finished_loops, index;
    bool is_in_body;
    const dt_option *argument;
    dt_item_kind item_kind;
    dt_parsing parsing;
    dt_arena syntax;
};

/* ---- Loops and steps. All are false after a failure and during a pause. ---- */

bool dt_next_step(dt_verb_call *verb);
/* `*index` goes from 0 up to `count`. */
bool dt_next_index(dt_verb_call *verb, uint32_t count, uint32_t *index);
/* Sets `argument` to each one under that key. */
bool dt_next_argument(dt_verb_call *verb, const dt_options *options, const char *key);
/* The same, and parses it into `item`. A text that is just the name of a column of `binding`, which may be NULL, needs
 * no quotes. */
bool dt_next_item(dt_verb_call *verb, const char *key, dt_item_kind kind, const dt_binding *binding);
/* Zeroed at the first call. */
void *dt_verb_state(dt_verb_call *verb, size_t size);

/* ---- The present item. NULL after a failure and for a pause. ---- */

const dt_expr *dt_bind_item(dt_verb_call *verb, dt_binding *binding);
const dt_expr *dt_bind_item_condition(dt_verb_call *verb, dt_binding *binding);
/* It refuses a bare constant, which is a slip for a column's name or position. */
const dt_expr *dt_bind_key(dt_verb_call *verb, dt_binding *binding);
/* What its column is called: its alias, the name of the column that it merely names, or its text. */
dt_slice dt_item_name(const dt_verb_call *verb, const dt_scope *scope);

/* Fails if the key is text that a reader could not tell the order of. */
dt_status dt_check_order(const dt_expr *key, const dt_syntax *syntax, dt_error *error);
dt_status dt_fail_constant_key(const dt_syntax *key, dt_error *error);
/* dt_type_unify, except that a number meets JSON as JSON. That there is none is no failure of the plan. */
bool dt_find_common_type(dt_logical_plan *plan, dt_type a, dt_type b, dt_type *common);

/* ---- Nodes and names ---- */

/* The verb's own node, which is made at the first call. */
void *dt_verb_node(dt_verb_call *verb, const dt_logical_class *kind, size_t size);
/* Makes `node`, unless that is NULL, the top of the relation. */
void dt_apply(dt_relation *relation, dt_logical *node);
void dt_apply_computed(dt_verb_call *verb, int side);
/* Puts `node` on both inputs, with what has been computed for them. */
void dt_apply_to_both(dt_verb_call *verb, dt_logical *node);
/* A loop that binds the arguments under `key` over the first input, and adds to `keys` the columns that are compared
 * for them. */
void dt_bind_keys(dt_verb_call *verb, const char *key, dt_key_use use, dt_keys *keys);

void dt_name_column(dt_logical_plan *plan, dt_scope *scope, dt_slice name, uint32_t id);
/* The same, but it fails if the scope has that name. */
void dt_name_new_column(dt_verb_call *verb, dt_scope *scope, dt_slice name, uint32_t id);
/* The same, but the column takes the place of one of that name. */
void dt_name_or_replace_column(dt_logical_plan *plan, dt_scope *scope, dt_slice name, uint32_t id);
/* The result has the names of `names`, which is left empty. */
void dt_take_names(dt_verb_call *verb, dt_scope *names);
/* A loop that defines a column of `node` for each of these, as the result's only names. Returns the first id. */
uint32_t dt_adopt_columns(dt_verb_call *verb, dt_logical *node, const dt_schema *columns);
/* Has the node read these columns, and returns a copy of them that lasts. */
dt_schema dt_read_columns(dt_logical_plan *plan, dt_logical *node, dt_schema columns);

/* ---- What verbs share ---- */

/* An input with no rows may be unable to show its columns. No name can then be checked, and nothing matches. */
static inline bool dt_has_blank_input(const dt_verb_call *verb) {
    return !verb->inputs[DT_LEFT].scope.columns.count || !verb->inputs[DT_RIGHT].scope.columns.count;
}

void dt_apply_limit(dt_logical_plan *plan, dt_relation *relation, uint64_t count);
uint32_t dt_apply_ordinal(dt_logical_plan *plan, dt_relation *relation);
void dt_restore_order(dt_logical_plan *plan, dt_relation *relation, uint32_t ordinal);
/* Appends a column to a union, from a column of each side or from NULLs for a side that has 0. */
void dt_add_to_union(dt_verb_call *verb, dt_union_node *node, dt_slice name, const uint32_t sources[2]);
/* A loop that then defines those columns, and puts the union on both inputs. */
void dt_apply_union(dt_verb_call *verb, dt_union_node *node);
/* Words a failure unless the two have a common type. `what` is such as "column" or "the key". */
bool dt_check_common_type(dt_verb_call *verb, const char *what, const dt_field *left, const dt_field *right);

/* Binders for what is not a verb with inputs. `state` starts as the dt_shared_node for dt_bind_use, and as the first
 * `partition_by` option, or NULL, for dt_bind_output. */
dt_verb_binder dt_bind_scan, dt_bind_inner, dt_bind_cached, dt_bind_fill_cache, dt_bind_output, dt_bind_use;
/* Makes the relation a shared node. */
dt_shared_node *dt_share(dt_logical_plan *plan, dt_relation *relation, uint32_t id);

#endif
