/* node.c: what all kinds of physical node share. */
#include "physical/node.h"

void *dt_node_new(dt_plan *plan, const dt_node_class *methods, size_t size, dt_node *input, dt_node *second_input) {
    if ((methods->input_count > 0 && !input) || (methods->input_count > 1 && !second_input)) return NULL;
    dt_node *node = dt_arena_alloc(&plan->arena, 1, size);
    if (!node) return NULL;
    *node = (dt_node){.methods = methods, .inputs = {input, second_input}};
    if (input) {
        node->schema = input->schema;
        node->distribution = input->distribution;
        node->value_bytes = DT_MAX(input->value_bytes, second_input ? second_input->value_bytes : 0);
    }
    return node;
}

uint64_t dt_node_bytes(const dt_node *node) {
    double value_bytes = DT_MAX(node->value_bytes, (double)DT_GUESSED_VALUE_BYTES);
    double bytes = node->distribution.rows * value_bytes * DT_MAX(node->schema.count, 1);
    return bytes < (double)DT_UNKNOWN_SIZE ? (uint64_t)bytes : DT_UNKNOWN_SIZE;
}

bool dt_node_has(const dt_node *node, dt_node_test *test, const void *state) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        if (dt_node_has(node->inputs[i], test, state)) return true;
    }
    return test(node, state);
}

uint32_t dt_node_count_shares(const dt_node *node) {
    uint32_t count = node->methods->holds_rows + node->inner_shares;
    for (uint32_t i = 0; i < node->methods->input_count; i++) count += dt_node_count_shares(node->inputs[i]);
    return count;
}

dt_schema dt_schema_with_room(dt_plan *plan, size_t count) {
    return (dt_schema){dt_arena_alloc_raw(&plan->arena, count, sizeof(dt_field)), 0};
}

dt_schema dt_schemas_concat(dt_plan *plan, dt_schema first, dt_schema second) {
    dt_schema both = dt_schema_with_room(plan, (size_t)first.count + second.count);
    if (!both.fields) return both;
    if (first.count) memcpy(both.fields, first.fields, first.count * sizeof *both.fields);
    if (second.count) memcpy(both.fields + first.count, second.fields, second.count * sizeof *both.fields);
    return (dt_schema){both.fields, first.count + second.count};
}

dt_keys dt_keys_by_position(dt_plan *plan, dt_keys keys, const dt_schema *schema) {
    dt_sort_key *items = dt_arena_alloc(&plan->arena, keys.count, sizeof *items);
    for (uint32_t i = 0; items && i < keys.count; i++) {
        items[i] = keys.items[i];
        bool is_in_place = i < schema->count && schema->fields[i].id == keys.items[i].column;
        items[i].column = is_in_place ? i : dt_schema_find_id(schema, keys.items[i].column);
    }
    return (dt_keys){items, keys.count};
}

void dt_keys_explain(dt_keys keys, const dt_schema *schema, dt_string *text) {
    for (uint32_t i = 0; i < keys.count && dt_explain_item(text, " by ", i, keys.count); i++)
        dt_explain_key(text, schema->fields[keys.items[i].column].name, keys.items[i]);
}
