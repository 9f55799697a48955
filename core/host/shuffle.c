/* shuffle.c: the shuffle alone, as verbs: a union of the producers, perhaps an aggregate, an exchange, perhaps a sort.
 */
#include "logical/dataset.h"

/* By halves, so that many producers do not make a deep plan. */
static dt_status unite(const dt_options *nothing, dt_dataset *const *datasets, uint32_t count, dt_dataset **out,
                       dt_error *error) {
    *out = count == 1 ? dt_dataset_retain(datasets[0]) : NULL;
    if (count == 1) return *out ? DT_OK : dt_fail(error, DT_MISUSE, "shuffle: a producer is missing");
    dt_dataset *first = NULL, *second = NULL;
    dt_status status = unite(nothing, datasets, count / 2, &first, error);
    if (status == DT_OK) status = unite(nothing, datasets + count / 2, count - count / 2, &second, error);
    if (status == DT_OK) status = dt_dataset_new("union", SIZE_MAX, nothing, first, second, out, error);
    dt_dataset_free(first);
    dt_dataset_free(second);
    return status;
}

typedef struct step {
    const char *verb;
    const char *only_with;  /* A key of the shuffle's, or NULL. */
    const char *keys[2][2]; /* Each of the verb's, and then the shuffle's key for it. */
} step;

/* Puts the step's dataset in the place of `*rows`. */
static dt_status apply(const step *next, const dt_options *arguments, dt_dataset **rows, dt_error *error) {
    if (next->only_with && !dt_options_first(arguments, next->only_with)) return DT_OK;
    dt_options *own = dt_options_new(dt_options_allocator(arguments));
    if (!own) return dt_fail(error, DT_NO_MEMORY, "shuffle: out of memory");
    for (size_t i = 0; i < DT_COUNT_OF(next->keys) && next->keys[i][0]; i++) {
        const char *from = next->keys[i][1];
        for (const dt_option *given = dt_options_first(arguments, from); given; given = dt_options_next(given, from))
            dt_options_add_copy(own, dt_slice_of(next->keys[i][0]), given);
    }
    if (!next->only_with && !dt_options_first(own, "count")) dt_options_add_int64(own, "count", SIZE_MAX, 1);
    dt_dataset *input = *rows;
    dt_status status = dt_dataset_new(next->verb, SIZE_MAX, own, input, NULL, rows, error);
    dt_dataset_free(input);
    dt_options_free(own);
    return status;
}

dt_status dt_dataset_shuffle(const dt_options *arguments, dt_dataset *const *producers, uint32_t count,
                             dt_dataset **out, dt_error *error) {
    static const dt_option_rule rules[] = {{"key", .kind = DT_OPTION_ANY},
                                           {"partitions", .kind = DT_OPTION_ANY},
                                           {"combine", .kind = DT_OPTION_ANY},
                                           {"sort", .kind = DT_OPTION_ANY},
                                           {0}};
    static const step steps[] = {{"aggregate", "combine", {{"key", "key"}, {"expr", "combine"}}},
                                 {"repartition", NULL, {{"count", "partitions"}, {"key", "key"}}},
                                 {"sort_within", "sort", {{"key", "sort"}}}};
    *out = NULL;
    if (!producers || !count)
        return dt_fail(error, DT_MISUSE, "the shuffle has no producer; add one with producer(fn)");
    dt_status status = dt_options_check(arguments, (const dt_option_rule *const[]){rules, NULL}, "shuffle", error);
    if (status != DT_OK) return status;
    dt_options *nothing = dt_options_new(dt_options_allocator(arguments));
    dt_dataset *rows = NULL;
    status = nothing ? unite(nothing, producers, count, &rows, error)
                     : dt_fail(error, DT_NO_MEMORY, "shuffle: out of memory");
    dt_options_free(nothing);
    for (size_t i = 0; status == DT_OK && i < DT_COUNT_OF(steps); i++)
        status = apply(&steps[i], arguments, &rows, error);
    if (status != DT_OK) dt_dataset_free(rows);
    *out = status == DT_OK ? rows : NULL;
    return status;
}
