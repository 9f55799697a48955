/* parse_operator.c: prefix, infix and postfix operators, by precedence climbing. Each becomes a call. */
#include "sql/parser.h"

/* From the loosest to the tightest. */
typedef enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH,
    LEVEL_OTHER, /* As in PostgreSQL, all the other operators share one. */
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_POWER,
    LEVEL_SIGN,
    LEVEL_POSTFIX
} level;

typedef struct infix infix;
struct infix {
    const char *token;
    const char *name;
    level level;
    /* Reads what follows the token, and adds it to a call that has its left operand. */
    dt_syntax *(*parse)(dt_parser *parser, const infix *rule, dt_syntax *call);
};

static dt_syntax *parse_from(dt_parser *parser, level loosest);

static dt_syntax *parse_right(dt_parser *parser, const infix *rule, dt_syntax *call) {
    dt_parser_add(parser, call, parse_from(parser, rule->level + 1));
    return call;
}

static dt_syntax *parse_term_of_or(dt_parser *parser) { return parse_from(parser, LEVEL_AND); }
static dt_syntax *parse_term_of_and(dt_parser *parser) { return parse_from(parser, LEVEL_NOT); }

static dt_syntax *parse_chain(dt_parser *parser, const infix *rule, dt_syntax *call) {
    static const dt_list_rule chains[] = {
        [LEVEL_OR] = {parse_term_of_or, .word = "or"}, [LEVEL_AND] = {parse_term_of_and, .word = "and"}};
    dt_parse_list(parser, call, &chains[rule->level]);
    return call;
}

static dt_syntax *negate(dt_parser *parser, dt_syntax *call) {
    call = dt_parser_finish(parser, call);
    return call ? dt_parser_apply(parser, "not", call->span.data, call, NULL) : NULL;
}

static dt_syntax *parse_is(dt_parser *parser, const infix *rule, dt_syntax *call) {
    bool negated = dt_parser_accept(parser, "not");
    if (dt_parser_accept(parser, "null")) return negated ? negate(parser, call) : call;
    call->name = dt_slice_of("is distinct from");
    if (dt_token_is(parser->token, "true") || dt_token_is(parser->token, "false")) {
        dt_parser_add(parser, call, dt_parse_operand(parser));
        return negated ? call : negate(parser, call);
    }
    if (!dt_parser_accept(parser, "distinct"))
        return dt_parser_unexpected(parser, "null, true, false or distinct from");
    dt_parser_expect(parser, "from");
    parse_right(parser, rule, call);
    return negated ? negate(parser, call) : call;
}

static dt_syntax *parse_between(dt_parser *parser, const infix *rule, dt_syntax *call) {
    parse_right(parser, rule, call);
    dt_parser_expect(parser, "and");
    return parse_right(parser, rule, call);
}

static dt_syntax *parse_like(dt_parser *parser, const infix *rule, dt_syntax *call) {
    parse_right(parser, rule, call);
    return dt_parser_accept(parser, "escape") ? parse_right(parser, rule, call) : call;
}

static dt_syntax *parse_similar(dt_parser *parser, const infix *rule, dt_syntax *call) {
    dt_parser_expect(parser, "to");
    return parse_right(parser, rule, call);
}

static dt_syntax *parse_negated(dt_parser *parser, const infix *rule, dt_syntax *call) {
    return negate(parser, parse_right(parser, rule, call));
}

static dt_syntax *parse_in(dt_parser *parser, const infix *rule, dt_syntax *call) {
    if (dt_token_is(parser->token, "?")) return parse_right(parser, rule, call);
    dt_parser_expect(parser, "(");
    dt_parse_list(parser, call, &dt_comma_list);
    dt_parser_expect(parser, ")");
    return call;
}

static dt_syntax *parse_path(dt_parser *parser, const infix *rule, dt_syntax *call) {
    (void)rule;
    dt_parser_add(parser, call, dt_parse_operand(parser));
    return call;
}

static dt_syntax *parse_subscript(dt_parser *parser, const infix *rule, dt_syntax *call) {
    (void)rule;
    dt_parse_subscript(parser, call);
    return call;
}

static dt_syntax *parse_field(dt_parser *parser, const infix *rule, dt_syntax *call) {
    (void)rule;
    dt_parser_add(parser, call, dt_parse_text(parser));
    return call;
}

static dt_syntax *parse_type(dt_parser *parser, const infix *rule, dt_syntax *call) {
    return dt_parse_cast_type(parser, rule->name, call->span.data, call->arguments[0]);
}

