/* overload.c: finds the table entry for a call, and converts the operands to its parameters. */
#include "expr/binder.h"
#include "types/decimal.h"

const dt_function *const dt_function_tables[] = {
    dt_number_functions,      dt_decimal_functions,      dt_compare_functions,
    dt_text_functions,        dt_split_functions,        dt_like_functions,
    dt_letter_case_functions, dt_time_functions,         dt_interval_functions,
    dt_json_functions,        dt_json_value_functions,   dt_json_number_functions,
    dt_key_functions,         dt_hash_functions,         dt_zone_functions,
    dt_bit_functions,         dt_trigonometry_functions, dt_calendar_functions,
    dt_encoding_functions,    dt_compose_functions,      NULL,
};

/* Walks the entries of all tables. Start with {0}. */
typedef struct cursor {
    size_t table, entry;
} cursor;

static const dt_function *next_entry(cursor *at) {
    for (; dt_function_tables[at->table]; at->table++, at->entry = 0)
        if (dt_function_tables[at->table][at->entry].names) return &dt_function_tables[at->table][at->entry++];
    return NULL;
}

static const dt_function *next_named(cursor *at, dt_slice name) {
    const dt_function *function = next_entry(at);
    while (function && !dt_names_include(function->names, name)) function = next_entry(at);
    return function;
}

bool dt_function_exists(dt_slice name) { return next_named(&(cursor){0}, name) != NULL; }

void dt_function_offer_names(dt_suggestion *suggestion) {
    cursor at = {0};
    for (const dt_function *function; (function = next_entry(&at));) dt_names_offer(function->names, suggestion);
}

/* ---- Conversion ---- */

enum { COST_WIDEN = 1, COST_JSON_FLOAT = 2, COST_JSON_OTHER = 3, COST_READ = 4, COST_IMPOSSIBLE = 100 };

static bool widens(dt_type from, dt_type to) {
    dt_type common;
    if (from == to || from == DT_NULL) return true;
    if (from == DT_TEXT && to == DT_JSON) return true;
    return dt_type_common(from, to, &common) && common == to;
}

/* The type that an operand of type `from` is given to the kernel as. */
static dt_type target_of(dt_type parameter, dt_type from) {
    switch (parameter) {
    case DT_ANY: return from == DT_NULL ? DT_BOOL : from;
    case DT_ANY_TIME: return dt_type_is_datetime(from) ? from : DT_TIMESTAMP;
    case DT_ANY_STAMP: return from == DT_TIMESTAMP_NS ? from : DT_TIMESTAMP;
    case DT_ANY_EXACT: return dt_type_is_decimal(from) ? from : DT_INT64;
    case DT_SPELLED: return DT_TEXT;
    default: return parameter;
    }
}

/* Whether the operand is a constant text that spells a value for this parameter. */
static bool reads_as(const dt_expr *operand, dt_type parameter, dt_value *value, char room[DT_PACKED_MAX]) {
    if (operand->kind != DT_EXPR_CONSTANT || operand->type != DT_TEXT) return false;
    dt_type target = target_of(parameter, DT_TEXT);
    *value = operand->value;
    return dt_value_read(value, target, room) && widens(value->type, target_of(parameter, value->type));
}

/* A timestamp is likelier than an interval, as in `t - j`, and also takes a string that spells a date. */
static int cost_of_json_as(dt_type target) {
    return target == DT_FLOAT64                         ? COST_JSON_FLOAT
           : target == DT_INTERVAL || target == DT_DATE ? COST_READ
                                                        : COST_JSON_OTHER;
}

static int cost_of(const dt_function *function, const dt_expr *const *operands, uint32_t count) {
    if (count > DT_MAX_OPERANDS || (count < DT_MAX_OPERANDS && function->parameters[count])) return COST_IMPOSSIBLE;
    int cost = 0;
    for (uint32_t i = 0; i < count; i++) {
        dt_type parameter = function->parameters[i], from = operands[i]->type, target = target_of(parameter, from);
        if (!parameter) return COST_IMPOSSIBLE;
        cost += parameter == DT_ANY_EXACT && from == DT_INT64 ? COST_WIDEN : 0;
        if (from == target || from == DT_NULL) continue;
        bool converts = widens(from, target) || (parameter == DT_SPELLED && from != DT_BYTES);
        cost += converts                                                                     ? COST_WIDEN
                : from == DT_JSON && target != DT_BYTES                                      ? cost_of_json_as(target)
                : reads_as(operands[i], parameter, &(dt_value){0}, (char[DT_PACKED_MAX]){0}) ? COST_READ
                                                                                             : COST_IMPOSSIBLE;
    }
    return cost;
}

