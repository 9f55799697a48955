/* planner.c: the way from a dataset to stages, a quantum at a time: binding, the rules, and lowering. */
#include "logical/bind_dataset.h"
#include "logical/optimiser.h"
#include "physical/lower.h"

typedef struct dt_planner {
    dt_logical_plan logical;
    dt_dataset_binder *binder;
    dt_optimiser optimiser;
    dt_lowering lowering;
} dt_planner;

static dt_planner *new_planner(dt_plan *plan, const dt_dataset *dataset) {
    dt_planner *planner = dt_alloc_zeroed(plan->arena.memory, sizeof *planner);
    if (!planner) return NULL;
    dt_logical_plan *logical = &planner->logical;
    logical->context = plan->context;
    logical->lasting = &plan->arena;
    logical->arena.memory = plan->logical_text.memory = plan->arena.memory;
    planner->optimiser.disabled_rules = plan->settings.disabled_rules;
    planner->lowering = (dt_lowering){plan, .logical = logical};
    planner->binder =
        dt_dataset_binder_new(logical, plan->catalog, dt_catalog_find(plan->catalog, dataset), plan->inner_root != NULL,
                              plan->inner_root ? NULL : plan->settings.partition_by);
    if (plan->earlier) plan->exchange_count = plan->earlier->exchange_count;
    return planner;
}

static void free_planner(dt_plan *plan) {
    if (!plan->planner) return;
    dt_dataset_binder_clear(plan->planner->binder);
    dt_logical_plan_clear(&plan->planner->logical);
    dt_free(plan->planner);
    plan->planner = NULL;
}

dt_status dt_plan_make(dt_plan *plan, const dt_dataset *dataset, dt_fuel *fuel) {
    dt_error *error = plan->context->error;
    if (!plan->planner && !(plan->planner = new_planner(plan, dataset)))
        return dt_fail_memory(plan->arena.memory, error);
    dt_planner *planner = plan->planner;
    dt_logical_plan *logical = &planner->logical;
    logical->fuel = fuel;
    if (logical->status == DT_AGAIN) logical->status = DT_OK;
    if (logical->status == DT_OK) dt_dataset_binder_resume(planner->binder);
    if (logical->status == DT_OK) dt_optimise(logical, &planner->optimiser, &plan->logical_text);
    if (logical->status == DT_OK) dt_lower(&planner->lowering);
    dt_status status = logical->status;
    if (status == DT_AGAIN) return status;
    if (status == DT_NO_MEMORY) dt_fail_memory(plan->arena.memory, error);
    free_planner(plan);
    plan->is_made = status == DT_OK;
    return status;
}

void dt_plan_clear(dt_plan *plan) {
    free_planner(plan);
    dt_string_clear(&plan->logical_text);
    dt_arena_clear(&plan->arena);
}
