/* parser.c: the parser's tokens, nodes and failures. The grammar is in parse_*.c. */
#include "sql/parser.h"

#include "base/utf8.h"

static const char *source_end(const dt_parser *parser) { return parser->source.data + parser->source.size; }

void dt_parser_move_to(dt_parser *parser, const char *at) {
    parser->taken_end = at;
    parser->token = dt_token_read(at, source_end(parser));
}

dt_token dt_parser_take(dt_parser *parser) {
    dt_token token = parser->token;
    dt_parser_move_to(parser, token.text.data + token.text.size);
    return token;
}

dt_token dt_parser_peek(const dt_parser *parser) {
    return dt_token_read(parser->token.text.data + parser->token.text.size, source_end(parser));
}

bool dt_parser_accept(dt_parser *parser, const char *text) {
    if (!dt_token_is(parser->token, text)) return false;
    dt_parser_take(parser);
    return true;
}

void dt_parser_expect(dt_parser *parser, const char *text) {
    if (!dt_parser_accept(parser, text)) dt_parser_unexpected(parser, dt_quote(dt_slice_of(text)).text);
}

/* ---- Failures ---- */

dt_syntax *dt_parser_stop(dt_parser *parser, dt_status status) {
    parser->status = status;
    dt_parser_move_to(parser, source_end(parser));
    return NULL;
}

static dt_syntax *blame(dt_parser *parser, dt_slice place) {
    return dt_parser_stop(parser,
                          dt_syntax_blame(&(dt_syntax){.source = parser->source, .span = place}, parser->error));
}

DT_NO_INLINE dt_syntax *dt_parser_fail(dt_parser *parser, dt_slice place, const char *problem) {
    if (parser->status != DT_OK) return NULL;
    dt_fail(parser->error, DT_BAD_EXPRESSION, "%s", problem);
    return blame(parser, place);
}

dt_syntax *dt_parser_no_memory(dt_parser *parser) {
    return parser->status == DT_OK ? dt_parser_stop(parser, dt_fail_memory(parser->arena->memory, parser->error))
                                   : NULL;
}

/* The name of a column that needs quotes, and stands without them around the next token. */
static const dt_slice *unquoted_name(const dt_parser *parser, const dt_scope *scope) {
    size_t place = (size_t)(parser->token.text.data - parser->source.data);
    for (uint32_t i = 0; scope && i < scope->columns.count; i++) {
        const dt_slice *name = &scope->columns.fields[i].name;
        if (dt_is_bare_name(*name)) continue;
        for (size_t at = place - DT_MIN(place, name->size); at <= place && at + name->size <= parser->source.size; at++)
            if (name->size &&
                dt_ascii_equal_ignoring_case(parser->source.data + at, name->size, name->data, name->size))
                return name;
    }
    return NULL;
}

static void append_hint(const dt_parser *parser) {
    static const char *const habits[][2] = {
        {"&&", "write and"},
        {"!", "write not"},
        {"~=", "write <>"},
        {".", "join texts with ||"},
        {"`", "a name goes in double quotes"},
        {",", "give each expression as an argument of its own"},
        {"[", "the list of `in` goes in parentheses"},
    };
    const dt_slice *name = unquoted_name(parser, parser->columns);
    for (size_t i = 0; i < 2 && !name; i++) name = unquoted_name(parser, parser->parsing->inputs[i]);
    if (name) {
        dt_error_append(parser->error, "; within an expression, write the column as %s", dt_quote(*name).text);
        return;
    }
    for (size_t i = 0; i < DT_COUNT_OF(habits); i++)
        if (dt_token_is(parser->token, habits[i][0])) dt_error_append(parser->error, "; %s", habits[i][1]);
}

