/* syntax.h: an expression as it was written, before it knows its columns. */
#ifndef DT_SQL_SYNTAX_H
#define DT_SQL_SYNTAX_H

#include "base/options.h"
#include "column/schema.h"

/* Everything that walks an expression recurses, and these limits keep that within a stack of 256 KB. A chain of `and`
 * or of `or` is one level, however long. */
#define DT_MAX_EXPRESSION_DEPTH 1024  /* Operators and calls, each applied to the result of the last. */
#define DT_MAX_EXPRESSION_NESTING 256 /* Parentheses, calls, cases and right operands, one inside the other. */

typedef enum dt_syntax_kind {
    DT_SYNTAX_STAR,   /* A whole item, or the argument of count(*). */
    DT_SYNTAX_COLUMN, /* `name` */
    DT_SYNTAX_CALL,   /* A function, aggregate or operator, by its lower-case `name`. */
    DT_SYNTAX_LITERAL /* `value`, written out or given for a ?. A number that is written out has its digits in `name`.
                       */
} dt_syntax_kind;

typedef enum dt_syntax_side { DT_SYNTAX_ANY_SIDE, DT_SYNTAX_LEFT, DT_SYNTAX_RIGHT } dt_syntax_side;

typedef struct dt_syntax_window dt_syntax_window;
typedef struct dt_syntax dt_syntax;
struct dt_syntax {
    dt_syntax_kind kind;
    dt_syntax_side side; /* left.name, right.name */
    dt_slice name;
    const dt_syntax **arguments;
    uint32_t argument_count;
    uint32_t depth;                 /* The most calls on any path down from here. */
    dt_type type;                   /* The target of a cast. */
    bool distinct;                  /* f(distinct x) */
    const dt_syntax *filter;        /* f(x) filter (where ...) */
    const dt_syntax_window *window; /* f(x) over (...) */
    const dt_option *value;
    dt_slice source; /* The whole text, for messages. */
    dt_slice span;   /* This node's part of it. */
};

/* What may follow the expression. */
typedef enum dt_item_kind {
    DT_ITEM_PLAIN,
    DT_ITEM_NAMED,  /* `as name`; it may also be `*`. */
    DT_ITEM_ORDERED /* `asc` or `desc`, and `nulls first` or `nulls last`. */
} dt_item_kind;

typedef struct dt_item {
    const dt_syntax *syntax;
    dt_slice name; /* The alias; else a column's name without its quotes; else the text as written, trimmed. */
    bool has_alias, descending, nulls_first;
} dt_item;

#define DT_UNBOUNDED_PRECEDING INT64_MIN
#define DT_UNBOUNDED_FOLLOWING INT64_MAX

struct dt_syntax_window {
    dt_item *partition, *order;
    uint32_t partition_count, order_count;
    /* The frame's first and last row, as offsets from the current one. With no frame written, they are
     * DT_UNBOUNDED_PRECEDING and 0, and `by_rows` is false. */
    int64_t first, last;
    bool by_rows; /* When false (`range`), an offset is unbounded or 0, and 0 takes in the rows that tie in `order`. */
};

/* Parses a verb's argument: text, or a group of `text` and a `value` for each ?, which must outlive the syntax.
 * Text that is exactly the name of one of `columns` (which may be NULL) means that column, whatever it looks like;
 * so does such a name followed by what `kind` allows. */
dt_status dt_item_parse(dt_arena *arena, const dt_option *argument, dt_item_kind kind, const dt_schema *columns,
                        dt_item *item, dt_error *error);

/* The same but for spacing, parentheses and the letter case of keywords and functions. */
bool dt_syntax_equals(const dt_syntax *a, const dt_syntax *b);
/* Appends to a worded error the text and a mark under the node's place in it. Returns DT_BAD_EXPRESSION. */
dt_status dt_syntax_blame(const dt_syntax *syntax, dt_error *error);
/* Words a failure and blames the node. Returns DT_BAD_EXPRESSION. */
DT_PRINTF(3, 4) dt_status dt_syntax_fail(const dt_syntax *syntax, dt_error *error, const char *format, ...);

#endif
