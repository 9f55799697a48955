/* catalog.c: opening a job's sources, and having them describe themselves. */
#include "logical/catalog.h"

#include "base/hash.h"

static size_t bucket_of(const dt_catalog *catalog, const dt_dataset *dataset) {
    return dt_hash_reduce(dt_hash_finish((uintptr_t)dataset), DT_COUNT_OF(catalog->buckets));
}

uint32_t dt_catalog_find(const dt_catalog *catalog, const dt_dataset *dataset) {
    uint32_t next = catalog->buckets[bucket_of(catalog, dataset)];
    while (next && catalog->entries[next - 1].dataset != dataset) next = catalog->entries[next - 1].next_alike;
    return next ? next - 1 : catalog->count;
}

bool dt_catalog_add(dt_catalog *catalog, dt_context *context, dt_dataset *dataset) {
    uint32_t at = dt_catalog_find(catalog, dataset);
    if (at < catalog->count) {
        catalog->entries[at].uses++;
        return true;
    }
    dt_catalog_entry *entries = dt_arena_extend(&catalog->arena, catalog->entries, at, sizeof *entries);
    if (!entries) return false;
    catalog->entries = entries;
    uint32_t *bucket = &catalog->buckets[bucket_of(catalog, dataset)];
    entries[at] = (dt_catalog_entry){.dataset = dataset, .uses = 1, .next_alike = *bucket};
    *bucket = ++catalog->count;
    entries[at].cache = dt_cache_find(context, &dataset->cached);
    if (entries[at].cache) return true;
    if (dataset->verb->open) {
        entries[at].source = dataset->verb->open(context, dataset);
        return entries[at].source != NULL;
    }
    for (uint32_t i = 0; i < dataset->verb->input_count; i++) {
        if (!dt_catalog_add(catalog, context, dataset->inputs[i])) return false;
        catalog->entries[at].inputs[i] = dt_catalog_find(catalog, dataset->inputs[i]);
    }
    return true;
}

bool dt_catalog_is_repeatable(const dt_catalog *catalog) {
    for (uint32_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i].source && !catalog->entries[i].source->repeatable) return false;
        if (catalog->entries[i].dataset->verb->calls || dt_dataset_finds_values(catalog->entries[i].dataset))
            return false;
    }
    return true;
}

static bool ask_sources(dt_catalog *catalog, dt_plan_outcome outcome, bool is_running) {
    bool any_would = false;
    for (uint32_t i = 0; i < catalog->count; i++) {
        dt_source *source = catalog->entries[i].source;
        if (!source || !source->methods->reconsider || (is_running && source->was_scanned)) continue;
        any_would |= source->is_reconsidering = source->methods->reconsider(source, outcome);
    }
    return any_would;
}

bool dt_catalog_reconsider(dt_catalog *catalog, bool has_failed, bool is_running) {
    if (!has_failed) return ask_sources(catalog, DT_PLAN_MADE, is_running);
    return ask_sources(catalog, DT_PLAN_DISPUTES_TYPES, is_running) || ask_sources(catalog, DT_PLAN_FAILED, is_running);
}

typedef struct describer {
    dt_operator op;
    dt_catalog *catalog;
    bool *can_restart;
    uint32_t next;
    bool asks_all;
} describer;

static uint32_t count_standard_inputs(const dt_catalog *catalog) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < catalog->count; i++) {
        const dt_options *arguments = catalog->entries[i].source ? catalog->entries[i].dataset->arguments : NULL;
        for (const dt_option *o = dt_options_first(arguments, "path"); o; o = dt_options_next(o, "path")) {
            count += dt_slice_is(o->text, "-");
        }
    }
    return count;
}

static dt_poll describer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    describer *d = (describer *)op;
    if (d->next == 0 && count_standard_inputs(d->catalog) > 1) {
        return dt_poll_fail(op->context, DT_MISUSE,
                            "standard input can be read only once; call read(\"-\") once, and use that dataset twice");
    }
    for (; d->next < d->catalog->count; d->next++) {
        dt_source *source = d->catalog->entries[d->next].source;
        if (!source || !(d->asks_all || source->is_reconsidering)) continue;
        dt_poll poll = dt_fuel_remains(fuel) ? source->methods->describe(source, *d->can_restart, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        source->done = 0;
        source->is_reconsidering = false;
    }
    if (!*d->can_restart || dt_catalog_is_repeatable(d->catalog)) return DT_POLL_DONE;
    /* One source that cannot be read again stops the whole job from starting over, so the others look again. */
    *d->can_restart = false;
    d->next = 0;
    return DT_POLL_YIELD;
}

dt_operator *dt_catalog_describe(dt_catalog *catalog, dt_context *context, bool *can_restart) {
    static const dt_operator_class methods = {.next = describer_next};
    describer *d = dt_operator_new(context, &methods, sizeof *d, NULL, NULL);
    bool asks_all = true;
    for (uint32_t i = 0; i < catalog->count; i++)
        asks_all &= !catalog->entries[i].source || !catalog->entries[i].source->is_reconsidering;
    if (d) *d = (describer){d->op, catalog, can_restart, 0, asks_all};
    return (dt_operator *)d;
}

void dt_catalog_clear(dt_catalog *catalog) {
    for (uint32_t i = 0; i < catalog->count; i++) {
        dt_source *source = catalog->entries[i].source;
        if (source) source->methods->free(source);
        dt_cache_leave(catalog->entries[i].cache);
        dt_cache_leave(catalog->entries[i].filling);
    }
    dt_arena_clear(&catalog->arena);
    *catalog = (dt_catalog){.arena = catalog->arena};
}
