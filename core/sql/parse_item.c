/* parse_item.c: an expression with its alias or direction, alone or in a window's lists. */
#include "base/utf8.h"
#include "sql/parser.h"

static void parse_suffix(dt_parser *parser, dt_item_kind kind, dt_item *item) {
    if (kind == DT_ITEM_NAMED && dt_parser_accept(parser, "as")) {
        dt_token_kind found = parser->token.kind;
        if (found != DT_TOKEN_WORD && found != DT_TOKEN_QUOTED && found != DT_TOKEN_STRING)
            dt_parser_unexpected(parser, "a name");
        item->name = dt_parser_take_text(parser);
        item->has_alias = true;
    }
    if (kind != DT_ITEM_ORDERED) return;
    if (!dt_parser_accept(parser, "asc")) item->descending = dt_parser_accept(parser, "desc");
    if (!dt_parser_accept(parser, "nulls")) return;
    item->nulls_first = dt_parser_accept(parser, "first");
    if (!item->nulls_first && !dt_parser_accept(parser, "last")) dt_parser_unexpected(parser, "first or last");
}

static void parse_item(dt_parser *parser, dt_item_kind kind, dt_item *item) {
    const char *start = parser->token.text.data;
    *item = (dt_item){.syntax = dt_parse_expression(parser)};
    if (!item->syntax) return;
    bool is_column = item->syntax->kind == DT_SYNTAX_COLUMN;
    item->name = is_column ? item->syntax->name : (dt_slice){start, (size_t)(parser->taken_end - start)};
    parse_suffix(parser, kind, item);
}

/* ---- Calls and windows ---- */

static dt_item *parse_keys(dt_parser *parser, dt_syntax *call, dt_item_kind kind, uint32_t *count) {
    dt_item *keys = NULL;
    dt_parser_expect(parser, "by");
    do {
        keys = dt_arena_extend(parser->arena, keys, *count, sizeof *keys);
        if (!keys) {
            dt_parser_no_memory(parser);
            break;
        }
        dt_item *key = &keys[(*count)++];
        parse_item(parser, kind, key);
        if (key->syntax) call->depth = DT_MAX(call->depth, key->syntax->depth + 1);
    } while (dt_parser_accept(parser, ","));
    return keys;
}

void dt_parse_call_order(dt_parser *parser, dt_syntax *call) {
    if (dt_parser_accept(parser, "order")) call->order = parse_keys(parser, call, DT_ITEM_ORDERED, &call->order_count);
}

void dt_parse_null_treatment(dt_parser *parser, dt_syntax *call) {
    if (!dt_token_is(parser->token, "ignore") && !dt_token_is(parser->token, "respect")) return;
    call->ignores_nulls = dt_token_is(dt_parser_take(parser), "ignore");
    dt_parser_expect(parser, "nulls");
}

static int64_t parse_row_count(dt_parser *parser) {
    if (parser->token.kind != DT_TOKEN_NUMBER && !dt_token_is(parser->token, "?")) {
        dt_parser_unexpected(parser, dt_token_is(parser->token, "interval")
                                         ? "a number of rows (a time goes with range)"
                                         : "unbounded, current row or a number of rows");
        return 0;
    }
    const dt_syntax *count = dt_parse_operand(parser);
    if (!count) return 0;
    if (count->value->kind == DT_OPTION_INT && count->value->integer >= 0) return count->value->integer;
    dt_parser_fail(parser, count->span, "a number of rows is an integer that is not negative");
    return 0;
}

static int64_t parse_bound(dt_parser *parser, dt_syntax *call, const dt_syntax **distance) {
    if (dt_parser_accept(parser, "current")) {
        dt_parser_expect(parser, "row");
        return 0;
    }
    int64_t offset = 1;
    if (dt_parser_accept(parser, "unbounded")) {
        offset = DT_UNBOUNDED_FOLLOWING;
    } else if (call->window->by_rows) {
        offset = parse_row_count(parser);
    } else if ((*distance = dt_parse_expression(parser))) {
        call->depth = DT_MAX(call->depth, (*distance)->depth + 1);
    }
    if (dt_parser_accept(parser, "preceding"))
        return offset == DT_UNBOUNDED_FOLLOWING ? DT_UNBOUNDED_PRECEDING : -offset;
    if (!dt_parser_accept(parser, "following")) dt_parser_unexpected(parser, "preceding or following");
    return offset;
}

