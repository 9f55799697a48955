/* parse_operand.c: literals, parameters, columns, calls, and the forms with keywords of their own.
 * Few words are reserved, so that columns named `end`, `date` or `order` need no quotes. */
#include "base/number.h"
#include "base/utf8.h"
#include "sql/parser.h"
#include "types/interval.h"

static bool sees_any(const dt_parser *parser, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (dt_token_is(parser->token, words[i])) return true;
    return false;
}

/* ---- Literals ---- */

static dt_syntax *parse_number(dt_parser *parser) {
    const char *start = parser->token.text.data;
    bool negative = dt_parser_accept(parser, "-");
    dt_slice written = dt_parser_take(parser).text;
    char *digits = dt_arena_alloc(parser->arena, written.size + 1, 1);
    if (!digits) return dt_parser_no_memory(parser);
    size_t size = 0;
    if (negative) digits[size++] = '-';
    for (size_t i = 0; i < written.size; i++)
        if (written.data[i] != '_') digits[size++] = written.data[i];

    dt_option value = {.kind = DT_OPTION_INT};
    if (dt_parse_int64(digits, size, &value.integer) != DT_NUMBER_OK) {
        value.kind = DT_OPTION_FLOAT;
        dt_parse_float64(digits, size, &value.real);
    }
    dt_syntax *literal = dt_parser_literal(parser, start, value);
    if (literal) literal->name = (dt_slice){digits, size};
    return literal;
}

DT_NO_INLINE dt_syntax *dt_parse_text(dt_parser *parser) {
    const char *start = parser->token.text.data;
    return dt_parser_literal(parser, start, (dt_option){.kind = DT_OPTION_TEXT, .text = dt_parser_take_text(parser)});
}

static dt_syntax *parse_parameter(dt_parser *parser) {
    dt_slice mark = dt_parser_take(parser).text;
    if (!parser->value) return dt_parser_fail(parser, mark, "no value was given for this ?");
    dt_syntax *literal = dt_parser_node(parser, DT_SYNTAX_LITERAL, mark.data);
    if (literal) literal->value = parser->value;
    parser->value = dt_options_next(parser->value, "value");
    return literal;
}

static dt_syntax *parse_keyword_literal(dt_parser *parser) {
    dt_token word = dt_parser_take(parser);
    dt_option_kind kind = dt_token_is(word, "null") ? DT_OPTION_NULL : DT_OPTION_BOOL;
    return dt_parser_literal(parser, word.text.data, (dt_option){.kind = kind, .integer = dt_token_is(word, "true")});
}

/* interval '1 day 2 hours', interval 3 days, interval (n) day */
static dt_syntax *parse_interval(dt_parser *parser) {
    dt_syntax *call = dt_parser_call(parser, "interval", dt_parser_take(parser).text.data);
    bool needs_unit = parser->token.kind == DT_TOKEN_NUMBER;
    dt_parser_add(parser, call, dt_parse_operand(parser));
    if (parser->token.kind == DT_TOKEN_WORD && dt_time_unit_find(parser->token.text)) {
        dt_parser_add(parser, call, dt_parse_text(parser));
    } else if (needs_unit) {
        dt_parser_unexpected(parser, "a unit such as days");
    }
    return dt_parser_finish(parser, call);
}

/* ---- Types ---- */

static dt_type parse_type_name(dt_parser *parser) {
    dt_type type = DT_NULL;
    if (parser->token.kind != DT_TOKEN_WORD) {
        dt_parser_unexpected(parser, "a type");
        return type;
    }
    dt_slice name = parser->token.text;
    dt_slice rest = {name.data, parser->source.size - (size_t)(name.data - parser->source.data)};
    dt_error problem;
    dt_status status = dt_type_read(parser->arena->memory, &rest, &type, &problem);
    if (status == DT_OK) {
        dt_parser_move_to(parser, rest.data);
    } else if (status == DT_NO_MEMORY) {
        dt_parser_no_memory(parser);
    } else {
        dt_parser_fail(parser, name, problem.message);
    }
    return type;
}

DT_NO_INLINE dt_syntax *dt_parse_cast_type(dt_parser *parser, const char *name, const char *start,
                                           const dt_syntax *operand) {
    dt_type type = parse_type_name(parser);
    dt_syntax *cast = dt_parser_apply(parser, name, start, operand, NULL);
    if (cast) cast->type = type;
    return cast;
}

