/* explain.c: a plan as text for people. Stages come in the order of the rows, and so do the lines of each. */
#include "physical/node.h"

const char *dt_transport_name(const dt_exchange_spec *spec) {
    return spec->transport == DT_TRANSPORT_FILE ? "file" : dt_exchange_is_stream(spec) ? "stream" : "channel";
}

static void name_nodes(const dt_node *node, size_t start, dt_string *text) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) name_nodes(node->inputs[i], start, text);
    if (node->is_silent || node->exchange) return;
    dt_string_format(text, "%s%s", text->size > start ? ", " : "", node->methods->name);
}

void dt_stage_name(const dt_stage *stage, dt_string *text) {
    size_t start = text->size;
    name_nodes(stage->root, start, text);
    if (text->size == start) dt_string_append_text(text, stage->output ? "shuffle" : "output");
}

/* A second input is set further in. */
static void explain_nodes(const dt_node *node, int depth, dt_string *text) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) explain_nodes(node->inputs[i], depth + (int)i, text);
    if (node->is_silent) return;
    dt_string_format(text, "%*s%s", 2 * DT_MIN(depth, DT_DEEPEST_INDENT), "", node->methods->name);
    if (node->methods->explain) node->methods->explain(node, text);
    dt_string_append_text(text, "\n");
}

static const char *plural(uint32_t count) { return count == 1 ? "" : "s"; }

static void explain_output(const dt_planned_exchange *exchange, dt_string *text) {
    static const char *const placements[] = {"",
                                             " by hash of",
                                             " by Spark's hash of",
                                             " round-robin",
                                             " by range of",
                                             ", one for each task",
                                             ", as the rows are partitioned"};
    const dt_exchange_spec *spec = &exchange->spec;
    dt_string_format(text, "  to exchange %u: %s, %u partition%s%s", (unsigned)exchange->id, dt_transport_name(spec),
                     (unsigned)spec->partition_count, plural(spec->partition_count), placements[spec->placement]);
    for (uint32_t i = 0; i < spec->key_count && dt_explain_item(text, " ", i, spec->key_count); i++)
        dt_explain_label(text, spec->schema->fields[spec->keys[i].column].name);
    dt_string_append_text(text, "\n");
}

static void explain_stages(const dt_plan *plan, dt_string *text) {
    if (plan->earlier) explain_stages(plan->earlier, text);
    for (const dt_stage *stage = plan->stages; stage; stage = stage->next) {
        dt_string_format(text, "stage %u (group %u, %u task%s)\n", (unsigned)stage->id, (unsigned)stage->group,
                         (unsigned)stage->task_count, plural(stage->task_count));
        explain_nodes(stage->root, 1, text);
        if (stage->output) explain_output(stage->output, text);
    }
}

void dt_schema_explain(const dt_schema *schema, dt_string *text) {
    for (uint32_t i = 0; i < schema->count && dt_explain_item(text, " ", i, schema->count); i++) {
        dt_explain_label(text, schema->fields[i].name);
        dt_string_append_text(text, " ");
        dt_type_write(text, schema->fields[i].type);
    }
}

void dt_plan_explain_stages(const dt_plan *plan, dt_string *text) {
    explain_stages(plan, text);
    dt_string_append_text(text, "columns:");
    dt_schema_explain(&plan->schema, text);
    dt_string_append_text(text, "\n");
}

static void explain_logical_plans(const dt_plan *plan, dt_string *text) {
    if (plan->earlier) explain_logical_plans(plan->earlier, text);
    dt_string_append_text(text, plan->inner_root ? "inner plan\n" : "plan\n");
    dt_string_append(text, dt_string_slice(&plan->logical_text));
}

void dt_plan_explain(const dt_plan *plan, dt_string *text) {
    explain_logical_plans(plan, text);
    dt_plan_explain_stages(plan, text);
}
