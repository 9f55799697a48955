/* plan.c: the passes from a dataset to stages, in their order. */
#include "logical/binders.h"
#include "plan/node.h"

static dt_node *bind_dataset(dt_plan *plan, const dt_dataset *dataset);

static dt_node *bind_verb(dt_plan *plan, dt_catalog_entry *entry) {
    if (entry->cache) return dt_node_read_cache(plan, entry);
    if (entry->source) return dt_node_scan(plan, entry->source);
    const dt_dataset *dataset = entry->dataset;
    dt_node *inputs[2] = {0};
    for (uint32_t i = 0; i < dataset->verb->input_count; i++) {
        inputs[i] = bind_dataset(plan, dataset->inputs[i]);
        if (!inputs[i]) return NULL;
    }
    if (dt_verb_is(dataset->verb, "cache")) return dt_node_fill_cache(plan, entry, inputs[0]);
    return dataset->verb->bind(plan, dataset->arguments, inputs);
}

static dt_node *bind_dataset(dt_plan *plan, const dt_dataset *dataset) {
    uint32_t at = dt_catalog_find(plan->catalog, dataset);
    dt_catalog_entry *entry = &plan->catalog->entries[at];
    if (entry->inner && dataset != plan->inner_root) return dt_node_read_inner(plan, entry);
    if (entry->uses == 1 || entry->cache || entry->inner) return bind_verb(plan, entry);
    if (!plan->shared[at]) plan->shared[at] = dt_node_share(plan, bind_verb(plan, entry));
    return dt_node_read_shared(plan, plan->shared[at]);
}

static dt_node *sort_for_sink(dt_plan *plan, dt_node *root) {
    if (!root || plan->inner_root || !plan->settings.partition_by) return root;
    dt_keys keys = {0};
    for (const dt_option *name = plan->settings.partition_by; name; name = dt_options_next(name, "partition_by")) {
        uint32_t column;
        if (dt_schema_resolve(&root->schema, name->text, &column, plan->context->error) != DT_OK) {
            dt_error_prepend(plan->context->error, "write: `partition_by`: ");
            return NULL;
        }
        if (!dt_keys_add(plan, &keys, (dt_sort_key){.column = root->schema.fields[column].id})) return NULL;
    }
    return dt_node_sort(plan, root, keys);
}

static dt_node *prune_tree(dt_plan *plan, dt_node *root) {
    plan->needed_columns = dt_arena_alloc(&plan->arena, dt_bitmap_words(plan->column_count), sizeof(uint64_t));
    if (!root || !plan->needed_columns) return NULL;
    plan->schema = root->schema;
    for (uint32_t i = 0; i < root->schema.count; i++) dt_need_column(plan, root->schema.fields[i].id);
    root = dt_prune(plan, root, true);
    return root && dt_prune_shared(plan) && dt_offer_filters(plan, root) ? root : NULL;
}

static void claim_links(const dt_node *node, dt_stage *stage) {
    if (node->link) node->link->to = stage;
    for (uint32_t i = 0; i < node->methods->input_count; i++) claim_links(node->inputs[i], stage);
}

dt_stage *dt_stage_new(dt_plan *plan, dt_node *root) {
    dt_stage *stage = root ? dt_arena_alloc(&plan->arena, 1, sizeof *stage) : NULL;
    if (!stage) return NULL;
    dt_stage *previous = plan->last_stage;
    const dt_stage *before = previous || !plan->earlier ? previous : plan->earlier->last_stage;
    *stage = (dt_stage){
        .id = before ? before->id + 1 : 0, .root = root, .task_count = root->flow.task_count, .previous = previous};
    *(previous ? &previous->next : &plan->stages) = stage;
    plan->last_stage = stage;
    return stage;
}

static uint32_t count_links(const dt_node *node) {
    uint32_t count = node->link != NULL;
    for (uint32_t i = 0; i < node->methods->input_count; i++) count += count_links(node->inputs[i]);
    return count;
}

/* Rows that are kept after they have been read let one producer run again alone, but cost memory or disk. With one task
 * to a stage and blocks in memory that would buy little, unless the reader has other inputs: when it starts over for
 * one's lost block, it reads the others again without their producers. */
static void choose_retained_links(dt_plan *plan) {
    const dt_plan_settings *settings = &plan->settings;
    bool retains_all = settings->shuffle_to_disk || settings->map_tasks > 1 || settings->reduce_tasks > 1;
    for (dt_stage *stage = plan->stages; stage && stage->output && settings->max_attempts > 1; stage = stage->next) {
        if (retains_all || count_links(stage->output->to->root) > 1) stage->output->spec.is_retained = true;
    }
}

/* Groups are numbered, and run, in the order of their heads, so a staged exchange ends before its readers start. */
void dt_plan_form_groups(dt_plan *plan) {
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) claim_links(stage->root, stage);
    choose_retained_links(plan);
    for (dt_stage *stage = plan->last_stage; stage; stage = stage->previous) {
        bool is_head = !stage->output || stage->output->spec.transport == DT_TRANSPORT_FILE;
        stage->head = is_head ? stage : stage->output->to->head;
        stage->head->runs_alone = is_head;
    }
    uint32_t group_count = plan->earlier ? plan->earlier->last_stage->group + 1 : 0;
    for (dt_stage *head = plan->stages; head; head = head->next) {
        if (head->head != head) continue;
        head->group = group_count++;
        for (dt_stage *stage = plan->stages; stage != head->next; stage = stage->next) {
            if (stage->head != head) continue;
            stage->group = head->group;
            claim_links(stage->root, stage);
        }
    }
}

/* Whether its rows come from a source that labels them, through row-wise operators alone. */
static bool has_labels_of_source(const dt_node *node) {
    while (node && node->methods->input_count == 1 && !node->methods->holds_rows) node = node->inputs[0];
    return node && node->source && node->source->labels_rows;
}

dt_status dt_plan_make(dt_plan *plan, const dt_dataset *dataset) {
    dt_error *error = plan->context->error;
    if (plan->earlier) plan->link_count = plan->earlier->link_count;
    plan->shared = dt_arena_alloc(&plan->arena, plan->catalog->count, sizeof *plan->shared);
    dt_node *root = plan->shared ? bind_dataset(plan, dataset) : NULL;
    root = dt_distribute(plan, prune_tree(plan, sort_for_sink(plan, root)));
    bool labels = plan->inner_root ? root && root->flow.partition_count > 1 : plan->settings.labels_output;
    /* The outer plan parts an inner one's rows by the planner's partitions, which are not those of a source's labels.
     */
    if (labels && (plan->inner_root || !has_labels_of_source(root))) root = dt_node_labelled(plan, root);
    bool gathers = !plan->inner_root && !plan->settings.is_for_cluster;
    if (!dt_stage_new(plan, gathers ? dt_node_gather(plan, root, true) : root)) {
        return error->code != DT_OK ? error->code : dt_fail_memory(plan->arena.memory, error);
    }
    dt_plan_form_groups(plan);
    plan->is_made = true;
    return DT_OK;
}

dt_operator *dt_stage_build(dt_plan *plan, dt_stage *stage, uint32_t task) {
    uint32_t partitions = stage->root->flow.partition_count;
    dt_assignment work = {plan, plan->context, stage->share, dt_piece_start(partitions, stage->task_count, task),
                          dt_piece_start(partitions, stage->task_count, task + 1)};
    dt_operator *rows = dt_node_build(stage->root, work);
    return rows ? dt_stopwatch_new(plan->context, &stage->producing, rows) : NULL;
}