/* date '2026-01-31' */
static DT_NO_INLINE dt_syntax *parse_typed_literal(dt_parser *parser) {
    const char *start = parser->token.text.data;
    dt_type type = parse_type_name(parser);
    dt_syntax *literal = dt_parser_apply(parser, "typed literal", start, dt_parse_operand(parser), NULL);
    if (literal) literal->type = type;
    return literal;
}

static dt_syntax *parse_cast(dt_parser *parser) {
    dt_token word = dt_parser_take(parser);
    dt_parser_take(parser);
    const dt_syntax *operand = dt_parse_expression(parser);
    dt_parser_expect(parser, "as");
    dt_syntax *cast =
        dt_parse_cast_type(parser, dt_token_is(word, "cast") ? "cast" : "try_cast", word.text.data, operand);
    dt_parser_expect(parser, ")");
    return dt_parser_finish(parser, cast);
}

/* ---- Calls ---- */

/* The arguments are the subject, if there is one, each `when` and its `then`, and the `else`, which is NULL unless
 * written. */
static dt_syntax *parse_case(dt_parser *parser) {
    static const dt_list_rule arms = {dt_parse_expression, "when", "then"};
    dt_syntax *call = dt_parser_call(parser, "case", dt_parser_take(parser).text.data);
    if (!dt_token_is(parser->token, "when")) dt_parser_add(parser, call, dt_parse_expression(parser));
    dt_parser_expect(parser, "when");
    dt_parse_list(parser, call, &arms);
    if (dt_parser_accept(parser, "else")) {
        dt_parser_add(parser, call, dt_parse_expression(parser));
    } else {
        static const dt_option null = {.kind = DT_OPTION_NULL};
        dt_parser_add(parser, call, dt_parser_literal(parser, parser->taken_end, null));
    }
    dt_parser_expect(parser, "end");
    return dt_parser_finish(parser, call);
}

/* extract(year from day) */
static dt_syntax *parse_extract(dt_parser *parser) {
    const char *start = dt_parser_take(parser).text.data;
    dt_parser_take(parser);
    const dt_syntax *part = dt_parse_text(parser);
    dt_parser_expect(parser, "from");
    const dt_syntax *operand = dt_parse_expression(parser);
    dt_parser_expect(parser, ")");
    return dt_parser_apply(parser, "date_part", start, part, operand);
}

static void parse_arguments(dt_parser *parser, dt_syntax *call) {
    if (dt_token_is(parser->token, ")")) return;
    if (dt_token_is(parser->token, "*")) {
        dt_parser_add(parser, call, dt_parser_node(parser, DT_SYNTAX_STAR, dt_parser_take(parser).text.data));
        return;
    }
    call->distinct = dt_parser_accept(parser, "distinct");
    dt_parse_list(parser, call, &dt_comma_list);
    dt_parse_call_order(parser, call);
    dt_parse_null_treatment(parser, call);
}

static dt_syntax *parse_call(dt_parser *parser) {
    dt_slice word = dt_parser_take(parser).text;
    char *name = dt_arena_alloc(parser->arena, word.size + 1, 1);
    if (!name) return dt_parser_no_memory(parser);
    for (size_t i = 0; i < word.size; i++) name[i] = dt_ascii_lower(word.data[i]);
    dt_syntax *call = dt_parser_call(parser, name, word.data);
    if (!call) return NULL;
    dt_parser_take(parser);
    parse_arguments(parser, call);
    dt_parser_expect(parser, ")");
    dt_parse_null_treatment(parser, call); /* The standard has it here, and DuckDB within the parentheses. */
    if (dt_parser_accept(parser, "filter")) {
        dt_parser_expect(parser, "(");
        dt_parser_accept(parser, "where");
        call->filter = dt_parse_expression(parser);
        if (call->filter) call->depth = DT_MAX(call->depth, call->filter->depth + 1);
        dt_parser_expect(parser, ")");
    }
    if (dt_parser_accept(parser, "over")) dt_parse_window(parser, call);
    return dt_parser_finish(parser, call);
}

/* ---- Columns ---- */

enum { MOST_DOTS = 32 }; /* Each start of a name is looked up. After so many, a dot always takes a field. */

/* A name with one more dot and word. It keeps what came before, and that word, for when no column is so named. */
static dt_syntax *extend_name(dt_parser *parser, const dt_syntax *before) {
    dt_parser_take(parser);
    const dt_syntax *word = dt_parse_text(parser);
    dt_syntax *column = dt_parser_node(parser, DT_SYNTAX_COLUMN, before->span.data);
    if (!column) return NULL;
    column->side = before->side;
    column->name = (dt_slice){before->name.data, (size_t)(parser->taken_end - before->name.data)};
    dt_parser_add(parser, column, before);
    dt_parser_add(parser, column, word);
    return dt_parser_finish(parser, column);
}

