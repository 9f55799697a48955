/* bind.c: from syntax to a typed expression: literals, columns, and which rule a call goes to.
 * To pause, binding returns all the way. Each node's note says how far it had come, so the way back down is short.
 * dt_bind recurses, so what needs a large frame stays out of line. */
#include <stdarg.h>

#include "base/utf8.h"
#include "column/conversion.h"
#include "expr/functions/nested.h"

static const dt_expr *blame(dt_binder *binder) {
    binder->status = binder->syntax ? dt_syntax_blame(binder->syntax, binder->error) : DT_BAD_EXPRESSION;
    return NULL;
}

const dt_expr *dt_bind_fail(dt_binder *binder, const char *format, ...) {
    if (binder->status != DT_OK) return NULL;
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(binder->error, DT_BAD_EXPRESSION, format, arguments);
    va_end(arguments);
    return blame(binder);
}

const dt_expr *dt_bind_no_memory(dt_binder *binder) {
    if (binder->status == DT_OK) binder->status = dt_fail_memory(binder->arena->memory, binder->error);
    return NULL;
}

bool dt_bind_check(dt_binder *binder, dt_status status, const dt_error *problem) {
    if (status == DT_NO_MEMORY) dt_bind_no_memory(binder);
    if (status != DT_OK) dt_bind_fail(binder, "%s", problem->message);
    return status == DT_OK;
}

/* ---- Pausing ---- */

enum { LEAF_FUEL = 400, CALL_FUEL = 6000, PARSE_FUEL = 1500 };

bool dt_bind_spend(dt_binder *binder, uint64_t units) {
    dt_fuel *fuel = binder->binding->fuel;
    if (fuel && !dt_fuel_remains(fuel)) binder->status = DT_AGAIN;
    if (fuel) dt_burn(fuel, units);
    return binder->status == DT_OK;
}

void *dt_bind_progress(dt_binding *binding, const dt_syntax *syntax, size_t size) {
    dt_syntax_note *note = &syntax->notes[binding->level];
    if (!note->progress) note->progress = dt_arena_alloc(binding->syntax, 1, size);
    return note->progress;
}

const dt_syntax *dt_bind_argument(dt_binder *binder, dt_argument_cursor *cursor) {
    binder->syntax = cursor->call;
    if (cursor->index == cursor->count) return NULL;
    bool was_parsed = cursor->parsed != NULL;
    const dt_syntax *argument = dt_argument_here(cursor);
    if (!argument) dt_bind_no_memory(binder);
    if (cursor->parsed && !was_parsed && !dt_bind_spend(binder, PARSE_FUEL)) return NULL;
    return argument;
}

/* ---- Literals ---- */

bool dt_value_of_option(const dt_option *option, dt_slice written, dt_value *value, char room[DT_PACKED_MAX]) {
    switch (option->kind) {
    case DT_OPTION_NULL: *value = (dt_value){.type = DT_NULL, .is_null = true}; return true;
    case DT_OPTION_BOOL: *value = (dt_value){.type = DT_BOOL, .integer = option->integer != 0}; return true;
    case DT_OPTION_INT: *value = (dt_value){.type = DT_INT64, .integer = option->integer}; return true;
    case DT_OPTION_FLOAT:
        *value = (dt_value){.type = DT_TEXT, .text = written};
        if (!written.size || !dt_value_read(value, DT_INT64, room))
            *value = (dt_value){DT_FLOAT64, .real = option->real};
        return true;
    case DT_OPTION_TEXT:
        *value = (dt_value){.type = DT_TEXT, .text = option->text};
        if (!dt_utf8_is_valid(option->text.data, option->text.size)) value->type = DT_BYTES;
        return true;
    default: return dt_host_value_of_group(option->group, value, room);
    }
}

