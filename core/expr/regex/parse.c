/* parse.c: RE2's syntax, by recursive descent. Failure is sticky: after the first, the pattern seems to have ended, and
 * a function that makes a node gives NULL. */
#include "expr/regex/parse.h"

enum { MOST_BYTES = 30000, MOST_SIZE = 10000, MOST_DEPTH = 100, MOST_GROUPS = 100, MOST_REPEATS = 1000 };
enum { NODE_FUEL = 40, KNOWN_CLASSES = 16, KNOWN_LETTERS = 256 };

/* A set that the pattern has spelled before, and so need not be built again. */
typedef struct known_set {
    dt_char_set *set;
    const char *spelling; /* Of a class. */
    uint32_t key;         /* The size of that, or the letter, with the flags above it. */
} known_set;

typedef struct pattern_parser {
    dt_regex *regex;
    dt_set_builder *sets;
    dt_arena *nodes;
    const char *start, *at, *end;
    uint32_t flags, depth, node_count, class_count;
    bool is_quoting; /* Between \Q and \E. */
    dt_status status;
    dt_error *error;
    known_set classes[KNOWN_CLASSES], letters[KNOWN_LETTERS];
} pattern_parser;

static void *stop_parsing(pattern_parser *p, dt_status status) {
    p->status = status;
    p->at = p->end;
    return NULL;
}

static void *refuse(pattern_parser *p, const char *place, const char *problem) {
    if (p->status != DT_OK) return NULL;
    return stop_parsing(p, dt_fail(p->error, DT_BAD_DATA, "%s, at character %u of the pattern: %s", problem,
                                   (unsigned)dt_utf8_count(p->start, (size_t)(place - p->start)) + 1,
                                   dt_quote((dt_slice){place, (size_t)(p->end - place)}).text));
}

static void *check_memory(pattern_parser *p, void *allocated) {
    if (p->status != DT_OK) return NULL;
    return allocated ? allocated : stop_parsing(p, dt_fail_memory(p->nodes->memory, p->error));
}

static bool is_next(const pattern_parser *p, const char *text) {
    if (p->at == p->end || *p->at != *text) return false;
    return (size_t)(p->end - p->at) >= strlen(text) && memcmp(p->at, text, strlen(text)) == 0;
}

static bool take(pattern_parser *p, const char *text) {
    if (!is_next(p, text)) return false;
    p->at += strlen(text);
    return true;
}

static bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

static uint32_t take_character(pattern_parser *p) {
    uint32_t character = 0;
    if (p->at < p->end) p->at += dt_utf8_decode(p->at, (size_t)(p->end - p->at), &character);
    return character;
}

/* The text before the next `close`, which is taken too. Its data is NULL when there is none. */
static dt_slice take_until(pattern_parser *p, char close) {
    const char *start = p->at, *found = memchr(start, close, (size_t)(p->end - start));
    if (!found) return (dt_slice){0};
    p->at = found + 1;
    return (dt_slice){start, (size_t)(found - start)};
}

/* ---- Nodes ---- */

static dt_pattern *resize(pattern_parser *p, dt_pattern *node, uint32_t size, const char *place) {
    if (size > MOST_SIZE || p->node_count > 2 * MOST_SIZE)
        return refuse(p, place, "the pattern has more than 10,000 steps once its repeats are written out");
    if (node) node->size = (uint16_t)size;
    return node;
}

static dt_pattern *new_pattern(pattern_parser *p, dt_pattern_kind kind, uint32_t size) {
    dt_pattern *node = check_memory(p, dt_arena_alloc(p->nodes, 1, sizeof *node));
    if (node) *node = (dt_pattern){(uint8_t)kind, .can_be_empty = kind != DT_PATTERN_SET};
    p->sets->work += NODE_FUEL;
    p->node_count++;
    return resize(p, node, size, p->at);
}

static dt_pattern *new_assertion(pattern_parser *p, uint8_t assertion) {
    dt_pattern *node = new_pattern(p, DT_PATTERN_ASSERTION, 1);
    if (node) node->assertion = assertion;
    p->regex->assertions |= assertion;
    return node;
}

static dt_pattern *new_set(pattern_parser *p, dt_char_set *set) {
    dt_pattern *node = check_memory(p, set) ? new_pattern(p, DT_PATTERN_SET, 1) : NULL;
    if (node) node->set = set;
    return node;
}

