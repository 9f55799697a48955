/* dataset.c: applying a verb. Its arguments are checked here; its expressions only once their columns are known. */
#include "plan/dataset.h"

#include "ops/inlet.h"
#include "plan/verbs.h"

/* Planning and running recurse over a dataset, so its depth bounds their stack. */
enum { DEEPEST_DATASET = 1000 };

static const dt_verb *const verbs[] = {
    &dt_verb_read,
    &dt_verb_range,
    &dt_verb_host,
    &dt_verb_filter,
    &dt_verb_select,
    &dt_verb_with,
    &dt_verb_drop,
    &dt_verb_rename,
    &dt_verb_limit,
    &dt_verb_sample,
    &dt_verb_sort,
    &dt_verb_sort_within,
    &dt_verb_aggregate,
    &dt_verb_join,
    &dt_verb_distinct,
    &dt_verb_union,
    &dt_verb_intersect,
    &dt_verb_except,
    &dt_verb_coalesce,
    &dt_verb_repartition,
    &dt_verb_repartition_by_range,
    &dt_verb_cache,
    &dt_verb_map,
    &dt_verb_filter_by,
    &dt_verb_map_partitions,
    &dt_verb_each_partition,
    &dt_verb_map_groups,
    &dt_verb_reduce,
    &dt_verb_cogroup,
    &dt_verb_explode,
};

static dt_status find_verb(dt_slice name, const dt_verb **verb, dt_error *error) {
    dt_suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < DT_COUNT_OF(verbs); i++) {
        *verb = verbs[i];
        if (dt_slice_is(name, verbs[i]->name)) return DT_OK;
    }
    for (size_t i = 0; i < DT_COUNT_OF(verbs); i++) dt_suggestion_offer(&suggestion, dt_slice_of(verbs[i]->name));
    dt_fail(error, DT_MISUSE, "unknown verb %s", dt_quote(name).text);
    if (dt_suggestion_append(&suggestion, error)) return DT_MISUSE;
    for (size_t i = 0; i < DT_COUNT_OF(verbs); i++) dt_error_append(error, i ? ", %s" : "; use %s", verbs[i]->name);
    return DT_MISUSE;
}

static dt_status check_use(const dt_verb *verb, const dt_options *arguments, const dt_dataset *input,
                           const dt_dataset *other, dt_error *error) {
    dt_status status = dt_options_check(arguments, (const dt_option_rule *[]){verb->rules, NULL}, verb->name, error);
    if (status != DT_OK) return status;
    if (verb == &dt_verb_read && input && !other) {
        if (input->verb->open && !dt_options_first(arguments, "path")) return DT_OK;
        return dt_fail(error, DT_MISUSE, "read takes either paths, or byte chunks straight from an inlet or the host");
    }
    if ((input != NULL) != (verb->input_count > 0) || (other != NULL) != (verb->input_count > 1)) {
        return dt_fail(error, DT_MISUSE, "%s takes %u input datasets", verb->name, (unsigned)verb->input_count);
    }
    if (verb->required && !dt_options_first(arguments, verb->required)) {
        return dt_fail(error, DT_BAD_OPTION, "%s: `%s` is missing", verb->name, verb->required);
    }
    return DT_OK;
}

static dt_status make_dataset(const dt_verb *verb, const dt_options *arguments, dt_dataset *input, dt_dataset *other,
                              dt_dataset **out, dt_error *error) {
    uint32_t depth = 1 + DT_MAX(input ? input->depth : 0, other ? other->depth : 0);
    if (depth > DEEPEST_DATASET) {
        return dt_fail(error, DT_MISUSE,
                       "%s: a dataset can be %d verbs deep; give `read` a list of files in place of many unions, or "
                       "write a result out and read it back",
                       verb->name, DEEPEST_DATASET);
    }
    const dt_allocator *allocator = dt_options_allocator(arguments);
    dt_options *copy = dt_options_new(allocator);
    dt_dataset *dataset =
        dt_options_merge(copy, arguments) ? allocator->allocate(allocator->context, sizeof **out) : NULL;
    if (!dataset) {
        dt_options_free(copy);
        return dt_fail(error, DT_NO_MEMORY, "%s: out of memory", verb->name);
    }
    bool input_waits = verb->input_count == 1 && input && input->reads_all_first;
    *dataset = (dt_dataset){.verb = verb,
                            .arguments = copy,
                            .inputs = {dt_dataset_retain(input), dt_dataset_retain(other)},
                            .references = 1,
                            .depth = depth,
                            .reads_all_first = verb->reads_all_first || input_waits};
    *out = dataset;
    return DT_OK;
}

dt_status dt_dataset_new(const char *verb, size_t verb_size, const dt_options *arguments, dt_dataset *input,
                         dt_dataset *other, dt_dataset **out, dt_error *error) {
    *out = NULL;
    const dt_verb *found;
    dt_status status = find_verb(dt_slice_from_host(verb, verb_size), &found, error);
    if (status == DT_OK) status = check_use(found, arguments, input, other, error);
    return status == DT_OK ? make_dataset(found, arguments, input, other, out, error) : status;
}

dt_status dt_inlet_dataset(dt_inlet *inlet, dt_dataset **out, dt_error *error) {
    *out = NULL;
    if (!inlet) return dt_fail(error, DT_MISUSE, "there is no inlet");
    dt_status status = make_dataset(&dt_verb_inlet, NULL, NULL, NULL, out, error);
    if (!*out) return status;
    dt_inlet_retain(inlet);
    (*out)->inlet = inlet;
    return DT_OK;
}

dt_dataset *dt_dataset_retain(dt_dataset *dataset) {
    if (dataset) dataset->references++;
    return dataset;
}

void dt_dataset_uncache(dt_dataset *dataset) {
    if (dataset) dt_cache_slot_clear(&dataset->cached);
}

void dt_dataset_free(dt_dataset *dataset) {
    if (!dataset || --dataset->references) return;
    dt_allocator allocator = *dt_options_allocator(dataset->arguments);
    dt_cache_slot_clear(&dataset->cached);
    dt_inlet_release(dataset->inlet);
    dt_dataset_free(dataset->inputs[0]);
    dt_dataset_free(dataset->inputs[1]);
    dt_options_free(dataset->arguments);
    allocator.release(allocator.context, dataset, sizeof *dataset);
}
