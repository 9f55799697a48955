/* long_list.c: lists of any length in little memory: the items of `in`, the arms of `case`, the arguments of a call and
 * the terms of `and` and `or`.
 *
 * Only the first few items become nodes. The rest, the tail, are parsed to check them and then dropped, and are parsed
 * again one at a time as they are bound. Parsing can pause in a tail. It then starts over from the top of the text, and
 * skips what it has checked of each tail. */
#include "sql/parser.h"

enum { KEPT_ITEMS = 16, ITEM_FUEL = 500, BYTE_FUEL = 40 };

const dt_list_rule dt_comma_list = {dt_parse_expression, .word = ","};

static dt_parse_place place_of(const dt_parser *parser) { return (dt_parse_place){parser->taken_end, parser->value}; }

static void go_to(dt_parser *parser, dt_parse_place place) {
    dt_parser_move_to(parser, place.at);
    parser->value = place.value;
}

static dt_syntax_tail *tail_from_here(dt_parser *parser, const dt_list_rule *rule) {
    dt_parsing *parsing = parser->parsing;
    dt_syntax_tail *tail = parsing->tails;
    while (tail && tail->start.at != parser->taken_end) tail = tail->next;
    if (tail || !(tail = dt_arena_alloc(parsing->texts, 1, sizeof *tail))) return tail;
    *tail = (dt_syntax_tail){parsing, parsing->tails, rule->item, place_of(parser), .end = place_of(parser)};
    return parsing->tails = tail;
}

/* Takes the word before the list's item of that number. The second word must follow the first. */
static bool take_separator(dt_parser *parser, const dt_list_rule *rule, uint32_t index) {
    if (index % 2 == 0 || !rule->second_word) return dt_parser_accept(parser, rule->word);
    dt_parser_expect(parser, rule->second_word);
    return parser->status == DT_OK;
}

static DT_NO_INLINE void check_tail(dt_parser *parser, dt_syntax *call, const dt_list_rule *rule) {
    dt_fuel *fuel = parser->fuel;
    dt_syntax_tail *tail = tail_from_here(parser, rule);
    if (!tail) {
        dt_parser_no_memory(parser);
        return;
    }
    go_to(parser, tail->end);
    while (take_separator(parser, rule, tail->count)) {
        if (fuel && !dt_fuel_remains(fuel)) {
            dt_parser_stop(parser, DT_AGAIN);
            return;
        }
        dt_arena mark = *parser->arena;
        const dt_syntax *item = rule->item(parser);
        if (!item) return;
        tail->depth = DT_MAX(tail->depth, item->depth + 1);
        dt_arena_rewind(parser->arena, &mark);
        if (fuel) dt_burn(fuel, ITEM_FUEL + BYTE_FUEL * (uint64_t)(parser->taken_end - tail->end.at));
        tail->end = place_of(parser);
        tail->count++;
    }
    tail->first = call->argument_count;
    call->tail = tail;
    call->depth = DT_MAX(call->depth, tail->depth);
}

void dt_parse_list(dt_parser *parser, dt_syntax *call, const dt_list_rule *rule) {
    for (uint32_t count = 1; call; count++) {
        dt_parser_add(parser, call, rule->item(parser));
        if (count == KEPT_ITEMS && dt_token_is(parser->token, rule->word)) check_tail(parser, call, rule);
        if (count == KEPT_ITEMS || !take_separator(parser, rule, count)) return;
    }
}

/* ---- Reading the arguments back ---- */

dt_argument_cursor dt_arguments_of(const dt_syntax *call) {
    dt_argument_cursor cursor = {call, .count = call->argument_count};
    if (!call->tail) return cursor;
    cursor.count += call->tail->count;
    cursor.place = call->tail->start;
    return cursor;
}

static bool is_in_tail(const dt_argument_cursor *cursor) {
    const dt_syntax_tail *tail = cursor->call->tail;
    return tail && cursor->index >= tail->first && cursor->index - tail->first < tail->count;
}

DT_NO_INLINE const dt_syntax *dt_argument_here(dt_argument_cursor *cursor) {
    const dt_syntax *call = cursor->call;
    const dt_syntax_tail *tail = call->tail;
    if (!is_in_tail(cursor))
        return call->arguments[cursor->index - (tail && cursor->index > tail->first ? tail->count : 0)];
    if (cursor->parsed) return cursor->parsed;
    dt_parser parser = {tail->parsing, tail->parsing->syntax, .source = call->source};
    cursor->mark = *parser.arena;
    go_to(&parser, cursor->place);
    dt_parser_take(&parser);
    cursor->parsed = tail->item(&parser);
    cursor->place = place_of(&parser);
    return cursor->parsed;
}

void dt_argument_next(dt_argument_cursor *cursor) {
    if (cursor->parsed) dt_arena_rewind(cursor->call->tail->parsing->syntax, &cursor->mark);
    cursor->parsed = NULL;
    cursor->index++;
}