DT_NO_INLINE dt_syntax *dt_parser_unexpected(dt_parser *parser, const char *expected) {
    if (parser->status != DT_OK) return NULL;
    dt_token token = parser->token;
    if (token.kind == DT_TOKEN_UNCLOSED) {
        dt_fail(parser->error, DT_BAD_EXPRESSION, "this %s is never closed",
                *token.text.data == '/' ? "comment" : "quote");
    } else if (token.kind == DT_TOKEN_END) {
        dt_fail(parser->error, DT_BAD_EXPRESSION, "expected %s, but the expression ends", expected);
    } else {
        dt_fail(parser->error, DT_BAD_EXPRESSION, "expected %s, but found %s", expected, dt_quote(token.text).text);
    }
    append_hint(parser);
    return blame(parser, token.text);
}

/* ---- Nodes ---- */

dt_syntax *dt_parser_node(dt_parser *parser, dt_syntax_kind kind, const char *start) {
    dt_syntax *node = dt_arena_alloc(parser->arena, 1, sizeof *node + DT_BIND_LEVELS * sizeof *node->notes);
    if (!node) return dt_parser_no_memory(parser);
    node->notes = (dt_syntax_note *)(node + 1);
    node->kind = kind;
    node->source = parser->source;
    node->span.data = start;
    return dt_parser_finish(parser, node);
}

dt_syntax *dt_parser_call(dt_parser *parser, const char *name, const char *start) {
    dt_syntax *call = dt_parser_node(parser, DT_SYNTAX_CALL, start);
    if (call) call->name = dt_slice_of(name);
    return call;
}

void dt_parser_add(dt_parser *parser, dt_syntax *call, const dt_syntax *argument) {
    if (!call || !argument) return;
    const dt_syntax **arguments =
        dt_arena_extend(parser->arena, call->arguments, call->argument_count, sizeof argument);
    if (!arguments) {
        dt_parser_no_memory(parser);
        return;
    }
    call->arguments = arguments;
    arguments[call->argument_count++] = argument;
    call->depth = DT_MAX(call->depth, argument->depth + 1);
}

dt_syntax *dt_parser_finish(dt_parser *parser, dt_syntax *node) {
    if (!node || parser->status != DT_OK) return NULL;
    node->span.size = (size_t)(DT_MAX(parser->taken_end, node->span.data) - node->span.data);
    if (node->depth <= DT_MAX_EXPRESSION_DEPTH) return node;
    return dt_parser_stop(parser,
                          dt_syntax_fail(node, parser->error,
                                         "the expression is more than %d operations deep; compute a part of it first, "
                                         "in a column of its own",
                                         DT_MAX_EXPRESSION_DEPTH));
}

dt_syntax *dt_parser_apply(dt_parser *parser, const char *name, const char *start, const dt_syntax *first,
                           const dt_syntax *second) {
    dt_syntax *call = dt_parser_call(parser, name, start);
    dt_parser_add(parser, call, first);
    dt_parser_add(parser, call, second);
    return dt_parser_finish(parser, call);
}

dt_syntax *dt_parser_literal(dt_parser *parser, const char *start, dt_option value) {
    dt_syntax *node = dt_parser_node(parser, DT_SYNTAX_LITERAL, start);
    dt_option *copy = dt_arena_alloc(parser->arena, 1, sizeof *copy);
    if (!node || !copy) return dt_parser_no_memory(parser);
    *copy = value;
    node->value = copy;
    return node;
}

dt_slice dt_parser_take_text(dt_parser *parser) {
    dt_token token = dt_parser_take(parser);
    if (token.kind != DT_TOKEN_QUOTED && token.kind != DT_TOKEN_STRING) return token.text;
    dt_slice inside = {token.text.data + 1, token.text.size - 2};
    if (!memchr(inside.data, token.text.data[0], inside.size)) return inside;
    char *content = dt_arena_alloc(parser->parsing->texts, token.text.size, 1);
    if (!content) {
        dt_parser_no_memory(parser);
        return dt_slice_of("");
    }
    size_t size = 0;
    for (size_t at = 1; at + 1 < token.text.size; at += token.text.data[at] == token.text.data[0] ? 2 : 1)
        content[size++] = token.text.data[at];
    return (dt_slice){content, size};
}
