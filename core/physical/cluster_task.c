/* cluster_task.c: what each task of a plan reads, and the plan that runs one of them alone.
 *
 *     host -> exchange -+
 *                       +-> the task -> exchange, if it must place rows -> host
 *     host -> exchange -+
 *
 * The exchanges are ordinary staged ones with one producer, so they spill, and the task's operators are as ever. */
#include "physical/cluster.h"
#include "sched/mailbox.h"
#include "shuffle/transport.h"

typedef struct span {
    uint32_t first, end;
} span;

static span piece_of(uint32_t total, uint32_t count, span pieces) {
    return (span){dt_piece_start(total, count, pieces.first), dt_piece_start(total, count, pieces.end)};
}

static span partitions_of_task(const dt_stage *stage, uint32_t task) {
    return piece_of(stage->root->distribution.partition_count, stage->task_count, (span){task, task + 1});
}

/* ---- What a task reads ---- */

/* A union's partitions are its inputs' end to end. Any other node reads all of an input that has one partition, and
 * otherwise an even share for each of its own. */
static span partitions_of_input(const dt_node *node, uint32_t side, span own) {
    uint32_t count = node->distribution.partition_count;
    uint32_t first_count = node->inputs[0]->distribution.partition_count;
    if (node->methods->input_count == 2 && count == first_count + node->inputs[1]->distribution.partition_count) {
        if (side == 0) return (span){DT_MIN(own.first, first_count), DT_MIN(own.end, first_count)};
        return (span){DT_MAX(own.first, first_count) - first_count, DT_MAX(own.end, first_count) - first_count};
    }
    uint32_t input_count = node->inputs[side]->distribution.partition_count;
    return input_count == 1 ? (span){0, 1} : piece_of(input_count, count, own);
}

static void list_reads(const dt_node *node, span own, const char **separator, dt_string *json) {
    if (own.first == own.end) return;
    if (node->exchange) {
        dt_string_format(json, "%s{\"exchange\":%u,\"first\":%u,\"end\":%u}", *separator, (unsigned)node->exchange->id,
                         (unsigned)own.first, (unsigned)own.end);
        *separator = ",";
    }
    for (uint32_t side = 0; side < node->methods->input_count; side++) {
        list_reads(node->inputs[side], partitions_of_input(node, side, own), separator, json);
    }
}

static void list_stage(const dt_stage *stage, dt_string *json) {
    dt_string name = {.memory = json->memory};
    dt_stage_name(stage, &name);
    json->failed |= name.failed;
    dt_string_format(json, "{\"id\":%u,\"name\":", (unsigned)stage->id);
    dt_string_append_json(json, dt_string_slice(&name));
    dt_string_clear(&name);
    if (stage->output) dt_string_format(json, ",\"exchange\":%u", (unsigned)stage->output->id);
    dt_string_append_text(json, ",\"tasks\":[");
    for (uint32_t task = 0; task < stage->task_count; task++) {
        const char *separator = "";
        dt_string_append_text(json, task ? ",[" : "[");
        list_reads(stage->root, partitions_of_task(stage, task), &separator, json);
        dt_string_append_text(json, "]");
    }
    dt_string_append_text(json, "]}");
}

void dt_plan_list_tasks(const dt_plan *plan, dt_string *json) {
    for (const dt_stage *stage = plan->stages; stage; stage = stage->next) {
        dt_string_append_text(json, stage->previous ? "," : "[");
        list_stage(stage, json);
    }
    dt_string_append_text(json, "]");
}

/* ---- Filling an exchange from the host ---- */

typedef struct arrival_node {
    dt_node node;
    const dt_planned_exchange *exchange;
} arrival_node;

typedef struct arrival {
    dt_operator op;
    const dt_planned_exchange *exchange;
    dt_letter letter;
    uint64_t rows;
} arrival;

static dt_poll arrival_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    arrival *self = (arrival *)op;
    if (self->letter.state == DT_LETTER_IDLE) {
        self->letter.request =
            (dt_request){sizeof(dt_request), DT_REQUEST_EXCHANGE, .handle = self->exchange->id, .offset = self->rows};
    }
    dt_batch *batch;
    dt_poll poll = dt_mailbox_ask(op->context->mailbox, &self->letter, &batch);
    if (poll != DT_POLL_READY) return poll;
    bool belongs = dt_exchange_accepts(&self->exchange->spec, batch);
    if (belongs && batch->row_count) {
        dt_burn(fuel, 500 + (uint64_t)batch->row_count * batch->column_count);
        self->rows += batch->row_count;
        *out = batch;
        return DT_POLL_READY;
    }
    dt_batch_free(batch);
    if (belongs) return DT_POLL_YIELD;
    return dt_poll_fail(op->context, DT_MISUSE, "a task was given a batch that is not from exchange %u of its plan",
                        (unsigned)self->exchange->id);
}

