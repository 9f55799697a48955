/* aggregate_plan.h: builds aggregate operators from a short spelling of their calls. */
#ifndef DT_TESTS_OPS_AGGREGATE_PLAN_H
#define DT_TESTS_OPS_AGGREGATE_PLAN_H

#include <stdlib.h>

#include "column/keys.h"
#include "ops/aggregate/aggregate.h"
#include "support/fixture_storage.h"

/* Reads one call like "arg_min 1 2 distinct filter 3", whose numbers are columns of `input`. */
static inline dt_aggregate_call read_call(const dt_schema *input, const char **text) {
    dt_aggregate_call call = {.label = {*text, strcspn(*text, ",")}, .filter = DT_NO_COLUMN};
    bool is_filter = false;
    while (**text && **text != ',') {
        dt_slice word = {*text, strcspn(*text, " ,")};
        uint32_t column = (uint32_t)strtoul(word.data, NULL, 10);
        *text += word.size + (word.data[word.size] == ' ');
        if (!call.function) {
            call.function = dt_aggregate_find(word);
            ck_assert_ptr_nonnull(call.function);
        } else if (dt_slice_is(word, "distinct")) {
            call.distinct = true;
        } else if (dt_slice_is(word, "filter")) {
            is_filter = true;
        } else if (is_filter) {
            call.filter = column;
        } else {
            call.argument_types[call.argument_count] = input->fields[column].type;
            call.arguments[call.argument_count++] = column;
        }
    }
    *text += strspn(*text, ", ");
    return call;
}

/* A WHOLE spec from calls with commas between them. Their arguments must need no conversion. */
static inline dt_aggregate_spec read_spec(fixture *f, const dt_schema *input, uint32_t key_count, const char *text,
                                          size_t share) {
    dt_aggregate_call *calls = NULL;
    uint32_t count = 0;
    for (; *text; count++) {
        calls = dt_arena_extend(&f->arena, calls, count, sizeof *calls);
        dt_aggregate_call *call = &calls[count];
        *call = read_call(input, &text);
        ck_assert_msg(dt_aggregate_bind(f->context.memory, call, &f->error) == DT_OK, "%s", f->error.message);
        for (uint32_t i = 0; i < call->argument_count; i++) {
            ck_assert_int_eq(call->argument_types[i], input->fields[call->arguments[i]].type);
        }
    }
    return (dt_aggregate_spec){DT_AGGREGATE_WHOLE, input, key_count, calls, count, share};
}

static inline dt_operator *combine_then_finish(fixture *f, dt_aggregate_spec spec, dt_operator *input) {
    dt_schema *states = dt_arena_alloc(&f->arena, 1, sizeof *states);
    for (uint32_t key = 0; key < spec.key_count; key++) {
        ck_assert(dt_schema_add(states, &f->arena, spec.input->fields[key]));
    }
    ck_assert(dt_aggregate_add_state_fields(spec.calls, spec.call_count, &f->arena, states));
    spec.phase = DT_AGGREGATE_COMBINE;
    dt_operator *combined = dt_aggregate_new(&f->context, &spec, input);
    spec.phase = DT_AGGREGATE_FINISH;
    spec.input = states;
    return dt_aggregate_new(&f->context, &spec, combined);
}

#endif
