/* syntax.h: an expression as it was written, before it knows its columns. */
#ifndef DT_SQL_SYNTAX_H
#define DT_SQL_SYNTAX_H

#include "base/options.h"
#include "sched/poll.h"
#include "sql/scope.h"

/* Everything that walks an expression recurses, and these limits keep that within a stack of 256 KB. A chain of `and`
 * or of `or` is one level, however long. */
#define DT_MAX_EXPRESSION_DEPTH 1024  /* Operators and calls, each applied to the result of the last. */
#define DT_MAX_EXPRESSION_NESTING 256 /* Parentheses, calls, cases and right operands, one inside the other. */

typedef enum dt_syntax_kind {
    DT_SYNTAX_STAR,   /* A whole item, or the argument of count(*). */
    DT_SYNTAX_COLUMN, /* `name`. A bare a.b.c has the arguments a.b and 'c', in case it is a field of that. */
    DT_SYNTAX_CALL,   /* A function, aggregate or operator, by its lower-case `name`. */
    DT_SYNTAX_LITERAL /* `value`, written out or given for a ?. A number that is written out has its digits in `name`.
                       */
} dt_syntax_kind;

typedef enum dt_syntax_side { DT_SYNTAX_ANY_SIDE, DT_SYNTAX_LEFT, DT_SYNTAX_RIGHT } dt_syntax_side;

/* What the binder has done with a node, so that it can go on after a pause. */
typedef struct dt_syntax_note {
    const struct dt_expr *bound;
    void *progress;
    bool has_failed;
} dt_syntax_note;

/* A node of `agg` is bound over the rows, to see whether it is a key, and else over the groups. */
typedef enum dt_bind_level { DT_OVER_ROWS, DT_OVER_GROUPS, DT_BIND_LEVELS } dt_bind_level;

typedef struct dt_item dt_item;
typedef struct dt_syntax_window dt_syntax_window;
typedef struct dt_syntax_tail dt_syntax_tail;
typedef struct dt_syntax dt_syntax;
struct dt_syntax {
    dt_syntax_kind kind;
    dt_syntax_side side; /* left.name, right.name */
    dt_slice name;
    const dt_syntax **arguments;
    uint32_t argument_count;
    const dt_syntax_tail *tail; /* The arguments of a long list that have no nodes, or NULL. See dt_arguments_of. */
    uint32_t depth;             /* The most calls on any path down from here. */
    dt_type type;               /* The target of a cast. */
    bool distinct;              /* f(distinct x) */
    bool ignores_nulls;         /* f(x ignore nulls) */
    uint32_t order_count;
    const dt_item *order;           /* f(x order by ...) */
    const dt_syntax *filter;        /* f(x) filter (where ...) */
    const dt_syntax_window *window; /* f(x) over (...) */
    const dt_option *value;
    dt_slice source;       /* The whole text, for messages. */
    dt_slice span;         /* This node's part of it. */
    dt_syntax_note *notes; /* By level. */
};

/* What may follow the expression. */
typedef enum dt_item_kind {
    DT_ITEM_PLAIN,
    DT_ITEM_NAMED,  /* `as name`; it may also be `*`. */
    DT_ITEM_ORDERED /* `asc` or `desc`, and `nulls first` or `nulls last`. */
} dt_item_kind;

struct dt_item {
    const dt_syntax *syntax;
    dt_slice name; /* The alias; else a column's name without its quotes; else the text as written, trimmed. */
    bool has_alias, descending, nulls_first;
};

#define DT_UNBOUNDED_PRECEDING INT64_MIN
#define DT_UNBOUNDED_FOLLOWING INT64_MAX

struct dt_syntax_window {
    dt_item *partition, *order;
    uint32_t partition_count, order_count;
    /* The frame's first and last row, as offsets from the current one. With no frame written, they are
     * DT_UNBOUNDED_PRECEDING and 0, and `by_rows` is false. */
    int64_t first, last;
    bool by_rows; /* When false (`range`), 0 takes in the rows that tie in `order`, and 1 or -1 goes with a distance. */
    const dt_syntax
        *distances[2]; /* Of a range: how far its first and last row may be from the current one, or NULL. */
};

/* The parsing of one text. Start with the two arenas. */
typedef struct dt_parsing {
    dt_arena *syntax; /* For nodes, which are not needed once they are bound. */
    dt_arena *texts;  /* For names and literals that the source does not hold as they are. */
    dt_syntax_tail *tails;
    const dt_scope *inputs[2]; /* Optional. A message may point out a name of theirs that lacks its quotes. */
} dt_parsing;

/* Parses a verb's argument: text, or a group of `text` and a `value` for each ?, which must outlive the syntax.
 * Text that is exactly the name of one of `columns` (which may be NULL) means that column, whatever it looks like;
 * so does such a name followed by what `kind` allows. DT_AGAIN when the fuel, which may be NULL, has run out. */
dt_status dt_item_parse(dt_parsing *parsing, const dt_option *argument, dt_item_kind kind, const dt_scope *columns,
                        dt_fuel *fuel, dt_item *item, dt_error *error);

/* A place in a text, and the value for the next ? from there. */
typedef struct dt_parse_place {
    const char *at;
    const dt_option *value;
} dt_parse_place;

/* Walks all the arguments of a call, those of its tail too. */
typedef struct dt_argument_cursor {
    const dt_syntax *call;
    uint32_t index, count;
    const dt_syntax *parsed;
    dt_parse_place place;
    dt_arena mark;
} dt_argument_cursor;

dt_argument_cursor dt_arguments_of(const dt_syntax *call);
/* While `index` is below `count`. NULL when there is no memory. */
const dt_syntax *dt_argument_here(dt_argument_cursor *cursor);
/* Frees an argument of the tail, and all else that the arena of the syntax has been given since that was parsed. */
void dt_argument_next(dt_argument_cursor *cursor);

/* Appends to a worded error the text and a mark under the node's place in it. Returns DT_BAD_EXPRESSION. */
dt_status dt_syntax_blame(const dt_syntax *syntax, dt_error *error);
/* Words a failure and blames the node. Returns DT_BAD_EXPRESSION. */
DT_PRINTF(3, 4) dt_status dt_syntax_fail(const dt_syntax *syntax, dt_error *error, const char *format, ...);

#endif
