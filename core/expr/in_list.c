/* in_list.c: `x in (...)`. The constants of the list go into a hash set of x's own type, so its length does not
 * matter; whatever else is in it is compared one by one. */
/* Optimise: rows */
#include "base/datetime.h"
#include "column/keys.h"
#include "expr/binder.h"
#include "expr/functions/numeric.h"

/* Open addressing, at most half full. A free slot is all zero, so the value that is too has a flag instead. */
typedef struct value_set {
    dt_type type;
    uint32_t slot_count;
    size_t size;
    bool has_zero, has_null;
    uint64_t *words;
    dt_text *texts;
} value_set;

/* The slot that has the key, or the free one where it belongs. */
static inline uint64_t *find_word(const value_set *set, uint64_t key) {
    uint32_t slot = dt_hash_reduce(dt_hash_finish(dt_hash_step(0, key)), set->slot_count);
    while ((set->words[slot] != key) & (set->words[slot] != 0)) slot = slot ? slot - 1 : set->slot_count - 1;
    return &set->words[slot];
}

static inline dt_text *find_text(const value_set *set, const dt_text *key) {
    uint32_t slot = dt_hash_reduce(dt_hash_finish(dt_hash_step_text(0, key)), set->slot_count);
    while (set->texts[slot].size && !dt_text_equals(&set->texts[slot], key))
        slot = slot ? slot - 1 : set->slot_count - 1;
    return &set->texts[slot];
}

static void look_up(dt_call *call) {
    const value_set set = *(const value_set *)call->expr->prepared;
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        if (set.texts) {
            const dt_text *key = dt_call_view(call, 0, i);
            out[i] = key->size ? find_text(&set, key)->size != 0 : set.has_zero;
        } else {
            uint64_t key =
                set.type == DT_FLOAT64 ? dt_float_key(dt_call_float(call, 0, i)) : (uint64_t)dt_call_int(call, 0, i);
            out[i] = key ? *find_word(&set, key) != 0 : set.has_zero;
        }
    }
    for (uint32_t i = 0; set.has_null && i < call->count; i++)
        if (!out[i]) dt_vector_set_null(call->result, i);
}

static const dt_function in_set = {"in", DT_BOOL, {DT_ANY}, DT_NEVER_FAILS, .kernel = look_up};

size_t dt_in_list_size(const dt_expr *call) { return ((const value_set *)call->prepared)->size; }

/* ---- Building the set ---- */

static value_set *new_set(dt_arena *arena, dt_type type, size_t size) {
    value_set *set = size < UINT32_MAX / 4 ? dt_arena_alloc(arena, 1, sizeof *set) : NULL;
    if (!set) return NULL;
    set->type = type;
    set->slot_count =
        (uint32_t)DT_MAX(2 * size, DT_MIN(32 * size, 512)) + 1; /* Sparse while small: few probes collide. */
    void *slots = dt_arena_alloc(arena, set->slot_count, dt_type_width(type));
    if (dt_type_is_text(type)) {
        set->texts = slots;
    } else {
        set->words = slots;
    }
    return slots ? set : NULL;
}

typedef enum fit { FITS, NEVER_EQUAL, NEEDS_COMPARISON } fit;

/* Turns a value into the one of `type` that equals it. */
static fit convert_exactly(dt_value *value, dt_type type) {
    if (value->type == DT_INTERVAL || type == DT_INTERVAL) return NEEDS_COMPARISON;
    if (dt_type_is_text(type)) return dt_type_is_text(value->type) ? FITS : NEEDS_COMPARISON;
    if (value->type == DT_TEXT && !dt_value_read(value, type)) return NEEDS_COMPARISON;
    if (value->type == type) return FITS;
    int64_t integer = value->integer;
    bool exact;
    if (value->type == DT_FLOAT64 && type == DT_INT64) {
        exact = dt_float_is_int(value->real, &value->integer);
    } else if (value->type == DT_INT64 && type == DT_FLOAT64) {
        value->real = (double)integer;
        exact = dt_compare_int_float(integer, value->real) == 0;
    } else if (value->type == DT_DATE && type == DT_TIMESTAMP) {
        exact = dt_make_timestamp(integer, 0, &value->integer);
    } else if (value->type == DT_TIMESTAMP && type == DT_DATE) {
        value->integer = dt_timestamp_days(integer);
        exact = dt_timestamp_time_of_day(integer) == 0;
    } else {
        return NEEDS_COMPARISON;
    }
    return exact ? FITS : NEVER_EQUAL;
}

