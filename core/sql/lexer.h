/* lexer.h: cuts the text of an expression into tokens. It has no state, so looking ahead is another call. */
#ifndef DT_SQL_LEXER_H
#define DT_SQL_LEXER_H

#include "base/slice.h"

typedef enum dt_token_kind {
    DT_TOKEN_END,
    DT_TOKEN_WORD,   /* A keyword or a bare name. */
    DT_TOKEN_QUOTED, /* "a name" */
    DT_TOKEN_STRING, /* 'a text' */
    DT_TOKEN_NUMBER,
    DT_TOKEN_SYMBOL,  /* An operator, or any other character. */
    DT_TOKEN_UNCLOSED /* A quote or a comment, and all that follows it. */
} dt_token_kind;

typedef struct dt_token {
    dt_token_kind kind;
    dt_slice text; /* As written, quotes included. */
} dt_token;

/* The first token from `at` on, past white space and comments. */
dt_token dt_token_read(const char *at, const char *end);
/* Whether it is this symbol, or this word in any letter case. */
bool dt_token_is(dt_token token, const char *text);
static inline bool dt_token_is_name(dt_token token) {
    return token.kind == DT_TOKEN_WORD || token.kind == DT_TOKEN_QUOTED;
}
/* Whether a name can be written without quotes. */
bool dt_is_bare_name(dt_slice name);

#endif
