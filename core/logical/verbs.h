/* verbs.h: the table of verbs: what each one takes, its help, and the function that binds it. */
#ifndef DT_LOGICAL_VERBS_H
#define DT_LOGICAL_VERBS_H

#include "logical/binders.h"

typedef struct dt_verb {
    const char *name;
    uint32_t input_count;
    const dt_option_rule *const *rules; /* Tables of them, and then NULL. */
    const char *required;               /* A key that must be given, or NULL. */
    bool reads_all_first;               /* It gives no row before its input has ended. */
    /* A verb other than `cache` has one of these. */
    dt_verb_binder *bind;
    dt_source_opener *open;
    /* Whether it calls a user's function, and who then says what its columns are. */
    enum { DT_CALLS_NOTHING, DT_CALLS_FOR_KNOWN_COLUMNS, DT_CALLS_FOR_ANY_COLUMNS } calls;
    /* The keys that its method takes by position, as in "count key* {index? on*}". The other keys are its options, and
     * the braces say more about some of those. A * marks a list, and a ? a column's name for which `true` gives the key
     * itself. Empty braces give the method a table of options although it has none, so that a wrong one is refused.
     * An = marks a list of plain values. After a |, a table of any of the keys may stand in place of all arguments. */
    const char *signature;
    const char
        *usage;       /* Set where each language writes the method by hand: the call, as the command's help shows it. */
    const char *help; /* One line. Any further line starts with a key in backquotes, and describes it. */
} dt_verb;

/* Each verb in turn, from 0, and then NULL. */
const dt_verb *dt_verb_at(size_t position);
/* For a name that a host gave. The failure suggests the nearest. */
dt_status dt_verb_find(dt_slice name, const dt_verb **verb, dt_error *error);
/* The verb of dt_inlet_dataset, which a host cannot name. */
extern const dt_verb dt_inlet_verb;

static inline bool dt_verb_is(const dt_verb *verb, const char *name) { return strcmp(verb->name, name) == 0; }

#endif