static const infix infixes[] = {
    {"or", "or", LEVEL_OR, parse_chain},
    {"and", "and", LEVEL_AND, parse_chain},
    {"is", "is null", LEVEL_IS, parse_is},
    {"=", "=", LEVEL_COMPARE, parse_right},
    {"==", "=", LEVEL_COMPARE, parse_right},
    {"<>", "<>", LEVEL_COMPARE, parse_right},
    {"!=", "<>", LEVEL_COMPARE, parse_right},
    {"<", "<", LEVEL_COMPARE, parse_right},
    {"<=", "<=", LEVEL_COMPARE, parse_right},
    {">", ">", LEVEL_COMPARE, parse_right},
    {">=", ">=", LEVEL_COMPARE, parse_right},
    {"between", "between", LEVEL_MATCH, parse_between},
    {"in", "in", LEVEL_MATCH, parse_in},
    {"like", "like", LEVEL_MATCH, parse_like},
    {"ilike", "ilike", LEVEL_MATCH, parse_like},
    {"similar", "regexp_full_match", LEVEL_MATCH, parse_similar},
    {"||", "||", LEVEL_OTHER, parse_right},
    {"~", "regexp_full_match", LEVEL_OTHER, parse_right},
    {"!~", "regexp_full_match", LEVEL_OTHER, parse_negated},
    {"&", "&", LEVEL_OTHER, parse_right},
    {"|", "|", LEVEL_OTHER, parse_right},
    {"<<", "<<", LEVEL_OTHER, parse_right},
    {">>", ">>", LEVEL_OTHER, parse_right},
    {"+", "+", LEVEL_SUM, parse_right},
    {"-", "-", LEVEL_SUM, parse_right},
    {"*", "*", LEVEL_PRODUCT, parse_right},
    {"/", "/", LEVEL_PRODUCT, parse_right},
    {"//", "//", LEVEL_PRODUCT, parse_right},
    {"%", "%", LEVEL_PRODUCT, parse_right},
    {"^", "pow", LEVEL_POWER, parse_right},
    {"**", "pow", LEVEL_POWER, parse_right},
    {"->", "json_extract", LEVEL_POSTFIX, parse_path},
    {"->>", "json_extract_string", LEVEL_POSTFIX, parse_path},
    {"[", "[]", LEVEL_POSTFIX, parse_subscript},
    {".", "[]", LEVEL_POSTFIX, parse_field},
    {"::", "cast", LEVEL_POSTFIX, parse_type},
};

/* The operator that comes next, perhaps after the `not` of `not in` and its like. */
static DT_NO_INLINE const infix *next_infix(const dt_parser *parser) {
    if (parser->token.kind == DT_TOKEN_END || *parser->token.text.data == ',') return NULL; /* Most are these. */
    if (dt_token_is(parser->token, ".") && !dt_token_is_name(dt_parser_peek(parser))) return NULL;
    bool negated = dt_token_is(parser->token, "not");
    dt_token token = negated ? dt_parser_peek(parser) : parser->token;
    for (const infix *rule = infixes; rule < infixes + DT_COUNT_OF(infixes); rule++)
        if (dt_token_is(token, rule->token) && (!negated || rule->level == LEVEL_MATCH)) return rule;
    return NULL;
}

static dt_syntax *parse_prefixed(dt_parser *parser) {
    const char *start = parser->token.text.data;
    if (dt_parser_accept(parser, "not"))
        return dt_parser_apply(parser, "not", start, parse_from(parser, LEVEL_NOT), NULL);
    if (dt_parser_accept(parser, "~")) return dt_parser_apply(parser, "~", start, parse_from(parser, LEVEL_SUM), NULL);
    bool minus = dt_token_is(parser->token, "-");
    /* The sign of a number is a part of it, or the least int64 could not be written. */
    if (minus ? dt_parser_peek(parser).kind == DT_TOKEN_NUMBER : !dt_token_is(parser->token, "+"))
        return dt_parse_operand(parser);
    dt_parser_take(parser);
    dt_syntax *operand = parse_from(parser, LEVEL_SIGN);
    return minus ? dt_parser_apply(parser, "-", start, operand, NULL) : operand;
}

static dt_syntax *parse_infixes(dt_parser *parser, level loosest) {
    const char *start = parser->token.text.data;
    dt_syntax *left = parse_prefixed(parser);
    bool compared = false;
    for (const infix *rule; left && (rule = next_infix(parser)) && rule->level >= loosest;) {
        if (compared && rule->level == LEVEL_COMPARE)
            return dt_parser_fail(parser, parser->token.text, "comparisons do not chain; join them with and");
        compared = rule->level == LEVEL_COMPARE;
        bool negated = dt_parser_accept(parser, "not");
        dt_parser_take(parser);
        dt_syntax *call = dt_parser_apply(parser, rule->name, start, left, NULL);
        if (call) call = rule->parse(parser, rule, call);
        left = negated ? negate(parser, call) : dt_parser_finish(parser, call);
    }
    return left;
}

static dt_syntax *parse_from(dt_parser *parser, level loosest) {
    _Static_assert(DT_MAX_EXPRESSION_NESTING == 256, "the message names the limit");
    if (parser->nesting > DT_MAX_EXPRESSION_NESTING)
        return dt_parser_fail(parser, parser->token.text,
                              "the expression is nested more than 256 levels deep; compute a part of it first, in a "
                              "column of its own");
    parser->nesting++;
    dt_syntax *syntax = parse_infixes(parser, loosest);
    parser->nesting--;
    return syntax;
}

dt_syntax *dt_parse_expression(dt_parser *parser) { return parse_from(parser, LEVEL_OR); }