/* ---- Characters and classes ---- */

static uint32_t key_of(const pattern_parser *p, size_t value) { return p->flags << 24 | (uint32_t)value; }

static void complete_class(pattern_parser *p, size_t start, bool is_negated) {
    if (p->flags & DT_REGEX_IGNORES_CASE) dt_set_add_other_cases(p->sets, start);
    if (is_negated) dt_set_negate(p->sets, start);
    if (p->sets->work > DT_REGEX_MOST_WORK) refuse(p, p->at, DT_REGEX_TOO_MANY_CLASSES);
}

static dt_pattern *new_letter(pattern_parser *p, uint32_t letter) {
    known_set *known = &p->letters[letter % KNOWN_LETTERS];
    if (!known->set || known->key != key_of(p, letter)) {
        dt_set_add(p->sets, letter, letter);
        complete_class(p, 0, false);
        *known = (known_set){dt_set_finish(p->sets), .key = key_of(p, letter)};
    }
    return new_set(p, known->set);
}

/* Takes up to `most` digits, and returns how many. */
static int take_digits(pattern_parser *p, int base, int most, uint32_t *value) {
    int count = 0;
    *value = 0;
    for (int digit; count < most && p->at < p->end && (digit = dt_ascii_hex_value(*p->at)) >= 0 && digit < base;
         p->at++) {
        *value = DT_MIN(*value * (uint32_t)base + (uint32_t)digit, DT_LAST_CHARACTER + 1);
        count++;
    }
    return count;
}

static const char *problem_of_escape(char letter) {
    if (is_one_of(letter, "123456789gk"))
        return "backreferences are not supported, since they cannot match in linear time";
    if (letter == 'Z') return "\\Z is not supported; the end of the text is \\z";
    if (letter == 'u') return "\\u is not supported; write a character's number as in \\x{20AC}";
    if (letter == 'x') return "\\x takes two hexadecimal digits, or a character's number as in \\x{20AC}";
    if (letter == 'C') return "\\C is not supported, since it could match a part of a character";
    return "this escape is not known; a backslash itself is \\\\";
}

/* A character as it stands, or an escape for one. */
static uint32_t parse_character(pattern_parser *p) {
    static const char letters[] = "afnrtv", controls[] = "\a\f\n\r\t\v";
    const char *start = p->at;
    if (!take(p, "\\")) return take_character(p);
    char letter = p->at < p->end ? *p->at : 'e';
    uint32_t value;
    if (take(p, "x{")) {
        if (take_digits(p, 16, MOST_BYTES, &value) && value <= DT_LAST_CHARACTER && take(p, "}")) return value;
    } else if (take(p, "x")) {
        if (take_digits(p, 16, 2, &value) == 2) return value;
    } else if (dt_ascii_is_digit(letter)) {
        if (take_digits(p, 8, 3, &value) > (letter != '0')) return value;
    } else if (is_one_of(letter, letters)) {
        p->at++;
        return (uint8_t)controls[strchr(letters, letter) - letters];
    } else if ((uint8_t)letter < 0x80 && !dt_ascii_is_letter(letter)) {
        return take_character(p);
    }
    refuse(p, start, problem_of_escape(letter));
    return 0;
}

static bool is_class_escape_next(const pattern_parser *p) {
    return p->end - p->at >= 2 && *p->at == '\\' && is_one_of(p->at[1], "dDsSwWpP");
}

/* Such as \d and \p{Greek}. */
static void parse_class_escape(pattern_parser *p) {
    const char *start = p->at;
    size_t mark = dt_set_mark(p->sets);
    char letter = dt_ascii_lower(start[1]);
    bool is_negated = letter != start[1];
    p->at += 2;
    if (letter == 'p') {
        bool has_braces = take(p, "{");
        is_negated ^= has_braces && take(p, "^");
        dt_slice name = has_braces ? take_until(p, '}') : (dt_slice){p->at, p->at < p->end};
        if (!has_braces) p->at += name.size;
        if (!dt_set_add_property(p->sets, name))
            refuse(p, start,
                   "this is not a general category, such as \\p{Lu}, or a supported script, such as \\p{Greek}");
    } else {
        dt_set_add_ascii_class(p->sets, (dt_slice){&letter, 1});
    }
    complete_class(p, mark, is_negated);
}

