/* parse.h: a pattern as a tree. */
#ifndef DT_EXPR_REGEX_PARSE_H
#define DT_EXPR_REGEX_PARSE_H

#include "expr/regex/program.h"

enum { DT_REGEX_UNBOUNDED = UINT16_MAX };

typedef enum dt_pattern_kind {
    DT_PATTERN_EMPTY,
    DT_PATTERN_SET,
    DT_PATTERN_ASSERTION,
    DT_PATTERN_SEQUENCE,
    DT_PATTERN_CHOICE,
    DT_PATTERN_GROUP,
    DT_PATTERN_REPEAT
} dt_pattern_kind;

typedef struct dt_pattern {
    uint8_t kind; /* A dt_pattern_kind. */
    bool can_be_empty : 1, is_lazy : 1;
    uint16_t size; /* In instructions. */
    union {
        struct {
            uint16_t min, max;
        };
        uint16_t group;
        uint8_t assertion;
    };
    struct dt_pattern *next; /* Among its parent's parts. */
    union {
        struct dt_pattern *parts;
        dt_char_set *set;
    };
} dt_pattern;

/* Whether the repeat ends in one DT_OP_SPAN. */
static inline bool dt_pattern_is_span(const dt_pattern *repeat) {
    return repeat->max == DT_REGEX_UNBOUNDED && !repeat->is_lazy && repeat->parts->kind == DT_PATTERN_SET;
}

/* The nodes go in `nodes`, and the groups' names in the regex. Fails as dt_regex_compile does. */
dt_status dt_regex_parse(dt_regex *regex, dt_slice pattern, uint32_t flags, dt_set_builder *sets, dt_arena *nodes,
                         dt_pattern **out, dt_error *error);

/* The builder's `work` counts all of a compilation, which is refused beyond this. */
enum { DT_REGEX_MOST_WORK = 1200000 };
#define DT_REGEX_TOO_MANY_CLASSES "the pattern has too many large classes of characters; split it into several"

#endif
