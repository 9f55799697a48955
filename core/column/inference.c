/* inference.c: what each use of a column means for each kind of inference. */
#include "column/inference.h"

static bool is_of_kind(const dt_inference *inference, dt_inference_kind kind) {
    return inference && inference->kind == kind;
}

dt_status dt_inference_allows_cast(const dt_inference *inference, dt_error *error) {
    if (!is_of_kind(inference, DT_INFERRED_AMBIGUOUS)) return DT_OK;
    return dt_fail(error, DT_BAD_EXPRESSION, "%s", inference->reason);
}

dt_status dt_inference_allows_order(dt_inference *inference, dt_error *error) {
    if (inference) inference->is_ordered = true;
    if (!is_of_kind(inference, DT_INFERRED_QUOTED_VALUES)) return dt_inference_allows_cast(inference, error);
    inference->is_disputed = true;
    return dt_fail(error, DT_BAD_EXPRESSION, "%s", inference->reason);
}

void dt_inference_explain(dt_inference *inference, dt_error *error) {
    if (!inference || !inference->reason || !error) return;
    if (!strstr(error->message, inference->reason)) dt_error_append(error, "\n%s", inference->reason);
    inference->is_disputed |= inference->kind >= DT_INFERRED_QUOTED_CODES;
}

void dt_inference_ask_for_spelling(dt_inference *inference) {
    /* As text, a column that the job has ordered already would come in another order. */
    if (is_of_kind(inference, DT_INFERRED_TYPED) && !inference->is_ordered) inference->is_disputed = true;
}

const char *dt_inference_warning(const dt_inference *inference) {
    bool is_misordered = is_of_kind(inference, DT_INFERRED_STRAYS) && inference->is_ordered;
    return is_misordered || (inference && inference->is_surprising) ? inference->reason : NULL;
}

dt_inference *dt_inference_of_either(dt_inference *a, dt_inference *b) {
    /* The values of one may not fit the way that the other was stored. */
    if (!a || !b || !dt_slice_equals(a->stored_as, b->stored_as)) {
        if (a && a->stored_as.size) a = NULL;
        if (b && b->stored_as.size) b = NULL;
    }
    return !a || (b && b->kind > a->kind) ? b : a;
}