/* Such as [:alpha:]. False, taking nothing, if what comes next has not that shape. */
static bool parse_posix_class(pattern_parser *p) {
    const char *start = p->at;
    if (!take(p, "[:")) return false;
    bool is_negated = take(p, "^");
    dt_slice name = take_until(p, ':');
    if (!name.data || !take(p, "]")) {
        p->at = start;
        return false;
    }
    size_t mark = dt_set_mark(p->sets);
    if (name.size < 2 || !dt_set_add_ascii_class(p->sets, name)) refuse(p, start, "there is no such POSIX class");
    complete_class(p, mark, is_negated);
    return true;
}

static void parse_brackets(pattern_parser *p) {
    const char *start = p->at++;
    bool is_negated = take(p, "^");
    do {
        const char *item = p->at;
        if (p->at == p->end) {
            refuse(p, start, "this [ is never closed");
            return;
        }
        if (is_class_escape_next(p)) {
            parse_class_escape(p);
        } else if (!parse_posix_class(p)) {
            uint32_t first = parse_character(p), last = first;
            if (p->end - p->at >= 2 && !is_next(p, "-]") && take(p, "-")) last = parse_character(p);
            if (last < first) refuse(p, item, "this range goes backward");
            dt_set_add(p->sets, first, last);
        }
    } while (!take(p, "]"));
    complete_class(p, 0, is_negated);
}

static dt_pattern *parse_class(pattern_parser *p) {
    const char *start = p->at;
    for (const known_set *known = p->classes; known < p->classes + KNOWN_CLASSES && known->set; known++) {
        size_t size = known->key & 0xFFFFFF;
        if (known->key != key_of(p, size) || size > (size_t)(p->end - start) ||
            memcmp(start, known->spelling, size) != 0)
            continue;
        p->at += size;
        return new_set(p, known->set);
    }
    if (take(p, ".")) {
        if (!(p->flags & DT_REGEX_DOT_IS_ANY)) dt_set_add(p->sets, '\n', '\n');
        dt_set_negate(p->sets, 0);
    } else {
        (*start == '[' ? parse_brackets : parse_class_escape)(p);
    }
    if (p->status != DT_OK) return NULL;
    dt_char_set *set = dt_set_finish(p->sets);
    p->classes[p->class_count++ % KNOWN_CLASSES] = (known_set){set, start, key_of(p, (size_t)(p->at - start))};
    return new_set(p, set);
}

/* ---- Groups ---- */

static dt_pattern *parse_choice(pattern_parser *p);

/* After "(?". Takes the flags, and the ":" or ")" that follows them. */
static void parse_flags(pattern_parser *p, const char *start) {
    static const char letters[] = "ismU"; /* In the order of their bits. */
    bool clears = false;
    for (; p->at < p->end && (is_one_of(*p->at, letters) || (*p->at == '-' && !clears)); p->at++) {
        uint32_t flag = *p->at == '-' ? 0 : 1U << (strchr(letters, *p->at) - letters);
        clears |= !flag;
        p->flags = clears ? p->flags & ~flag : p->flags | flag;
    }
    if (p->at[-1] == '-' || !(take(p, ":") || take(p, ")")))
        refuse(p, start, "(? takes the flags i, m, s and U, or a name as in (?<name>...)");
}

static void add_group(pattern_parser *p, const char *start, bool is_named) {
    dt_regex *regex = p->regex;
    dt_slice name = is_named ? take_until(p, '>') : (dt_slice){0};
    bool is_word = name.size > 0;
    for (size_t i = 0; i < name.size; i++)
        is_word &= dt_regex_is_word_byte(name.data[i]) || (uint8_t)name.data[i] >= 0x80;
    if (is_named && !is_word) refuse(p, start, "a group's name has letters, digits and _, and ends with >");
    if (regex->group_count == MOST_GROUPS) refuse(p, start, "the pattern has more than 100 groups; (?:...) is not one");
    dt_slice *names = check_memory(p, dt_arena_extend(&regex->arena, regex->names, regex->group_count, sizeof *names));
    if (!names) return;
    regex->names = names;
    names[regex->group_count] = dt_arena_copy(&regex->arena, name);
    if (!names[regex->group_count++].data) check_memory(p, NULL);
}

