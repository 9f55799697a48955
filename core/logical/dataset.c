/* dataset.c: applying a verb. Its arguments are checked here; its expressions only once their columns are known. */
#include "logical/dataset.h"

#include "logical/binders.h"
#include "ops/source/inlet.h"
#include "sql/names.h"

/* Planning and running recurse over a dataset, so its depth bounds their stack. */
enum { DEEPEST_DATASET = 1000 };

static dt_status check_use(const dt_verb *verb, const dt_options *arguments, const dt_dataset *input,
                           const dt_dataset *other, dt_error *error) {
    dt_status status = dt_options_check(arguments, verb->rules, verb->name, error);
    if (status != DT_OK) return status;
    if (dt_verb_is(verb, "read") && input && !other) {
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

static bool has_fixed_order(const dt_verb *verb, const dt_dataset *input, const dt_dataset *other) {
    static const char keepers[] = "filter,select,with,drop,rename,limit,sample,sort,union,cache,map,filter_by,explode,"
                                  "extract,unpivot,hop,session";
    if (verb->open) return true;
    return input && input->has_fixed_order && (!other || other->has_fixed_order) &&
           dt_names_include(keepers, dt_slice_of(verb->name));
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
                            .reads_all_first = verb->reads_all_first || input_waits,
                            .has_fixed_order = has_fixed_order(verb, input, other)};
    *out = dataset;
    return DT_OK;
}

dt_status dt_dataset_new(const char *verb, size_t verb_size, const dt_options *arguments, dt_dataset *input,
                         dt_dataset *other, dt_dataset **out, dt_error *error) {
    *out = NULL;
    const dt_verb *found;
    dt_status status = dt_verb_find(dt_slice_from_host(verb, verb_size), &found, error);
    if (status == DT_OK) status = check_use(found, arguments, input, other, error);
    return status == DT_OK ? make_dataset(found, arguments, input, other, out, error) : status;
}

dt_status dt_inlet_dataset(dt_inlet *inlet, dt_dataset **out, dt_error *error) {
    *out = NULL;
    if (!inlet) return dt_fail(error, DT_MISUSE, "there is no inlet");
    dt_status status = make_dataset(&dt_inlet_verb, NULL, NULL, NULL, out, error);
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