static DT_NO_INLINE const dt_expr *bind_option(dt_binder *binder, const dt_option *option, dt_slice written,
                                               uint32_t depth) {
    dt_value value;
    char room[DT_PACKED_MAX];
    if (dt_value_of_option(option, written, &value, room)) return dt_bind_constant(binder, value);
    if (dt_options_first(option->group, "type")) return dt_bind_fail(binder, "the value for this ? is out of range");
    if (depth == DT_MAX_TYPE_DEPTH) return dt_bind_fail(binder, "a list may be nested %d deep", DT_MAX_TYPE_DEPTH);
    const dt_expr **elements = NULL;
    uint32_t count = 0;
    for (option = dt_options_first(option->group, NULL); option; option = option->next) {
        elements = dt_arena_extend(binder->binding->syntax, elements, count, sizeof *elements);
        if (!elements) return dt_bind_no_memory(binder);
        if (!(elements[count++] = bind_option(binder, option, (dt_slice){0}, depth + 1))) return NULL;
    }
    return dt_bind_list_value(binder, elements, count);
}

/* ---- Columns ---- */

/* Words, without blaming, a name that is on neither side. */
static const dt_field *field_of_join(dt_binder *binder, const dt_syntax *syntax) {
    const dt_scope *left = binder->binding->scope, *right = binder->binding->right;
    dt_slice name = syntax->name;
    if (syntax->side) return dt_scope_resolve(syntax->side == DT_SYNTAX_LEFT ? left : right, name, binder->error);
    const dt_field *on_left = dt_scope_resolve(left, name, NULL), *on_right = dt_scope_resolve(right, name, NULL);
    if (!on_left != !on_right) return on_left ? on_left : on_right;
    if (on_left) {
        dt_fail(binder->error, DT_BAD_EXPRESSION, "both sides have a column %s; write left. or right. before it",
                dt_quote(name).text);
        return NULL;
    }
    dt_suggestion suggestion = {.wrong = name};
    for (uint32_t i = 0; i < left->columns.count; i++) dt_suggestion_offer(&suggestion, left->columns.fields[i].name);
    for (uint32_t i = 0; i < right->columns.count; i++) dt_suggestion_offer(&suggestion, right->columns.fields[i].name);
    dt_fail(binder->error, DT_BAD_EXPRESSION, "neither side has a column %s", dt_quote(name).text);
    dt_suggestion_append(&suggestion, binder->error);
    return NULL;
}

static const char *hint_for_unknown_column(const dt_syntax *syntax) {
    dt_slice span = syntax->span, source = syntax->source;
    if (span.data[0] == '"')
        return span.size < source.size ? "double quotes name a column; a text goes in single quotes" : NULL;
    if (dt_slice_is(span, "nil") || dt_slice_is(span, "None")) return "a missing value is null, as in x is null";
    if (dt_slice_is(source, "desc") || dt_slice_is(source, "asc")) return "write it with its key, as in \"total desc\"";
    return NULL;
}

static bool is_a_column(const dt_binding *binding, const dt_syntax *syntax) {
    bool is_on_right = binding->right && dt_scope_resolve(binding->right, syntax->name, NULL);
    if (syntax->side == DT_SYNTAX_RIGHT) return is_on_right;
    return dt_scope_resolve(binding->scope, syntax->name, NULL) || (is_on_right && !syntax->side);
}

/* SQL writes these two without parentheses. A column of such a name comes first. */
static DT_NO_INLINE const dt_expr *bind_if_time(dt_binder *binder, const dt_syntax *syntax) {
    bool is_date = dt_slice_is_in_any_case(syntax->span, "current_date");
    if (!is_date && !dt_slice_is_in_any_case(syntax->span, "current_timestamp")) return NULL;
    binder->syntax = syntax;
    return is_a_column(binder->binding, syntax) ? NULL : dt_bind_job_time(binder, is_date ? DT_DATE : DT_TIMESTAMP);
}

