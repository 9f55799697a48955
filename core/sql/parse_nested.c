/* parse_nested.c: the literals of lists, structs and maps, and what reaches into one. Each becomes a call. */
#include "sql/parser.h"

static dt_syntax *finish_list(dt_parser *parser, dt_syntax *call, const dt_list_rule *rule, const char *closing) {
    if (!dt_token_is(parser->token, closing)) dt_parse_list(parser, call, rule);
    dt_parser_expect(parser, closing);
    return dt_parser_finish(parser, call);
}

dt_syntax *dt_parse_list_literal(dt_parser *parser) {
    return finish_list(parser, dt_parser_call(parser, "list_value", dt_parser_take(parser).text.data), &dt_comma_list,
                       "]");
}

static dt_syntax *parse_name_or_value(dt_parser *parser) {
    dt_token next = dt_parser_peek(parser);
    bool is_name = dt_token_is_name(parser->token) && (dt_token_is(next, ":") || dt_token_is(next, ":="));
    return is_name ? dt_parse_text(parser) : dt_parse_expression(parser);
}

/* {'a': 1} and struct_pack(a := 1). The arguments are each name, as a text, and its value. */
dt_syntax *dt_parse_struct_literal(dt_parser *parser) {
    static const dt_list_rule in_braces = {parse_name_or_value, ",", ":"}, in_call = {parse_name_or_value, ",", ":="};
    bool is_call = parser->token.kind == DT_TOKEN_WORD;
    dt_syntax *call = dt_parser_call(parser, "struct_pack", dt_parser_take(parser).text.data);
    if (is_call) dt_parser_take(parser);
    return finish_list(parser, call, is_call ? &in_call : &in_braces, is_call ? ")" : "}");
}

/* map {'k': 1}. The arguments are each key and its value. */
dt_syntax *dt_parse_map_literal(dt_parser *parser) {
    static const dt_list_rule entries = {dt_parse_expression, ",", ":"};
    dt_syntax *call = dt_parser_call(parser, "map literal", dt_parser_take(parser).text.data);
    dt_parser_take(parser);
    return finish_list(parser, call, &entries, "}");
}

static dt_syntax *parse_bound(dt_parser *parser, const char *next, int64_t otherwise) {
    if (!dt_token_is(parser->token, next)) return dt_parse_expression(parser);
    return dt_parser_literal(parser, parser->taken_end, (dt_option){.kind = DT_OPTION_INT, .integer = otherwise});
}

void dt_parse_subscript(dt_parser *parser, dt_syntax *call) {
    dt_parser_add(parser, call, parse_bound(parser, ":", 1));
    if (dt_parser_accept(parser, ":")) {
        call->name = dt_slice_of("list_slice");
        dt_parser_add(parser, call, parse_bound(parser, "]", -1));
    }
    dt_parser_expect(parser, "]");
}