/* False when the value cannot go into the set. */
static bool add_to_set(value_set *set, dt_value value) {
    fit outcome = value.is_null || set->type == DT_NULL ? NEVER_EQUAL : convert_exactly(&value, set->type);
    if (outcome == NEEDS_COMPARISON) return false;
    set->size++;
    set->has_null |= value.is_null;
    if (outcome == NEVER_EQUAL) return true;
    if (set->texts) {
        dt_text key = dt_text_view(value.text.data, value.text.size);
        set->has_zero |= !key.size;
        *find_text(set, &key) = key;
    } else {
        uint64_t key = set->type == DT_FLOAT64 ? dt_float_key(value.real) : value.word;
        set->has_zero |= !key;
        *find_word(set, key) = key;
    }
    return true;
}

/* ---- Binding ---- */

typedef struct membership {
    const dt_expr *subject;
    value_set *set;
    const dt_expr **tests; /* Any of which may hold. */
    uint32_t test_count;
} membership;

static bool add_test(dt_binder *binder, membership *list, const dt_expr *test) {
    if (!test) return false;
    list->tests = dt_arena_extend(binder->arena, list->tests, list->test_count, sizeof test);
    if (!list->tests) return dt_bind_no_memory(binder);
    list->tests[list->test_count++] = test;
    return true;
}

static DT_NO_INLINE bool add_item(dt_binder *binder, membership *list, const dt_expr *item) {
    if (item->kind == DT_EXPR_CONSTANT && add_to_set(list->set, item->value)) return true;
    return add_test(binder, list, dt_bind_comparison(binder, "=", list->subject, item));
}

static const dt_options *list_of(const dt_syntax *item) {
    return item->kind == DT_SYNTAX_LITERAL && item->value->kind == DT_OPTION_GROUP ? item->value->group : NULL;
}

/* Literals take no node of their own, so a long list costs only its slots. */
static DT_NO_INLINE bool add_literals(dt_binder *binder, membership *list, const dt_syntax *item) {
    const dt_options *values = list_of(item);
    binder->syntax = item;
    for (const dt_option *at = values ? dt_options_first(values, NULL) : item->value; at;
         at = values ? at->next : NULL) {
        dt_value value;
        if (!dt_value_of_option(at, &value)) return dt_bind_fail(binder, "a list for `in ?` cannot hold another list");
        if (add_to_set(list->set, value)) continue;
        if (!add_test(binder, list, dt_bind_comparison(binder, "=", list->subject, dt_bind_constant(binder, value))))
            return false;
    }
    return true;
}

static DT_NO_INLINE membership *begin(dt_binder *binder, const dt_syntax *call, const dt_expr *subject) {
    size_t size = 0;
    for (uint32_t i = 1; i < call->argument_count; i++)
        size += list_of(call->arguments[i]) ? dt_options_count(list_of(call->arguments[i]), NULL) : 1;
    membership *list = dt_arena_alloc(binder->arena, 1, sizeof *list);
    if (list) *list = (membership){.subject = subject, .set = new_set(binder->arena, subject->type, size)};
    if (list && list->set) return list;
    dt_bind_no_memory(binder);
    return NULL;
}

static DT_NO_INLINE const dt_expr *finish(dt_binder *binder, membership *list) {
    if (list->set->size &&
        !add_test(binder, list, dt_bind_kernel(binder, &in_set, DT_BOOL, &list->subject, 1, list->set)))
        return NULL;
    if (!list->test_count) return dt_bind_constant(binder, (dt_value){.type = DT_BOOL});
    return dt_bind_logic(binder, DT_EXPR_OR, list->tests, list->test_count);
}

static const dt_expr *bind_list(dt_binder *binder, const dt_syntax *call, const dt_expr *subject) {
    membership *list = begin(binder, call, subject);
    for (uint32_t i = 1; list && i < call->argument_count; i++) {
        if (call->arguments[i]->kind == DT_SYNTAX_LITERAL) {
            if (!add_literals(binder, list, call->arguments[i])) return NULL;
            continue;
        }
        const dt_expr *item = dt_bind(binder, call->arguments[i]);
        binder->syntax = call->arguments[i];
        if (!item || !add_item(binder, list, item)) return NULL;
    }
    binder->syntax = call;
    return list ? finish(binder, list) : NULL;
}

DT_NO_INLINE const dt_expr *dt_bind_in(dt_binder *binder, const dt_syntax *call) {
    const dt_expr *subject = dt_bind(binder, call->arguments[0]);
    const dt_expr *result = subject ? bind_list(binder, call, subject) : NULL;
    if (subject && binder->status == DT_BAD_EXPRESSION) dt_inference_explain(subject->inference, binder->error);
    return result;
}