/* Whether a dotted name that is no column's starts with one that is, or with what the planner takes over. */
static DT_NO_INLINE bool names_a_field(dt_binder *binder, const dt_syntax *syntax) {
    dt_binding *binding = binder->binding;
    if (!syntax->argument_count || is_a_column(binding, syntax)) return false;
    while (syntax->argument_count) {
        syntax = syntax->arguments[0];
        const dt_expr *taken = NULL;
        if (is_a_column(binding, syntax)) return true;
        dt_status status = binding->intercept ? binding->intercept(binding, syntax, &taken, NULL) : DT_OK;
        if (status != DT_OK && status != DT_BAD_EXPRESSION) binder->status = status;
        if (taken || binder->status != DT_OK) return true;
    }
    return false;
}

/* From the longest name that is a column's. */
static DT_NO_INLINE const dt_expr *bind_field(dt_binder *binder, const dt_syntax *syntax) {
    const dt_expr *operands[2] = {dt_bind(binder, syntax->arguments[0])};
    operands[1] = dt_bind(binder, syntax->arguments[1]);
    binder->syntax = syntax;
    if (!dt_bind_spend(binder, CALL_FUEL)) return NULL;
    const dt_expr *subject = operands[0], *field = dt_form_find(dt_slice_of("[]"))->bind(binder, operands, 2);
    if (binder->status == DT_BAD_EXPRESSION) dt_inference_explain(subject->inference, binder->error);
    return field;
}

static DT_NO_INLINE const dt_expr *bind_column(dt_binder *binder, const dt_syntax *syntax) {
    dt_binding *binding = binder->binding;
    if (syntax->side && !binding->right)
        return dt_bind_fail(binder, "left. and right. belong in the `where` of a join");
    if (binding->scope->columns.count == 0 &&
        !binding->right) { /* An input with no rows could not show which columns it has. */
        const dt_expr *null = dt_expr_null(binder->arena, DT_NULL);
        return null ? null : dt_bind_no_memory(binder);
    }
    const dt_field *field =
        binding->right ? field_of_join(binder, syntax) : dt_scope_resolve(binding->scope, syntax->name, binder->error);
    if (!field) {
        const char *hint = hint_for_unknown_column(syntax);
        if (hint) dt_error_append(binder->error, " (%s)", hint);
        return blame(binder);
    }
    const dt_expr **recent = &binding->recent_columns[field->id % DT_COUNT_OF(binding->recent_columns)];
    if (!*recent || (*recent)->column_id != field->id || (*recent)->label.data != field->name.data)
        *recent = dt_expr_column(binder->arena, field);
    return *recent ? *recent : dt_bind_no_memory(binder);
}

static DT_NO_INLINE const dt_expr *bind_leaf(dt_binder *binder, const dt_syntax *syntax) {
    if (names_a_field(binder, syntax)) return bind_field(binder, syntax);
    if (!dt_bind_spend(binder, LEAF_FUEL)) return NULL;
    if (syntax->kind == DT_SYNTAX_STAR) return dt_bind_fail(binder, "* stands alone or in count(*)");
    return syntax->kind == DT_SYNTAX_COLUMN ? bind_column(binder, syntax)
                                            : bind_option(binder, syntax->value, syntax->name, 0);
}

/* ---- Calls ---- */

/* Whether the name is in a list, which may be NULL. Offers all that are. */
static bool offer_names(dt_name_list *list, dt_suggestion *suggestion) {
    const char *known;
    for (uint32_t i = 0; list && (known = list(i)); i++) {
        if (dt_slice_is(suggestion->wrong, known)) return true;
        dt_suggestion_offer(suggestion, dt_slice_of(known));
    }
    return false;
}

