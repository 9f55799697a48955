/* verbs.c: the one table of verbs.
 * After a change here, `./dev lint --fix` writes the methods of Lua, JavaScript and Python again (scripts/verbs). */
#include "logical/verbs.h"

#include "format/reader.h"
#include "logical/explode.h"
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
    { key, DT_OPTION_CHOICE, .choices = (words) }
#define METHOD(keys, text) .signature = (keys), .help = (text)
#define BY_HAND(call, text) .usage = (call), .help = (text)

static const dt_option_rule function_rules[] = {
    INTEGER("handle", INT64_MIN, INT64_MAX), TEXT("payload"), TEXT("name"), {0}};
static const dt_option_rule *const function_alone[] = {function_rules, NULL}, *const no_rules[] = {NULL};
static const dt_option_rule *const host_rules[] = {dt_host_rules, NULL};

#define SHUFFLE_RULES RULES(INTEGER("count", 1, DT_MOST_PARTITIONS), EXPRESSION("key"), CHOICE("mode", DT_MODE_CHOICES))

static const dt_verb verbs[] = {
    {"read", 0, dt_read_rules, "path", .open = dt_open_files, .signature = "path {null_values*}",
     BY_HAND("read(path, {...})", "The rows of a file, a folder, a glob or a list of them.\n"
                                  "`types` gives columns their types by name, where \"*\" stands for all others.")},
    {"range", 0, RULES(INTEGER("count", 0, INT64_MAX)), "count", .open = dt_open_range,
     BY_HAND("range(count)", "The column `id`, from 0 to `count` - 1.")},
    {"host", 0, host_rules, "handle", .open = dt_open_host},
    {"filter", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_filter,
     BY_HAND("filter(expr, value...)", "Keeps the rows for which an expression or a function is true.")},
    {"select", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_select,
     METHOD("expr*", "Makes these the columns.")},
    {"with", 1, RULES(EXPRESSION("expr")), "expr", .bind = dt_verb_with,
     METHOD("expr*", "Adds columns, or replaces those of the same name.")},
    {"drop", 1, RULES(TEXT("name")), "name", .bind = dt_verb_drop, METHOD("name*", "Leaves these columns out.")},
    {"rename", 1, RULES({"names", .kind = DT_OPTION_GROUP}), "names", .bind = dt_verb_rename,
     METHOD("names", "Renames columns.\n"
                     "`names` has each new name under the old one.")},
    {"limit", 1, RULES(INTEGER("count", 0, INT64_MAX)), "count", .bind = dt_verb_limit,
     METHOD("count", "Keeps the first rows.")},
    {"sample", 1,
     RULES({"fraction", .kind = DT_OPTION_FLOAT}, INTEGER("seed", INT64_MIN, INT64_MAX), INTEGER("rows", 0, INT64_MAX)),
     .bind = dt_verb_sample,
     METHOD("fraction seed |", "A random share of the rows, or exactly so many `rows`, the same for the same seed.")},
    {"sort", 1, RULES(EXPRESSION("key")), "key", true, .bind = dt_verb_sort,
     METHOD("key*", "A stable sort, by keys such as \"total desc nulls first\".")},
    {"sort_within", 1, RULES(EXPRESSION("key")), "key", .bind = dt_verb_sort_within,
     METHOD("key*", "Sorts each partition.")},
    {"aggregate", 1, RULES(EXPRESSION("key"), EXPRESSION("expr")), NULL, true, .bind = dt_verb_aggregate,
     BY_HAND("group_by(key...):agg(expr...)", "One row for each group, or for all rows with `agg` alone.")},
    {"join", 2,
     RULES(EXPRESSION("on"), EXPRESSION("left_on"), EXPRESSION("right_on"), EXPRESSION("where"), EXPRESSION("asof"),
           {"tolerance", .kind = DT_OPTION_SPAN}, CHOICE("how", DT_JOIN_CHOICES),
           CHOICE("strategy", DT_JOIN_STRATEGY_CHOICES), TEXT("suffix")),
     .bind = dt_verb_join,
     METHOD("{on* left_on* right_on*}",
            "Pairs the rows whose keys are equal.\n"
            "`where` is part of the match, as in \"left.a < right.b\".\n"
            "`asof`, as in \"left.at >= right.at\", takes only the nearest right row that meets it.\n"
            "`tolerance` is how far away that may be: a number, or an interval such as \"5 minutes\".\n"
            "`suffix` ends the name of a right column that the left has too. It is \"_right\" by default.")},
    {"distinct", 1, RULES(EXPRESSION("key")), NULL, true, .bind = dt_verb_distinct,
     METHOD("key*", "Keeps the first row of each key, or of each whole row.")},
    {"union", 2, no_rules, .bind = dt_verb_union, METHOD("{}", "Keeps duplicates, and matches columns by name.")},
    {"intersect", 2, RULES(FLAG("all")), .bind = dt_verb_intersect,
     METHOD("", "The rows that the other dataset has too.\n"
                "`all` keeps duplicates.")},
    {"except", 2, RULES(FLAG("all")), .bind = dt_verb_except,
     METHOD("", "The rows that the other dataset lacks.\n"
                "`all` keeps duplicates.")},
    {"coalesce", 1, RULES(INTEGER("count", 1, INT32_MAX)), "count", .bind = dt_verb_coalesce,
     METHOD("count {}", "Merges neighbouring partitions, with no exchange.")},
    {"repartition", 1, SHUFFLE_RULES, "count", .bind = dt_verb_repartition,
     METHOD("count key*", "Places rows by hash as Spark does, or round-robin with no key.")},
    {"repartition_by_range", 1, SHUFFLE_RULES, "count", .bind = dt_verb_repartition_by_range,
     METHOD("count key*", "Places rows by ranges of the keys.")},
    {"cache", 1, .rules = RULES(CHOICE("level", DT_CACHE_LEVEL_CHOICES)),
     METHOD("level", "Keeps the rows in the engine for later jobs.\n"
                     "`level` is \"memory_and_disk\" by default. At \"memory\", evicted rows are computed again.")},
    {"map", 1, FUNCTION_RULES(TEXT("schema")), "handle", .bind = dt_verb_map, .calls = DT_CALLS_FOR_ANY_COLUMNS,
     BY_HAND("map(fn), flat_map(fn)", "Calls a function for each row.")},
    {"filter_by", 1, function_alone, "handle", .bind = dt_verb_filter_by, .calls = DT_CALLS_FOR_KNOWN_COLUMNS},
    {"map_partitions", 1, FUNCTION_RULES(TEXT("schema")), "handle", .bind = dt_verb_map_partitions,
     .calls = DT_CALLS_FOR_ANY_COLUMNS, BY_HAND("map_partitions(fn)", "Calls a function for each partition.")},
    {"each_partition", 1, function_alone, "handle", .bind = dt_verb_each_partition,
     .calls = DT_CALLS_FOR_KNOWN_COLUMNS},
    {"map_groups", 1, FUNCTION_RULES(TEXT("schema"), EXPRESSION("sort"), EXPRESSION("key")), "handle",
     .bind = dt_verb_map_groups, .calls = DT_CALLS_FOR_ANY_COLUMNS,
     BY_HAND("group_by(key...):map_groups(fn)", "Calls a function for each group.")},
    {"reduce", 1, FUNCTION_RULES(TEXT("schema"), EXPRESSION("key")), "handle", .bind = dt_verb_reduce,
     .calls = DT_CALLS_FOR_KNOWN_COLUMNS, BY_HAND("group_by(key...):reduce(fn)", "Folds each group's rows into one.")},
    {"cogroup", 2, FUNCTION_RULES(EXPRESSION("on"), TEXT("schema")), "handle", .bind = dt_verb_cogroup,
     .calls = DT_CALLS_FOR_ANY_COLUMNS,
     BY_HAND("cogroup(other, {on}, fn)", "Calls a function for each key that either side has.")},
    {"extract", 1,
     RULES(EXPRESSION("column"), TEXT("pattern"), {"types", .kind = DT_OPTION_GROUP},
           CHOICE("on_error", DT_EXTRACT_ERROR_CHOICES)),
     "pattern", .bind = dt_verb_extract,
     METHOD(
         "column pattern {}",
         "A column for each named group of a regular expression.\n"
         "`types` gives groups their types by name, where \"*\" stands for all others. They are text by default.\n"
         "`on_error` is for a row that does not match or convert: \"skip\" leaves it out, and \"null\" gives NULLs.")},
    {"explode", 1, RULES(EXPRESSION("expr"), FLAG("outer"), TEXT("index"), TEXT("type")), "expr",
     .bind = dt_verb_explode,
     METHOD("expr {index?}",
            "One row for each element of a list, map or JSON array, as in \"tags as tag\".\n"
            "`outer` keeps a row whose list is empty or NULL, with a NULL element.\n"
            "`index` names a column for the element's position, from 0. True names it \"index\".\n"
            "`type` casts the elements. Those of a JSON array are `json`, and those of a map are structs.")},
    {"pivot", 1, RULES(EXPRESSION("by"), EXPRESSION("on"), EXPRESSION("agg"), EXPRESSION("values")), "on", true,
     .bind = dt_verb_pivot,
     METHOD("{by* agg* values=}",
            "A column for each value of `on`, and a row for each group.\n"
            "`by` has the keys of the groups. They are all other columns by default.\n"
            "`agg` fills the cells. It is \"count(*)\" by default.\n"
            "`values` lists those that get columns, in order. Without it, a pass over the rows finds them.")},
    {"unpivot", 1, RULES(TEXT("columns"), TEXT("keep"), TEXT("name"), TEXT("value"), FLAG("keep_nulls")),
     .bind = dt_verb_unpivot,
     METHOD("{columns* keep*}", "A row for each value of these columns, with the column's name.\n"
                                "`keep` lists the other columns, in place of `columns`.\n"
                                "`name` is what the column of names is called, \"name\" by default.\n"
                                "`value` is what the column of values is called, \"value\" by default.\n"
                                "`keep_nulls` gives a NULL a row too.")},
    {"describe", 1, no_rules, NULL, true, .bind = dt_verb_describe,
     METHOD("", "A row for each column: its type, counts, extremes, mean and most frequent value.")},
    {"hop", 1, RULES(EXPRESSION("time"), TEXT("size"), TEXT("every")), "time", .bind = dt_verb_hop,
     METHOD("time", "A copy of the row for each window that holds it, with `window_start` and `window_end`.\n"
                    "`size` is the length of a window, such as \"10 minutes\".\n"
                    "`every` is the time from one window's start to the next. It is `size` by default.")},
    {"session", 1, RULES(EXPRESSION("time"), TEXT("gap"), EXPRESSION("by")), "time", true, .bind = dt_verb_session,
     METHOD("time {by*}", "Adds `session_start` and `session_end`, the first and last time of the row's session.\n"
                          "`gap` is the longest pause within a session, such as \"30 minutes\".\n"
                          "`by` has the keys, each of which has sessions of its own.")},
};

const dt_verb dt_inlet_verb = {"inlet", .open = dt_open_inlet};

const dt_verb *dt_verb_at(size_t position) { return position < DT_COUNT_OF(verbs) ? &verbs[position] : NULL; }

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
