/* parser.h: what the parts of the parser share: parser.c (tokens and nodes), parse_operator.c, parse_operand.c,
 * parse_nested.c, parse_item.c and long_list.c.
 *
 * Failure is sticky: the first one is worded, and after it there are no more tokens and every node is NULL. So a rule
 * reads straight through, and whatever takes a node accepts NULL. */
#ifndef DT_SQL_PARSER_H
#define DT_SQL_PARSER_H

#include "sql/lexer.h"
#include "sql/syntax.h"

typedef struct dt_parser {
    dt_parsing *parsing;
    dt_arena *arena; /* Its `syntax`. */
    dt_fuel *fuel;   /* May be NULL. */
    dt_error *error;
    dt_status status;
    const dt_scope *columns; /* May be NULL. */
    dt_slice source;
    dt_token token;         /* The next one. */
    const char *taken_end;  /* Where the one before it ends. */
    const dt_option *value; /* For the next ?. */
    uint32_t nesting;
} dt_parser;

void dt_parser_move_to(dt_parser *parser, const char *at);
dt_token dt_parser_take(dt_parser *parser);
dt_token dt_parser_peek(const dt_parser *parser); /* The token after the next. */
bool dt_parser_accept(dt_parser *parser, const char *text);
void dt_parser_expect(dt_parser *parser, const char *text);

/* These four return NULL. */
dt_syntax *dt_parser_stop(dt_parser *parser, dt_status status);
dt_syntax *dt_parser_fail(dt_parser *parser, dt_slice place, const char *problem);
dt_syntax *dt_parser_unexpected(dt_parser *parser, const char *expected);
dt_syntax *dt_parser_no_memory(dt_parser *parser);

/* A node that starts at `start`, and ends with the last token taken, now or when it is finished. */
dt_syntax *dt_parser_node(dt_parser *parser, dt_syntax_kind kind, const char *start);
dt_syntax *dt_parser_call(dt_parser *parser, const char *name, const char *start);
void dt_parser_add(dt_parser *parser, dt_syntax *call, const dt_syntax *argument);
dt_syntax *dt_parser_finish(dt_parser *parser, dt_syntax *node);
/* A finished call of one argument, or of two. */
dt_syntax *dt_parser_apply(dt_parser *parser, const char *name, const char *start, const dt_syntax *first,
                           const dt_syntax *second);
dt_syntax *dt_parser_literal(dt_parser *parser, const char *start, dt_option value);
/* Takes a word, a quoted name or a string, and gives its content. */
dt_slice dt_parser_take_text(dt_parser *parser);

/* ---- Rules ---- */

dt_syntax *dt_parse_expression(dt_parser *parser);
/* What has no operator outside its own brackets or keywords. */
dt_syntax *dt_parse_operand(dt_parser *parser);
/* The next token as a text, be it a string or a name. */
dt_syntax *dt_parse_text(dt_parser *parser);
dt_syntax *dt_parse_list_literal(dt_parser *parser);
dt_syntax *dt_parse_struct_literal(dt_parser *parser);
dt_syntax *dt_parse_map_literal(dt_parser *parser);
/* Reads what follows the `[` of an index or a slice into the call. */
void dt_parse_subscript(dt_parser *parser, dt_syntax *call);
/* Reads a type, and makes the call `name` ("cast" or "try_cast") that converts to it. */
dt_syntax *dt_parse_cast_type(dt_parser *parser, const char *name, const char *start, const dt_syntax *operand);

/* Items with a word between them. Where there is a second word, the two take turns. */
typedef struct dt_list_rule {
    dt_syntax *(*item)(dt_parser *parser);
    const char *word, *second_word;
} dt_list_rule;

struct dt_syntax_tail {
    dt_parsing *parsing;
    dt_syntax_tail *next;
    dt_syntax *(*item)(dt_parser *parser);
    dt_parse_place start, end; /* Of the items that have been checked. */
    uint32_t count, depth;
    uint32_t first; /* How many of the call's arguments come before it. */
};

extern const dt_list_rule dt_comma_list;
/* Reads one item or more into the call. */
void dt_parse_list(dt_parser *parser, dt_syntax *call, const dt_list_rule *rule);
/* Reads what may follow a call's last argument: `order by`, and what it does with NULLs. */
void dt_parse_call_order(dt_parser *parser, dt_syntax *call);
void dt_parse_null_treatment(dt_parser *parser, dt_syntax *call);
/* Reads what follows `over` into the call. */
void dt_parse_window(dt_parser *parser, dt_syntax *call);

#endif
