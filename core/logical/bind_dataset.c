/* bind_dataset.c: a walk over the catalog with a stack of its own, so that it can pause. */
#include "logical/bind_dataset.h"
#include "logical/bind_window.h"

#include "logical/bind.h"

enum { VERB_FUEL = 1500 };

/* A dataset whose inputs are being bound. */
typedef struct frame {
    struct frame *outer;
    uint32_t entry, bound_count;
    dt_relation inputs[2];
} frame;

struct dt_dataset_binder {
    dt_logical_plan *plan;
    const dt_catalog *catalog;
    uint32_t inner_root; /* A position in the catalog, or none. */
    const dt_option *partition_by;
    dt_shared_node **shared; /* By position in the catalog. */
    uint32_t shared_count;
    frame *top;           /* The lowest is for the output. */
    dt_verb_binder *bind; /* Of the call that is under way, or NULL. */
    dt_verb_call call;
};

static void push_frame(dt_dataset_binder *binder, uint32_t entry) {
    frame *pushed = dt_logical_alloc(binder->plan, 1, sizeof *pushed);
    if (!pushed) return;
    *pushed = (frame){binder->top, entry, .bound_count = 0};
    binder->top = pushed;
}

dt_dataset_binder *dt_dataset_binder_new(dt_logical_plan *plan, const dt_catalog *catalog, uint32_t root, bool is_inner,
                                         const dt_option *partition_by) {
    dt_dataset_binder *binder = dt_logical_alloc(plan, 1, sizeof *binder);
    if (!binder) return NULL;
    *binder = (dt_dataset_binder){plan, catalog, is_inner ? root : UINT32_MAX, .partition_by = partition_by};
    binder->shared = dt_logical_alloc(plan, catalog->count, sizeof *binder->shared);
    dt_define_column(plan, NULL, (dt_field){0}); /* Id 0 stands for none. */
    push_frame(binder, root);
    push_frame(binder, root);
    return plan->status == DT_OK ? binder : NULL;
}

static void clear_call(dt_verb_call *call) {
    for (int i = 0; i < 2; i++) {
        dt_scope_clear(&call->inputs[i].scope);
        dt_scope_clear(&call->names[i]);
    }
    dt_arena_clear(&call->syntax);
}

/* The call takes the inputs of the top frame. */
static void start_call(dt_dataset_binder *binder, dt_verb_binder *bind, const void *state) {
    dt_logical_plan *plan = binder->plan;
    dt_memory *memory = plan->context->memory;
    dt_catalog_entry *entry = &binder->catalog->entries[binder->top->entry];
    dt_verb_call *call = &binder->call;
    *call = (dt_verb_call){
        plan,
        entry,
        entry->dataset->arguments,
        .state = (void *)state,
        .syntax = {.memory = memory},
        .parsing = {&call->syntax, .texts = plan->lasting, .inputs = {&call->inputs[0].scope, &call->inputs[1].scope}}};
    for (int i = 0; i < 2; i++) {
        call->inputs[i] = binder->top->inputs[i];
        binder->top->inputs[i] = (dt_relation){0};
        call->inputs[i].scope.memory = call->names[i].memory = memory;
        call->rows[i] = (dt_binding){plan->lasting,
                                     &call->syntax,
                                     &call->inputs[i].scope,
                                     .fuel = plan->fuel,
                                     .aggregate_name = dt_aggregate_name,
                                     .window_name = dt_window_name,
                                     .context = plan->context};
    }
    binder->bind = bind;
}

/* Starts the top frame's call, or else a frame for an input that it needs first. */
static void descend(dt_dataset_binder *binder) {
    const frame *top = binder->top;
    const dt_catalog_entry *entry = &binder->catalog->entries[top->entry];
    const dt_verb *verb = entry->dataset->verb;
    if (!top->outer) {
        start_call(binder, dt_bind_output, binder->partition_by);
    } else if (binder->shared[top->entry]) {
        start_call(binder, dt_bind_use, binder->shared[top->entry]);
    } else if (entry->inner && top->entry != binder->inner_root) {
        start_call(binder, dt_bind_inner, NULL);
    } else if (entry->cache || entry->source) {
        start_call(binder, entry->cache ? dt_bind_cached : dt_bind_scan, NULL);
    } else if (top->bound_count < verb->input_count) {
        push_frame(binder, entry->inputs[top->bound_count]);
    } else {
        start_call(binder, verb->bind ? verb->bind : dt_bind_fill_cache, NULL);
    }
}

/* Hands the call's result to the dataset above, unless it is to be shared. Then the frame stays, for its first use. */
static void finish_call(dt_dataset_binder *binder) {
    frame *top = binder->top;
    const dt_catalog_entry *entry = binder->call.entry;
    dt_relation *result = &binder->call.inputs[0];
    if (!top->outer) {
        binder->plan->root = result->node;
    } else if (entry->uses > 1 && !entry->cache && !entry->inner && !binder->shared[top->entry]) {
        binder->shared[top->entry] = dt_share(binder->plan, result, binder->shared_count++);
    } else {
        binder->top = top->outer;
        binder->top->inputs[binder->top->bound_count++] = *result;
        *result = (dt_relation){0};
    }
    clear_call(&binder->call);
    binder->bind = NULL;
}

void dt_dataset_binder_resume(dt_dataset_binder *binder) {
    dt_logical_plan *plan = binder->plan;
    while (!plan->root && dt_logical_has_fuel(plan)) {
        if (!binder->bind) descend(binder);
        if (!binder->bind) continue;
        binder->call.loop = 0;
        binder->call.is_in_body = false;
        binder->bind(&binder->call);
        if (plan->status == DT_OK) finish_call(binder);
        dt_burn(plan->fuel, VERB_FUEL);
    }
}

void dt_dataset_binder_clear(dt_dataset_binder *binder) {
    if (!binder) return;
    clear_call(&binder->call);
    for (; binder->top; binder->top = binder->top->outer) {
        for (int i = 0; i < 2; i++) dt_scope_clear(&binder->top->inputs[i].scope);
    }
}