/* NULL also for flags that stand alone, which last to the end of the group around them. */
static dt_pattern *parse_group(pattern_parser *p) {
    const char *start = p->at++;
    uint32_t outer_flags = p->flags, group = 0;
    if (is_next(p, "?=") || is_next(p, "?!") || is_next(p, "?<=") || is_next(p, "?<!"))
        return refuse(p, start,
                      "lookahead and lookbehind are not supported; match the neighbour too, and take a group");
    if (is_next(p, "?P=")) return refuse(p, start, problem_of_escape('k'));
    if (is_next(p, "?>")) return refuse(p, start, "atomic groups are not supported, nor needed for speed");
    bool is_named = take(p, "?P<") || take(p, "?<");
    if (!is_named && take(p, "?")) {
        parse_flags(p, start);
        if (p->at[-1] == ')') return NULL;
    } else {
        add_group(p, start, is_named);
        group = p->regex->group_count;
    }
    if (++p->depth > MOST_DEPTH) return refuse(p, start, "the pattern is nested more than 100 levels deep");
    dt_pattern *inside = parse_choice(p);
    p->depth--;
    p->flags = outer_flags;
    if (!inside || !take(p, ")")) return refuse(p, start, "this ( is never closed");
    if (!group) return inside;
    dt_pattern *node = new_pattern(p, DT_PATTERN_GROUP, inside->size + 2U);
    if (node)
        *node = (dt_pattern){node->kind, inside->can_be_empty, .size = node->size, .group = (uint16_t)group,
                             .parts = inside};
    return node;
}

/* ---- Repeats ---- */

static bool take_count(pattern_parser *p, uint32_t *count) {
    const char *start = p->at;
    int digits = take_digits(p, 10, 9, count);
    return digits == 1 || (digits > 1 && *start != '0');
}

/* False, taking nothing, unless an operator of repetition comes next. Other braces stand for themselves. */
static bool take_repeat(pattern_parser *p, uint32_t *min, uint32_t *max) {
    const char *start = p->at;
    if (p->is_quoting || p->at == p->end) return false;
    if (*start == '*' || *start == '+' || *start == '?') {
        *min = *p->at++ == '+';
        *max = *start == '?' ? 1 : UINT32_MAX;
        return true;
    }
    if (take(p, "{") && take_count(p, min)) {
        *max = take(p, ",") ? UINT32_MAX : *min;
        if (take(p, "}") || (*max == UINT32_MAX && take_count(p, max) && take(p, "}"))) return true;
    }
    p->at = start;
    return false;
}

/* As compile.c writes it. */
static uint32_t size_of_repeat(const dt_pattern *repeat) {
    uint32_t min = repeat->min, max = repeat->max, size = repeat->parts->size;
    if (dt_pattern_is_span(repeat)) return min + 1;
    if (max == DT_REGEX_UNBOUNDED) return min ? min * size + 1 : size + 2;
    return max ? max * size + max - min : 1;
}

static dt_pattern *parse_repeat(pattern_parser *p, dt_pattern *part) {
    const char *start = p->at;
    uint32_t min, max;
    if (!take_repeat(p, &min, &max)) return part;
    bool is_lazy = take(p, "?") != ((p->flags & DT_REGEX_UNGREEDY) != 0);
    if (min > MOST_REPEATS || (max > MOST_REPEATS && max != UINT32_MAX))
        return refuse(p, start, "a repeat counts to 1,000 at most");
    if (max < min) return refuse(p, start, "this repeat's counts go backward");
    if (is_next(p, "+")) return refuse(p, start, "possessive repeats are not supported, nor needed for speed");
    if (take_repeat(p, &(uint32_t){0}, &(uint32_t){0}))
        return refuse(p, start, "to repeat a repeat, put it in (?:...)");
    dt_pattern *node = new_pattern(p, DT_PATTERN_REPEAT, 0);
    if (!node) return NULL;
    *node = (dt_pattern){node->kind,
                         !min || part->can_be_empty,
                         is_lazy,
                         .min = (uint16_t)min,
                         .max = (uint16_t)DT_MIN(max, DT_REGEX_UNBOUNDED),
                         .parts = part};
    p->regex->has_empty_loop |= max == UINT32_MAX && part->can_be_empty;
    return resize(p, node, size_of_repeat(node), start);
}

/* ---- Sequences and choices ---- */

