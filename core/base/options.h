/* options.h: reading the keys and values that a host gives.
 * Check them once against a table of rules; after that the getters cannot fail. NULL options are empty. */
#ifndef DT_BASE_OPTIONS_H
#define DT_BASE_OPTIONS_H

#include "base/error.h"

typedef enum dt_option_kind {
    DT_OPTION_NULL,
    DT_OPTION_BOOL,
    DT_OPTION_INT,
    DT_OPTION_FLOAT,
    DT_OPTION_TEXT,
    DT_OPTION_GROUP,
    /* Only in rules: */
    DT_OPTION_SIZE,   /* Bytes, as a number or as "64MB". */
    DT_OPTION_CHOICE, /* One of the rule's words. */
    DT_OPTION_SPAN,   /* A number, or an interval as text, which its reader checks. */
    DT_OPTION_ANY     /* Whoever reads it checks it. */
} dt_option_kind;

typedef struct dt_option {
    struct dt_option *next;
    dt_slice key; /* Zero-terminated, as `text` is. */
    dt_option_kind kind;
    int64_t integer; /* A bool too. */
    double real;
    dt_slice text;
    dt_options *group;
} dt_option;

/* A table of rules ends with one whose key is NULL. A key that ends with * stands for all that start like it. */
typedef struct dt_option_rule {
    const char *key;
    dt_option_kind kind;
    int64_t min, max;    /* Of an integer or a size. */
    const char *choices; /* "none|light|zlib" */
} dt_option_rule;

/* Checks every key against `tables`, a list that ends with NULL. `owner` names who takes them, such as "read". */
dt_status dt_options_check(const dt_options *options, const dt_option_rule *const *tables, const char *owner,
                           dt_error *error);

/* Fails if an addition did. dt_options_check starts with this. */
dt_status dt_options_check_whole(const dt_options *options, dt_error *error);

/* Walks the entries of one key, or of all when `key` is NULL:
 * for (const dt_option *o = dt_options_first(options, key); o; o = dt_options_next(o, key)) */
const dt_option *dt_options_first(const dt_options *options, const char *key);
const dt_option *dt_options_next(const dt_option *option, const char *key);
uint32_t dt_options_count(const dt_options *options, const char *key);
/* The entry that overrides the others, or NULL. */
const dt_option *dt_options_last(const dt_options *options, const char *key);

bool dt_options_bool(const dt_options *options, const char *key, bool otherwise);
int64_t dt_options_int(const dt_options *options, const char *key, int64_t otherwise); /* A size too. */
double dt_options_float(const dt_options *options, const char *key, double otherwise);
dt_slice dt_options_text(const dt_options *options, const char *key, const char *otherwise);
/* The word's position among `choices`, from 0. */
int dt_options_choice(const dt_options *options, const char *key, const char *choices, int otherwise);

const dt_allocator *dt_options_allocator(const dt_options *options);
/* Adds an entry of other options under `key`. */
void dt_options_add_copy(dt_options *to, dt_slice key, const dt_option *option);
/* Copies the entries of `from` in place of those of `to` with the same keys. False when there is no memory. */
bool dt_options_merge(dt_options *to, const dt_options *from);

#endif