static const dt_expr *convert(dt_binder *binder, const dt_expr *operand, dt_type parameter) {
    dt_value value;
    char room[DT_PACKED_MAX];
    if (reads_as(operand, parameter, &value, room)) operand = dt_bind_constant(binder, value);
    if (!operand) return NULL;
    dt_type from = parameter == DT_ANY_EXACT ? dt_narrowest_type(operand) : operand->type;
    return dt_bind_conversion(binder, operand, target_of(parameter, from));
}

/* ---- Failure ---- */

static const char *parameter_name(int32_t parameter) {
    if (parameter == DT_ANY_TIME) return "date or timestamp";
    if (parameter == DT_ANY_STAMP) return "timestamp";
    if (parameter == DT_ANY_EXACT) return "decimal";
    return parameter == DT_ANY || parameter == DT_SPELLED ? "any" : dt_type_describe(parameter)->name;
}

static DT_NO_INLINE const dt_expr *fail_signature(dt_binder *binder, dt_slice name, const dt_expr *const *operands,
                                                  uint32_t count) {
    dt_error text;
    bool has_text = false;
    dt_fail(&text, DT_BAD_EXPRESSION, "%s cannot take (", dt_quote(name).text);
    for (uint32_t i = 0; i < count; i++) {
        dt_error_append(&text, "%s%s", i ? ", " : "", dt_spell_type(operands[i]->type).text);
        has_text |= operands[i]->type == DT_TEXT;
    }
    const char *joint = "); it takes (";
    cursor at = {0};
    for (const dt_function *function; (function = next_named(&at, name)); joint = "), (") {
        dt_error_append(&text, "%s", joint);
        for (uint32_t i = 0; i < DT_MAX_OPERANDS && function->parameters[i]; i++)
            dt_error_append(&text, "%s%s", i ? ", " : "", parameter_name(function->parameters[i]));
    }
    const char *cure = has_text && dt_slice_is(name, "+") ? "; join texts with ||, or convert with cast(x as type)"
                                                          : "; convert with cast(x as type)";
    if (count == 2 && operands[0]->type == DT_BOOL && dt_names_include("&,|", name))
        cure = *name.data == '&' ? "; write and" : "; write or";
    return dt_bind_fail(binder, "%s)%s", text.message, cure);
}

/* ---- Choice ---- */

const dt_expr *dt_bind_function(dt_binder *binder, dt_slice name, const dt_expr *const *operands, uint32_t count) {
    const dt_expr *untyped = NULL;
    bool ambiguous = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i]) return NULL;
        if (operands[i]->type == DT_NULL) untyped = operands[i];
    }
    const dt_function *best = dt_json_arithmetic_find(name, operands, count);
    if (best) return dt_bind_kernel(binder, best, best->result, operands, count, NULL);
    int least = COST_IMPOSSIBLE;
    cursor at = {0};
    for (const dt_function *function; (function = next_named(&at, name));) {
        int cost = cost_of(function, operands, count);
        if (cost < least) {
            best = function;
            least = cost;
            ambiguous = false;
        } else if (best && cost == least) {
            ambiguous |= function->result != best->result;
        }
    }
    if (!best) return fail_signature(binder, name, operands, count);
    /* A column with no values may stand for any type, so a result that depends on which has none either. */
    if (untyped && ambiguous && !(best->flags & DT_SEES_NULLS)) return untyped;

    const dt_expr *converted[DT_MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!(converted[i] = convert(binder, operands[i], best->parameters[i]))) return NULL;
    dt_type type = best->result == DT_ANY && count ? converted[0]->type : best->result;
    for (uint32_t i = count; best->result == DT_ANY_STAMP && i-- > 0;)
        if (best->parameters[i] == DT_ANY_STAMP) type = converted[i]->type;
    if (best->type_of && !best->type_of(binder, converted, count, &type)) return NULL;
    return dt_bind_kernel(binder, best, type, converted, count, NULL);
}

const dt_expr *dt_bind_unary(dt_binder *binder, const char *name, const dt_expr *operand) {
    return dt_bind_function(binder, dt_slice_of(name), &operand, 1);
}

const dt_expr *dt_bind_binary(dt_binder *binder, const char *name, const dt_expr *left, const dt_expr *right) {
    return dt_bind_function(binder, dt_slice_of(name), (const dt_expr *[]){left, right}, 2);
}