static void parse_frame(dt_parser *parser, dt_syntax *call, dt_syntax_window *window) {
    dt_slice keyword = parser->token.text;
    window->first = DT_UNBOUNDED_PRECEDING;
    window->by_rows = dt_parser_accept(parser, "rows");
    if (!window->by_rows && !dt_parser_accept(parser, "range")) return;
    bool has_end = dt_parser_accept(parser, "between");
    window->first = parse_bound(parser, call, &window->distances[0]);
    if (has_end) {
        dt_parser_expect(parser, "and");
        window->last = parse_bound(parser, call, &window->distances[1]);
    }
    if (window->first > window->last || window->first == DT_UNBOUNDED_FOLLOWING ||
        window->last == DT_UNBOUNDED_PRECEDING)
        dt_parser_fail(parser, keyword, "this frame ends before it starts");
}

void dt_parse_window(dt_parser *parser, dt_syntax *call) {
    dt_syntax_window *window = dt_arena_alloc(parser->arena, 1, sizeof *window);
    if (!window) {
        dt_parser_no_memory(parser);
        return;
    }
    call->window = window;
    dt_parser_expect(parser, "(");
    if (dt_parser_accept(parser, "partition"))
        window->partition = parse_keys(parser, call, DT_ITEM_PLAIN, &window->partition_count);
    if (dt_parser_accept(parser, "order"))
        window->order = parse_keys(parser, call, DT_ITEM_ORDERED, &window->order_count);
    parse_frame(parser, call, window);
    dt_parser_expect(parser, ")");
}

/* ---- A verb's argument ---- */

/* Whether the text is so many bytes of a column's name, in any letter case, and then no more than a suffix. */
static bool is_name_with_suffix(const dt_parser *parser, size_t size, dt_item_kind kind) {
    dt_slice text = parser->source;
    if (size < text.size && !dt_ascii_is_space(text.data[size])) return false;
    if (!dt_scope_has_in_any_case(parser->columns, (dt_slice){text.data, size})) return false;
    dt_parser trial = *parser;
    trial.error = NULL;
    dt_parser_move_to(&trial, text.data + size);
    parse_suffix(&trial, kind, &(dt_item){0});
    return trial.status == DT_OK && trial.token.kind == DT_TOKEN_END;
}

/* The size of the longest such name, or 0. */
static size_t leading_name_size(const dt_parser *parser, dt_item_kind kind) {
    size_t size = parser->columns ? DT_MIN(parser->columns->longest_name, parser->source.size) : 0;
    while (size > 0 && !is_name_with_suffix(parser, size, kind)) size--;
    return size;
}

static void parse_whole(dt_parser *parser, dt_item_kind kind, dt_item *item) {
    size_t name_size = leading_name_size(parser, kind);
    if (name_size) {
        dt_parser_move_to(parser, parser->source.data + name_size);
        dt_syntax *column = dt_parser_node(parser, DT_SYNTAX_COLUMN, parser->source.data);
        if (!column) return;
        *item = (dt_item){.syntax = column, .name = column->name = column->span};
        parse_suffix(parser, kind, item);
    } else if (kind == DT_ITEM_NAMED && dt_token_is(parser->token, "*")) {
        item->name = dt_parser_take(parser).text;
        item->syntax = dt_parser_node(parser, DT_SYNTAX_STAR, item->name.data);
    } else {
        parse_item(parser, kind, item);
    }
    if (parser->token.kind != DT_TOKEN_END) dt_parser_unexpected(parser, "an operator or the end");
    if (parser->value) dt_parser_fail(parser, parser->source, "more values were given than the expression has ? marks");
}

dt_status dt_item_parse(dt_parsing *parsing, const dt_option *argument, dt_item_kind kind, const dt_scope *columns,
                        dt_fuel *fuel, dt_item *item, dt_error *error) {
    *item = (dt_item){0};
    dt_parser parser = {parsing, parsing->syntax, fuel, error, .columns = columns};
    if (argument->kind == DT_OPTION_GROUP) {
        parser.value = dt_options_first(argument->group, "value");
        argument = dt_options_last(argument->group, "text");
    }
    if (!argument || argument->kind != DT_OPTION_TEXT)
        return dt_fail(error, DT_BAD_EXPRESSION, "an expression must be given as text");
    parser.source = argument->text;
    if (!parsing->tails && !dt_utf8_is_valid(parser.source.data, parser.source.size))
        return dt_fail(error, DT_BAD_EXPRESSION, "the expression %s is not UTF-8", dt_quote(parser.source).text);
    dt_parser_move_to(&parser, parser.source.data);
    dt_arena mark = *parser.arena;
    parse_whole(&parser, kind, item);
    if (parser.status == DT_AGAIN) dt_arena_rewind(parser.arena, &mark);
    return parser.status;
}
