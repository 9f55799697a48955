/* json_key.c: the key of a JSON value, in one pass and with no recursion.
 * Numbers go by their exact value, strings by their content, and objects by their members in the order of their names.
 * Kinds go as in jq: false, true, numbers, strings, arrays, objects. */
/* Optimise: rows */
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "types/key.h"

enum {
    IS_FALSE = 2,
    IS_TRUE,
    MINUS_INFINITY,
    NEGATIVE,
    ZERO,
    POSITIVE,
    PLUS_INFINITY,
    NOT_A_NUMBER,
    STRING,
    ARRAY,
    OBJECT
};

static void append_tag(dt_string *key, uint8_t tag) { dt_string_append(key, (dt_slice){(const char *)&tag, 1}); }

/* ---- Scalars ---- */

/* One that is too large to matter is cut down. */
static int64_t read_exponent(const char *at, const char *end) {
    const int64_t most = INT64_C(1) << 62;
    int64_t exponent = 0;
    if (at < end && dt_parse_int64(at + 1, (size_t)(end - at - 1), &exponent) == DT_NUMBER_OVERFLOW)
        exponent = at[1] == '-' ? -most : most;
    return DT_MAX(DT_MIN(exponent, most), -most);
}

/* Two to a byte, above the byte that ends them. The last is not zero. */
static char *write_digits(char *out, const char *at, const char *end) {
    while (at < end) {
        at += *at == '.';
        int pair = 10 * (*at++ - '0');
        at += at < end && *at == '.';
        *out++ = (char)(1 + pair + (at < end ? *at++ - '0' : 0));
    }
    *out = DT_KEY_END;
    return out + 1;
}

/* The sign, the exponent of the first digit that counts, and the digits. Below zero, those two are inverted. */
void dt_key_append_number(dt_string *key, dt_slice number) {
    const char *at = number.data, *end = at + number.size, *point = NULL;
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    const char *stop = at;
    for (; stop < end && (dt_ascii_is_digit(*stop) || *stop == '.'); stop++)
        if (*stop == '.') point = stop;
    if (stop == at) {
        append_tag(key, dt_ascii_lower(*at) == 'n' ? NOT_A_NUMBER : is_negative ? MINUS_INFINITY : PLUS_INFINITY);
        return;
    }
    int64_t exponent = read_exponent(stop, end);
    if (!point) point = stop;
    while (at < stop && *at <= '0') at++;
    while (at < stop && stop[-1] <= '0') stop--;
    char *start = dt_string_room(key, number.size / 2 + DT_KEY_INTEGER_MAX + 3), *out = start;
    if (!start) return;
    *out++ = (char)(at == stop ? ZERO : is_negative ? NEGATIVE : POSITIVE);
    if (at < stop) out = write_digits(dt_key_write_integer(out, exponent + (point - at) - (at < point)), at, stop);
    for (char *byte = start + 1; is_negative && byte < out; byte++) *byte = (char)~*byte;
    key->size += (size_t)(out - start);
}

static void append_string(dt_string *key, const dt_json_value *string) {
    char *out = dt_string_room(key, string->has_escapes ? 2 * string->size : string->size);
    if (!out) return;
    *out = STRING;
    if (string->has_escapes) {
        char *content = out + string->size;
        out = dt_key_write_text(out + 1, (dt_slice){content, dt_json_unescape(string, content, NULL)});
    } else { /* So it has no control characters either. */
        memcpy(out + 1, string->text + 1, string->size - 2);
        out += string->size;
        out[-1] = DT_KEY_END;
    }
    key->size = (size_t)(out - key->data);
}

static void append_scalar(dt_string *key, const dt_json_value *value) {
    if (value->kind == DT_JSON_STRING) {
        append_string(key, value);
    } else if (value->kind == DT_JSON_INTEGER || value->kind == DT_JSON_FLOAT) {
        dt_key_append_number(key, (dt_slice){value->text, value->size});
    } else {
        append_tag(key, value->kind == DT_JSON_NULL ? DT_KEY_NULL : value->kind == DT_JSON_TRUE ? IS_TRUE : IS_FALSE);
    }
}

/* ---- Arrays and objects ---- */

/* The stack has an entry for each open bracket, and above that of an object, one for each of its members so far. */
enum { MEMBER = 0 };

static dt_key_entry *top_of(const dt_string *stack) { return (dt_key_entry *)(void *)(stack->data + stack->size) - 1; }

static void push(dt_string *stack, const dt_string *key, uint32_t tag) {
    dt_key_entry entry = {(uint32_t)key->size, 0, tag};
    dt_string_append(stack, (dt_slice){(const char *)&entry, sizeof entry});
}

static void open_bracket(dt_string *stack, dt_string *key, uint8_t kind) {
    append_tag(key, kind);
    push(stack, key, kind);
    if (kind == OBJECT) push(stack, key, MEMBER);
}

static void sort_members(dt_string *key, dt_key_entry *members, size_t count) {
    size_t start = members[0].start, size = key->size - start;
    char *sorted = dt_string_room(key, size), *out = sorted;
    if (!sorted) return;
    dt_key_entries_sort(key->data, members, count);
    for (size_t i = 0; i < count; out += members[i++].size) memcpy(out, key->data + members[i].start, members[i].size);
    memcpy(key->data + start, sorted, size);
}

static void close_bracket(dt_string *stack, dt_string *key) {
    dt_key_entry *entry = top_of(stack);
    size_t count = 0;
    for (uint32_t end = (uint32_t)key->size; entry->tag == MEMBER; end = entry--->start, count++)
        entry->size = end - entry->start;
    if (count > 1) sort_members(key, entry + 1, count);
    stack->size -= (count + 1) * sizeof *entry;
    append_tag(key, DT_KEY_END);
}

/* Only a damaged file has invalid JSON. Its key stops at the fault. */
bool dt_key_append_json(dt_string *key, dt_slice json) {
    dt_string stack = {.memory = key->memory};
    dt_json_scanner scanner = dt_json_scan(json.data, json.size);
    scanner.takes_non_finite = true;
    dt_json_value value;
    bool is_null = false;
    while (!stack.failed && (scanner.at = dt_json_skip_space(scanner.at, scanner.end)) < scanner.end) {
        char next = *scanner.at;
        if (next == '[' || next == '{') {
            open_bracket(&stack, key, next == '[' ? ARRAY : OBJECT);
        } else if (stack.size && (next == ']' || next == '}')) {
            close_bracket(&stack, key);
        } else if (stack.size && (next == ',' || next == ':')) {
            if (next == ',' && top_of(&stack)->tag == MEMBER) push(&stack, key, MEMBER);
        } else if (dt_json_read_value(&scanner, &value)) {
            append_scalar(key, &value);
            is_null = !stack.size && value.kind == DT_JSON_NULL;
            continue;
        } else {
            break;
        }
        scanner.at++;
    }
    key->failed |= stack.failed;
    if (stack.data) dt_string_clear(&stack);
    return !is_null;
}
