/* in_list.c: `x in (...)`. The constants of the list go into a set of x's own type, and take no node of their own.
 * Whatever else is in the list is compared one by one. */
#include "expr/value_set.h"

enum { OPTION_FUEL = 20, VALUE_FUEL = 150 };

typedef struct membership {
    dt_argument_cursor items;
    const dt_expr *subject;
    const dt_option *value; /* The next to count or to add, of a list that was given for a ?. */
    size_t value_count;
    enum { COUNTING, CLEARING, ADDING } phase;
    dt_value_set *set;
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

static bool is_list(const dt_syntax *item) {
    return item->kind == DT_SYNTAX_LITERAL && item->value->kind == DT_OPTION_GROUP &&
           !dt_options_first(item->value->group, "type");
}

/* The set has room for a list that is given for the first item, as in `in ?`. Later lists are compared one by one. */
static DT_NO_INLINE bool make_set(dt_binder *binder, membership *list) {
    for (; list->phase == COUNTING && list->value; list->value = list->value->next, list->value_count++) {
        if (!dt_bind_spend(binder, OPTION_FUEL)) return false;
    }
    if (list->phase == COUNTING) {
        list->set = dt_value_set_new(binder->arena, list->subject->type, list->value_count + list->items.count);
        if (!list->set) return dt_bind_no_memory(binder);
        list->phase = CLEARING;
    }
    while (list->phase == CLEARING) {
        if (!dt_bind_spend(binder, DT_MIN(list->value_count + list->items.count, (size_t)DT_QUANTUM_FUEL)))
            return false;
        if (dt_value_set_clear_some(list->set)) list->phase = ADDING;
    }
    return true;
}

static DT_NO_INLINE bool add_literal(dt_binder *binder, membership *list, const dt_option *literal, dt_slice written,
                                     bool has_room) {
    dt_value value;
    char room[DT_PACKED_MAX];
    if (!dt_bind_spend(binder, VALUE_FUEL)) return false;
    if (!dt_value_of_option(literal, written, &value, room))
        return dt_bind_fail(binder, "a list for `in ?` cannot hold another list");
    return (has_room && dt_value_set_add(list->set, value)) ||
           add_test(binder, list, dt_bind_comparison(binder, "=", list->subject, dt_bind_constant(binder, value)));
}

static bool add_item(dt_binder *binder, membership *list, const dt_syntax *item) {
    binder->syntax = item;
    if (is_list(item)) {
        if (!list->value) list->value = dt_options_first(item->value->group, NULL);
        for (; list->value; list->value = list->value->next) {
            if (!add_literal(binder, list, list->value, (dt_slice){0}, list->items.index == 1)) return false;
        }
        return true;
    }
    if (item->kind == DT_SYNTAX_LITERAL) return add_literal(binder, list, item->value, item->name, true);
    const dt_expr *expr = dt_bind(binder, item);
    binder->syntax = item;
    if (expr && expr->kind == DT_EXPR_CONSTANT && dt_value_set_add(list->set, expr->value)) return true;
    return add_test(binder, list, dt_bind_comparison(binder, "=", list->subject, expr));
}

static DT_NO_INLINE const dt_expr *bind_items(dt_binder *binder, membership *list) {
    if (!make_set(binder, list)) return NULL;
    for (const dt_syntax *item; (item = dt_bind_argument(binder, &list->items)); dt_argument_next(&list->items)) {
        if (!add_item(binder, list, item)) return NULL;
    }
    if (binder->status != DT_OK) return NULL;
    if (dt_value_set_size(list->set) && !add_test(binder, list, dt_bind_membership(binder, list->subject, list->set)))
        return NULL;
    if (!list->test_count) return dt_bind_constant(binder, (dt_value){.type = DT_BOOL});
    return dt_bind_logic(binder, DT_EXPR_OR, list->tests, list->test_count);
}

static DT_NO_INLINE void start_items(membership *list, const dt_syntax *call) {
    list->items = dt_arguments_of(call);
    dt_argument_next(&list->items);
    if (call->argument_count > 1 && is_list(call->arguments[1]))
        list->value = dt_options_first(call->arguments[1]->value->group, NULL);
}

DT_NO_INLINE const dt_expr *dt_bind_in(dt_binder *binder, const dt_syntax *call) {
    membership *list = dt_bind_progress(binder->binding, call, sizeof *list);
    if (!list) return dt_bind_no_memory(binder);
    if (!list->subject) {
        if (!(list->subject = dt_bind(binder, call->arguments[0]))) return NULL;
        start_items(list, call);
    }
    const dt_expr *result = bind_items(binder, list);
    if (binder->status == DT_BAD_EXPRESSION) dt_inference_explain(list->subject->inference, binder->error);
    return result;
}
