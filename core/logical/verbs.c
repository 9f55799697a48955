/* verbs.c: the one table of verbs. */
#include "logical/verbs.h"

#include "format/reader.h"
#include "ops/source/cache.h"
#include "ops/source/host_source.h"

#define TABLE(...)                                                                                                     \
    (const dt_option_rule[]) {                                                                                         \
        __VA_ARGS__, { 0 }                                                                                             \
    }
#define RULES(...)                                                                                                     \
    (const dt_option_rule *const[]) { TABLE(__VA_ARGS__), NULL }
#define FUNCTION_RULES(...)                                                                                            \
    (const dt_option_rule *const[]) { TABLE(__VA_ARGS__), function_rules, NULL }
#define EXPRESSION(key)                                                                                                \
    { key, .kind = DT_OPTION_ANY }
#define TEXT(key)                                                                                                      \
    { key, .kind = DT_OPTION_TEXT }
#define FLAG(key)                                                                                                      \
    { key, .kind = DT_OPTION_BOOL }
#define INTEGER(key, min, max)                                                                                         \
    { key, DT_OPTION_INT, min, max, NULL }
#define CHOICE(key, words)                                                                                             \
    { key, DT_OPTION_CHOICE, .choices = words }

static const dt_option_rule function_rules[] = {
    INTEGER("handle", INT64_MIN, INT64_MAX), TEXT("payload"), TEXT("name"), {0}};
static const dt_option_rule *const function_alone[] = {function_rules, NULL}, *const no_rules[] = {NULL};
static const dt_option_rule *const host_rules[] = {dt_host_rules, NULL};

#define SHUFFLE_RULES RULES(INTEGER("count", 1, DT_MOST_PARTITIONS), EXPRESSION("key"), CHOICE("mode", DT_MODE_CHOICES))

static const dt_verb verbs[] = {
    {"read", 0, dt_read_rules, "path", .open = dt_open_files},
    {"range", 0, RULES(INTEGER("count", 0, INT64_MAX)), "count", .open = dt_open_range},
    {"host", 0, host_rules, "handle", .open = dt_open_host},
    {"filter", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_filter},
    {"select", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_select},
    {"with", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_with},
    {"drop", 1, RULES(TEXT("name")), "name", .bind = dt_verb_drop},
    {"rename", 1, RULES({"names", .kind = DT_OPTION_GROUP}), "names", .bind = dt_verb_rename},
    {"limit", 1, RULES(INTEGER("count", 0, INT64_MAX)), "count", .bind = dt_verb_limit},
    {"sample", 1, RULES({"fraction", .kind = DT_OPTION_FLOAT}, INTEGER("seed", INT64_MIN, INT64_MAX)), "fraction",
     .bind = dt_verb_sample},
    {"sort", 1, RULES(EXPRESSION("key")), "key", true, .bind = dt_verb_sort},
    {"sort_within", 1, RULES(EXPRESSION("key")), "key", .bind = dt_verb_sort_within},
    {"aggregate", 1, RULES(EXPRESSION("key"), EXPRESSION("expr")), NULL, true, .bind = dt_verb_aggregate},
    {"join", 2,
     RULES(EXPRESSION("on"), EXPRESSION("left_on"), EXPRESSION("right_on"), EXPRESSION("where"),
           CHOICE("how", DT_JOIN_CHOICES), CHOICE("strategy", DT_JOIN_STRATEGY_CHOICES), TEXT("suffix")),
     .bind = dt_verb_join},
    {"distinct", 1, RULES(EXPRESSION("key")), NULL, true, .bind = dt_verb_distinct},
    {"union", 2, no_rules, .bind = dt_verb_union},
    {"intersect", 2, RULES(FLAG("all")), .bind = dt_verb_intersect},
    {"except", 2, RULES(FLAG("all")), .bind = dt_verb_except},
    {"coalesce", 1, RULES(INTEGER("count", 1, INT32_MAX)), "count", .bind = dt_verb_coalesce},
    {"repartition", 1, SHUFFLE_RULES, "count", .bind = dt_verb_repartition},
    {"repartition_by_range", 1, SHUFFLE_RULES, "count", .bind = dt_verb_repartition_by_range},
    {"cache", 1, .rules = RULES(CHOICE("level", DT_CACHE_LEVEL_CHOICES))},
    {"map", 1, FUNCTION_RULES(TEXT("schema")), "handle", .bind = dt_verb_map, .calls = DT_CALLS_FOR_ANY_COLUMNS},
    {"filter_by", 1, function_alone, "handle", .bind = dt_verb_filter_by, .calls = DT_CALLS_FOR_KNOWN_COLUMNS},
    {"map_partitions", 1, FUNCTION_RULES(TEXT("schema")), "handle", .bind = dt_verb_map_partitions,
     .calls = DT_CALLS_FOR_ANY_COLUMNS},
    {"each_partition", 1, function_alone, "handle", .bind = dt_verb_each_partition,
     .calls = DT_CALLS_FOR_KNOWN_COLUMNS},
    {"map_groups", 1, FUNCTION_RULES(TEXT("schema"), EXPRESSION("sort"), EXPRESSION("key")), "handle",
     .bind = dt_verb_map_groups, .calls = DT_CALLS_FOR_ANY_COLUMNS},
    {"reduce", 1, FUNCTION_RULES(TEXT("schema"), EXPRESSION("key")), "handle", .bind = dt_verb_reduce,
     .calls = DT_CALLS_FOR_KNOWN_COLUMNS},
    {"cogroup", 2, FUNCTION_RULES(EXPRESSION("on"), TEXT("schema")), "handle", .bind = dt_verb_cogroup,
     .calls = DT_CALLS_FOR_ANY_COLUMNS},
    {"explode", 1, RULES(EXPRESSION("expr"), FLAG("outer"), TEXT("index"), TEXT("type")), "expr",
     .bind = dt_verb_explode},
};

const dt_verb dt_inlet_verb = {"inlet", .open = dt_open_inlet};

dt_status dt_verb_find(dt_slice name, const dt_verb **verb, dt_error *error) {
    dt_suggestion suggestion = {.wrong = name};
    for (*verb = verbs; *verb < verbs + DT_COUNT_OF(verbs); ++*verb) {
        if (dt_slice_is(name, (*verb)->name)) return DT_OK;
    }
    for (size_t i = 0; i < DT_COUNT_OF(verbs); i++) dt_suggestion_offer(&suggestion, dt_slice_of(verbs[i].name));
    dt_fail(error, DT_MISUSE, "unknown verb %s", dt_quote(name).text);
    if (dt_suggestion_append(&suggestion, error)) return DT_MISUSE;
    for (size_t i = 0; i < DT_COUNT_OF(verbs); i++) dt_error_append(error, i ? ", %s" : "; use %s", verbs[i].name);
    return DT_MISUSE;
}