/* A dot is a part of a bare name, as in sepal.length, except after `left` or `right`. */
static dt_syntax *parse_column(dt_parser *parser) {
    dt_syntax *column = dt_parser_node(parser, DT_SYNTAX_COLUMN, parser->token.text.data);
    if (!column) return NULL;
    bool left = dt_token_is(parser->token, "left");
    if ((left || dt_token_is(parser->token, "right")) && dt_token_is(dt_parser_peek(parser), ".")) {
        column->side = left ? DT_SYNTAX_LEFT : DT_SYNTAX_RIGHT;
        dt_parser_take(parser);
        dt_parser_take(parser);
        if (!dt_token_is_name(parser->token)) return dt_parser_unexpected(parser, "a column");
    }
    bool bare = parser->token.kind == DT_TOKEN_WORD;
    column->name = dt_parser_take_text(parser);
    column = dt_parser_finish(parser, column);
    while (column && bare && column->depth < MOST_DOTS && dt_token_is(parser->token, ".") &&
           dt_parser_peek(parser).kind == DT_TOKEN_WORD)
        column = extend_name(parser, column);
    return column;
}

static dt_syntax *parse_group(dt_parser *parser) {
    dt_parser_take(parser);
    dt_syntax *inside = dt_parse_expression(parser);
    dt_parser_expect(parser, ")");
    return parser->status == DT_OK ? inside : NULL;
}

static dt_syntax *parse_nothing(dt_parser *parser) { return dt_parser_unexpected(parser, "a value or a column"); }

typedef dt_syntax *(*rule)(dt_parser *parser);

static rule rule_for_word(const dt_parser *parser) {
    static const char *const reserved[] = {"and", "or", "not", "when", "then", "else", "as"};
    static const char *const literals[] = {"null", "true", "false"};
    static const char *const casts[] = {"cast", "try_cast"};
    static const char *const types[] = {"date", "time", "timestamp", "timestamp_ns", "timestamptz", "json"};
    if (sees_any(parser, reserved, DT_COUNT_OF(reserved))) return parse_nothing;
    if (sees_any(parser, literals, DT_COUNT_OF(literals))) return parse_keyword_literal;
    if (dt_token_is(parser->token, "case")) return parse_case;
    dt_token next = dt_parser_peek(parser);
    bool text_follows = next.kind == DT_TOKEN_STRING || dt_token_is(next, "?");
    bool bracket_follows = dt_token_is(next, "(");
    if (dt_token_is(parser->token, "interval") && (text_follows || bracket_follows || next.kind == DT_TOKEN_NUMBER))
        return parse_interval;
    if (text_follows && sees_any(parser, types, DT_COUNT_OF(types))) return parse_typed_literal;
    if (dt_token_is(parser->token, "map") && dt_token_is(next, "{")) return dt_parse_map_literal;
    if (!bracket_follows) return parse_column;
    if (dt_token_is(parser->token, "struct_pack")) return dt_parse_struct_literal;
    if (sees_any(parser, casts, DT_COUNT_OF(casts))) return parse_cast;
    return dt_token_is(parser->token, "extract") ? parse_extract : parse_call;
}

/* Choosing apart from parsing keeps the frames of the rules that recurse small. */
static DT_NO_INLINE rule next_rule(const dt_parser *parser) {
    switch (parser->token.kind) {
    case DT_TOKEN_WORD: return rule_for_word(parser);
    case DT_TOKEN_QUOTED: return parse_column;
    case DT_TOKEN_STRING: return dt_parse_text;
    case DT_TOKEN_NUMBER: return parse_number;
    case DT_TOKEN_SYMBOL:
        if (dt_token_is(parser->token, "(")) return parse_group;
        if (dt_token_is(parser->token, "[")) return dt_parse_list_literal;
        if (dt_token_is(parser->token, "{")) return dt_parse_struct_literal;
        if (dt_token_is(parser->token, "?")) return parse_parameter;
        if (dt_token_is(parser->token, "-") && dt_parser_peek(parser).kind == DT_TOKEN_NUMBER) return parse_number;
        break;
    case DT_TOKEN_END:
    case DT_TOKEN_UNCLOSED: break;
    }
    return parse_nothing;
}

dt_syntax *dt_parse_operand(dt_parser *parser) { return next_rule(parser)(parser); }