/* Before the arguments are bound, so that count(*) in a filter is not blamed for its star. */
static DT_NO_INLINE bool check_call(dt_binder *binder, const dt_syntax *call) {
    dt_slice name = call->name;
    if (dt_form_find(name) || dt_function_exists(name)) {
        if (!call->distinct && !call->filter && !call->window && !call->order && !call->ignores_nulls) return true;
        return dt_bind_fail(binder, "%.*s is not an aggregate, so it takes no %s", DT_SLICE_ARGS(name),
                            call->order || call->ignores_nulls ? "order by or ignore nulls"
                                                               : "distinct, filter or over");
    }
    dt_suggestion suggestion = {.wrong = name};
    bool is_aggregate = offer_names(binder->binding->aggregate_name, &suggestion);
    bool is_window = offer_names(binder->binding->window_name, &suggestion);
    if ((is_aggregate || is_window) && call->window)
        return dt_bind_fail(binder, "a window cannot stand here: compute it first, in `with`");
    if (is_aggregate)
        return dt_bind_fail(binder,
                            "%.*s is an aggregate: use it in agg, outside any other aggregate, or add over (...)",
                            DT_SLICE_ARGS(name));
    if (is_window)
        return dt_bind_fail(binder, "%.*s is a window function: add over (order by ...)", DT_SLICE_ARGS(name));
    if (dt_scope_find(binder->binding->scope, call->span))
        return dt_bind_fail(binder, "within an expression, write the column as %s", dt_quote(call->span).text);

    dt_function_offer_names(&suggestion);
    dt_form_offer_names(&suggestion);
    dt_fail(binder->error, DT_BAD_EXPRESSION, "there is no function %s", dt_quote(name).text);
    dt_suggestion_append(&suggestion, binder->error);
    return blame(binder);
}

static DT_NO_INLINE const dt_expr *apply(dt_binder *binder, const dt_syntax *call, const dt_expr **operands,
                                         uint32_t count) {
    const dt_form_rule *form = dt_form_find(call->name);
    if (!form) return dt_bind_function(binder, call->name, operands, count);
    if (count >= form->min_operands && count <= form->max_operands) return form->bind(binder, operands, count);
    bool has_too_few = count < form->min_operands;
    uint32_t wanted = has_too_few ? form->min_operands : form->max_operands;
    const char *bound = form->min_operands == form->max_operands ? "" : has_too_few ? "at least " : "at most ";
    return dt_bind_fail(binder, "%.*s takes %s%u argument%s, not %u", DT_SLICE_ARGS(call->name), bound, wanted,
                        wanted == 1 ? "" : "s", count);
}

/* The functions that go by the order of their operands, or by what a text spells. */
static dt_status check_inference(const dt_syntax *call, dt_inference *inference, dt_error *error) {
    if (dt_names_include("<,<=,>,>=,between,least,greatest", call->name))
        return dt_inference_allows_order(inference, error);
    bool converts = dt_names_include("cast,try_cast", call->name) && !dt_type_is_text(call->type);
    return converts ? dt_inference_allows_cast(inference, error) : DT_OK;
}

/* Operands whose types a reader inferred have a say in the call, and in its failure. */
static DT_NO_INLINE const dt_expr *apply_to_inferred(dt_binder *binder, const dt_syntax *call, const dt_expr **operands,
                                                     uint32_t count) {
    dt_inference **inferences = dt_arena_alloc(binder->binding->syntax, count, sizeof *inferences);
    if (!inferences) return dt_bind_no_memory(binder);
    for (uint32_t i = 0; i < count; i++) {
        inferences[i] = operands[i]->inference;
        if (check_inference(call, inferences[i], binder->error) != DT_OK) return blame(binder);
    }
    const dt_expr *result = apply(binder, call, operands, count);
    for (uint32_t i = 0; i < count && binder->status == DT_BAD_EXPRESSION; i++)
        dt_inference_explain(inferences[i], binder->error);
    return result;
}

typedef struct call_binding {
    dt_argument_cursor arguments;
    const dt_expr **operands;
    bool has_inferred;
} call_binding;

