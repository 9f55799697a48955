/* syntax.h: an expression as it was written, before it knows its columns. */
#ifndef DT_EXPR_SYNTAX_H
#define DT_EXPR_SYNTAX_H

#include "base/options.h"
#include "column/schema.h"

typedef enum dt_syntax_kind {
    DT_SYNTAX_STAR,   /* A whole item, or the argument of count(*). */
    DT_SYNTAX_COLUMN, /* `name` */
    DT_SYNTAX_CALL,   /* A function, aggregate or operator, by its lower-case `name`. */
    DT_SYNTAX_LITERAL
} dt_syntax_kind;

typedef struct dt_syntax dt_syntax;
struct dt_syntax {
    dt_syntax_kind kind;
    dt_slice name;
    const dt_syntax **arguments;
    uint32_t argument_count;
    bool distinct;           /* f(distinct x) */
    const dt_syntax *filter; /* f(x) filter (where ...) */
    dt_slice source;         /* The whole text, for messages. */
    dt_slice span;           /* This node's part of it. */
};

/* What may follow the expression. */
typedef enum dt_item_kind {
    DT_ITEM_PLAIN,
    DT_ITEM_NAMED,  /* `as name`; it may also be `*`. */
    DT_ITEM_ORDERED /* `asc` or `desc`, and `nulls first` or `nulls last`. */
} dt_item_kind;

typedef struct dt_item {
    const dt_syntax *syntax;
    dt_slice name; /* The alias; else the text as written, trimmed. */
    bool has_alias, descending, nulls_first;
} dt_item;

/* Parses a verb's argument: text, or a group of `text` and a `value` for each ?, which must outlive the syntax.
 * Text that is exactly the name of one of `columns` (which may be NULL) means that column, whatever it looks like;
 * so does such a name followed by what `kind` allows. */
dt_status dt_item_parse(dt_arena *arena, const dt_option *argument, dt_item_kind kind, const dt_schema *columns,
                        dt_item *item, dt_error *error);

/* The same but for spacing, parentheses and the letter case of keywords and functions. */
bool dt_syntax_equals(const dt_syntax *a, const dt_syntax *b);
/* Appends to a worded error the text and a mark under the node's place in it. Returns DT_BAD_EXPRESSION. */
dt_status dt_syntax_blame(const dt_syntax *syntax, dt_error *error);

#endif