static void arrival_clear(dt_operator *op) { dt_mailbox_withdraw(op->context->mailbox, &((arrival *)op)->letter); }

static dt_operator *build_arrival(const dt_node *node, dt_assignment work) {
    static const dt_operator_class methods = {.next = arrival_next, .clear = arrival_clear, .starts_stage = true};
    arrival *self = dt_operator_new(work.context, &methods, sizeof *self, NULL, NULL);
    if (self) self->exchange = ((const arrival_node *)node)->exchange;
    return (dt_operator *)self;
}

static bool add_producer(dt_plan *plan, dt_node *root, dt_planned_exchange *exchange) {
    exchange->from = dt_stage_new(plan, root);
    if (!exchange->from) return false;
    exchange->from->output = exchange;
    exchange->spec.transport = DT_TRANSPORT_FILE;
    exchange->spec.producer_count = 1;
    return true;
}

static bool is_filled(const dt_plan *plan, const dt_planned_exchange *exchange) {
    const dt_stage *stage = plan->stages;
    while (stage && stage->output != exchange) stage = stage->next;
    return stage != NULL;
}

static bool fill_exchanges_from_host(dt_plan *plan, const dt_node *node) {
    static const dt_node_class methods = {"receive", .build = build_arrival};
    for (uint32_t side = 0; side < node->methods->input_count; side++) {
        if (!fill_exchanges_from_host(plan, node->inputs[side])) return false;
    }
    dt_planned_exchange *exchange = node->exchange;
    if (!exchange || is_filled(plan, exchange)) return true;
    arrival_node *source = dt_node_new(plan, &methods, sizeof *source, NULL, NULL);
    if (!source) return false;
    source->exchange = exchange;
    source->node.schema = *exchange->spec.schema;
    source->node.distribution = (dt_distribution){.partition_count = 1, .task_count = 1};
    exchange->spec.placement = DT_PLACE_BY_LABEL;
    exchange->spec.key_count = 0;
    return add_producer(plan, &source->node, exchange);
}

/* ---- The task ---- */

typedef struct task_node {
    dt_node node;
    span partitions;
    bool has_one_label;
    uint32_t label;
} task_node;

typedef struct labeller {
    dt_operator op;
    uint32_t label;
} labeller;

static dt_poll labeller_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_poll poll = dt_pull(op->inputs[0], fuel, out);
    if (poll == DT_POLL_READY) (*out)->partition = ((labeller *)op)->label;
    return poll;
}

static dt_operator *build_kept_task(const dt_node *node, dt_assignment work) {
    static const dt_operator_class methods = {.next = labeller_next};
    const task_node *task = (const task_node *)node;
    work.first = task->partitions.first;
    work.end = task->partitions.end;
    dt_operator *rows = dt_node_build(node->inputs[0], work);
    if (!rows || !task->has_one_label) return rows;
    labeller *self = dt_operator_new(work.context, &methods, sizeof *self, rows, NULL);
    if (self) self->label = task->label;
    return (dt_operator *)self;
}

bool dt_plan_keep_task(dt_plan *plan, dt_stage *stage, uint32_t task) {
    static const dt_node_class methods = {"task", 1, .build = build_kept_task};
    task_node *kept = dt_node_new(plan, &methods, sizeof *kept, stage->root, NULL);
    if (!kept) return false;
    kept->partitions = partitions_of_task(stage, task);
    kept->node.is_silent = true;
    kept->node.distribution.partition_count = kept->node.distribution.task_count = 1;
    plan->stages = plan->last_stage = NULL;
    if (!fill_exchanges_from_host(plan, stage->root)) return false;

    dt_node *root = &kept->node;
    dt_planned_exchange *output = stage->output;
    if (output && dt_exchange_places_rows(&output->spec)) {
        output->spec.read_count = 1;
        root = add_producer(plan, root, output) ? dt_node_read_exchange(plan, output) : NULL;
        if (root) root->distribution.task_count = 1;
    } else if (output) {
        kept->has_one_label = output->spec.placement != DT_PLACE_BY_LABEL;
        kept->label = output->spec.placement == DT_PLACE_BY_PRODUCER ? task : 0;
    }
    if (output) plan->schema = *output->spec.schema;
    if (!dt_stage_new(plan, root)) return false;
    dt_plan_form_groups(plan);
    return true;
}