static DT_NO_INLINE call_binding *start_call(dt_binder *binder, const dt_syntax *call) {
    call_binding *c = dt_bind_progress(binder->binding, call, sizeof *c);
    if (c && c->operands) return c;
    if (c && !check_call(binder, call)) return NULL;
    if (c) c->arguments = dt_arguments_of(call);
    if (c) c->operands = dt_arena_alloc_raw(binder->binding->syntax, c->arguments.count, sizeof *c->operands);
    if (c && c->operands) return c;
    dt_bind_no_memory(binder);
    return NULL;
}

static const dt_expr *bind_call(dt_binder *binder, const dt_syntax *call) {
    if (dt_slice_is(call->name, "in") && call->argument_count) return dt_bind_in(binder, call);
    if (dt_slice_is(call->name, "case")) return dt_bind_case(binder, call);
    call_binding *c = start_call(binder, call);
    for (const dt_syntax *next; c && (next = dt_bind_argument(binder, &c->arguments));
         dt_argument_next(&c->arguments)) {
        const dt_expr *operand = c->operands[c->arguments.index] = dt_bind(binder, next);
        if (!operand) return NULL;
        c->has_inferred |= operand->inference != NULL;
    }
    if (!c || !dt_bind_spend(binder, CALL_FUEL)) return NULL;
    return (c->has_inferred ? apply_to_inferred : apply)(binder, call, c->operands, c->arguments.count);
}

const dt_expr *dt_bind(dt_binder *binder, const dt_syntax *syntax) {
    dt_binding *binding = binder->binding;
    dt_syntax_note *note = &syntax->notes[binding->level];
    if (note->bound) return note->bound;
    if (note->has_failed && !binder->error) binder->status = DT_BAD_EXPRESSION;
    if (binder->status == DT_OK && syntax->kind == DT_SYNTAX_COLUMN) note->bound = bind_if_time(binder, syntax);
    if (binder->status == DT_OK && !note->bound && binding->intercept)
        binder->status = binding->intercept(binding, syntax, &note->bound, binder->error);
    binder->syntax = syntax;
    if (binder->status == DT_OK && !note->bound)
        note->bound = syntax->kind == DT_SYNTAX_CALL ? bind_call(binder, syntax) : bind_leaf(binder, syntax);
    note->has_failed = binder->status == DT_BAD_EXPRESSION;
    return binder->status == DT_OK ? note->bound : NULL;
}

dt_status dt_expr_bind(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    dt_binder binder = {.arena = binding->arena, .binding = binding, .error = error};
    *out = dt_bind(&binder, syntax);
    return binder.status;
}

dt_status dt_expr_bind_condition(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    dt_binder binder = {.arena = binding->arena, .binding = binding, .error = error};
    const dt_expr *expr = dt_bind(&binder, syntax);
    binder.syntax = syntax;
    *out = dt_bind_condition(&binder, expr);
    if (expr && !*out) dt_inference_explain(expr->inference, error);
    return binder.status;
}

const dt_expr *dt_expr_from_text(dt_arena *arena, const char *text, const dt_field *fields, uint32_t count) {
    dt_arena syntax = {.memory = arena->memory};
    dt_scope scope = {.memory = arena->memory};
    dt_option argument = {.kind = DT_OPTION_TEXT, .text = dt_arena_copy(arena, dt_slice_of(text))};
    bool has_memory = argument.text.data != NULL;
    for (uint32_t i = 0; has_memory && i < count; i++) has_memory = dt_scope_add(&scope, fields[i]);
    dt_item item;
    const dt_expr *expr = NULL;
    dt_parsing parsing = {&syntax, .texts = arena};
    if (has_memory && dt_item_parse(&parsing, &argument, DT_ITEM_PLAIN, NULL, NULL, &item, NULL) == DT_OK)
        dt_expr_bind(&(dt_binding){arena, &syntax, .scope = &scope}, item.syntax, &expr, NULL);
    dt_arena_clear(&syntax);
    dt_scope_clear(&scope);
    return expr;
}