/* NULL also for what only changes how the rest is read. */
static dt_pattern *parse_atom(pattern_parser *p) {
    const char *start = p->at;
    if (p->is_quoting) {
        dt_pattern *letter = new_letter(p, take_character(p));
        p->is_quoting = p->flags & DT_REGEX_LITERAL || !take(p, "\\E");
        return letter;
    }
    bool is_multiline = p->flags & DT_REGEX_MULTILINE;
    if (*start == '(') return parse_group(p);
    if (*start == '[' || *start == '.' || is_class_escape_next(p)) return parse_class(p);
    if (take(p, "^")) return new_assertion(p, is_multiline ? DT_AT_LINE_START : DT_AT_TEXT_START);
    if (take(p, "$")) return new_assertion(p, is_multiline ? DT_AT_LINE_END : DT_AT_TEXT_END);
    if (*start == '\\') {
        if (take(p, "\\A")) return new_assertion(p, DT_AT_TEXT_START);
        if (take(p, "\\z")) return new_assertion(p, DT_AT_TEXT_END);
        if (take(p, "\\b")) return new_assertion(p, DT_AT_WORD_EDGE);
        if (take(p, "\\B")) return new_assertion(p, DT_AT_NO_WORD_EDGE);
        if (take(p, "\\Q")) {
            p->is_quoting = !take(p, "\\E");
            return NULL;
        }
    }
    if (take_repeat(p, &(uint32_t){0}, &(uint32_t){0}))
        return refuse(p, start, "there is nothing to repeat; put \\ before the character to match it");
    return new_letter(p, parse_character(p));
}

/* The parts of a sequence or a choice as they come. */
typedef struct part_list {
    dt_pattern *first, *last;
    uint32_t size, count, empty_count;
} part_list;

static void add_part(pattern_parser *p, part_list *list, dt_pattern *part) {
    if (!part) return;
    *(list->last ? &list->last->next : &list->first) = part;
    list->last = part;
    list->count++;
    list->empty_count += part->can_be_empty;
    resize(p, NULL, list->size += part->size, p->at);
}

static dt_pattern *join_parts(pattern_parser *p, const part_list *list, dt_pattern_kind kind) {
    if (p->status != DT_OK) return NULL;
    if (list->count <= 1) return list->count ? list->first : new_pattern(p, DT_PATTERN_EMPTY, 1);
    bool is_choice = kind == DT_PATTERN_CHOICE;
    dt_pattern *node = new_pattern(p, kind, list->size + (is_choice ? 2 * (list->count - 1) : 0));
    if (!node) return NULL;
    node->parts = list->first;
    node->can_be_empty = list->empty_count >= (is_choice ? 1 : list->count);
    return node;
}

static dt_pattern *parse_choice(pattern_parser *p) {
    part_list choices = {0};
    do {
        part_list sequence = {0};
        while (p->at < p->end && (p->is_quoting || (*p->at != '|' && *p->at != ')'))) {
            dt_pattern *atom = parse_atom(p);
            if (atom) add_part(p, &sequence, parse_repeat(p, atom));
        }
        add_part(p, &choices, join_parts(p, &sequence, DT_PATTERN_SEQUENCE));
    } while (take(p, "|"));
    return join_parts(p, &choices, DT_PATTERN_CHOICE);
}

dt_status dt_regex_parse(dt_regex *regex, dt_slice pattern, uint32_t flags, dt_set_builder *sets, dt_arena *nodes,
                         dt_pattern **out, dt_error *error) {
    if (pattern.size > MOST_BYTES)
        return dt_fail(error, DT_BAD_DATA, "the pattern is longer than 30,000 bytes; split it into several");
    pattern_parser p = {regex,         sets,
                        nodes,         pattern.data,
                        pattern.data,  pattern.data + pattern.size,
                        flags,         .is_quoting = flags & DT_REGEX_LITERAL,
                        .error = error};
    part_list whole = {0};
    if (flags & DT_REGEX_MATCHES_WHOLE) add_part(&p, &whole, new_assertion(&p, DT_AT_TEXT_START));
    add_part(&p, &whole, parse_choice(&p));
    if (p.at < p.end) refuse(&p, p.at, "this ) closes nothing");
    if (flags & DT_REGEX_MATCHES_WHOLE) add_part(&p, &whole, new_assertion(&p, DT_AT_TEXT_END));
    *out = join_parts(&p, &whole, DT_PATTERN_SEQUENCE);
    return p.status;
}
