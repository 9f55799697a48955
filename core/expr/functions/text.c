/* text.c: functions that measure, cut, search and join text. Positions count characters, from 1. */
/* Optimise: rows */
#include "base/utf8.h"
#include "expr/function.h"
#include "expr/functions/search.h"

static size_t count_characters(const dt_text *text) {
    const uint64_t tops = UINT64_C(0x8080808080808080);
    if (dt_text_is_inline(text) && !((text->words[0] | text->words[1]) & tops)) return text->size;
    return dt_utf8_count(dt_text_data(text), text->size);
}

static void length(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) out[i] = (int64_t)count_characters(dt_call_view(call, 0, i));
}

static void size_in_bytes(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) out[i] = dt_call_view(call, 0, i)->size;
}

/* ---- Cutting ---- */

/* No text is this long, and sums of two such numbers do not overflow. */
static int64_t bounded(int64_t position) { return DT_MAX(DT_MIN(position, INT64_C(1) << 40), -(INT64_C(1) << 40)); }

enum { SUBSTRING, LEFT, RIGHT };

static void cut(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        int64_t count = (int64_t)count_characters(dt_call_view(call, 0, i)), n = bounded(dt_call_int(call, 1, i));
        int64_t first = 0, end = count; /* Either may lie outside the text. */
        if (call->variant == LEFT) {
            end = n < 0 ? count + n : n;
        } else if (call->variant == RIGHT) {
            first = n < 0 ? -n : count - n;
        } else {
            first = n < 0 ? count + n : n - 1;
            int64_t wanted = dt_call_has(call, 2) ? bounded(dt_call_int(call, 2, i)) : count - DT_MIN(first, 0);
            end = first + DT_MAX(wanted, 0);
            first += DT_MIN(wanted, 0);
        }
        size_t from = (size_t)DT_MIN(DT_MAX(first, 0), count),
               size = (size_t)DT_MIN(DT_MAX(end, (int64_t)from), count) - from;
        if ((size_t)count != text.size) {
            from = dt_utf8_offset(text.data, text.size, from);
            size = dt_utf8_offset(text.data + from, text.size - from, size);
        }
        dt_call_set_part(call, i, (dt_slice){text.data + from, size});
    }
}

/* Unicode's space separators. Tabs and line ends are not among them. */
static bool is_space(dt_slice character) {
    if (character.size == 1) return character.data[0] == ' ';
    uint32_t code;
    dt_utf8_decode(character.data, character.size, &code);
    return code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x202F || code == 0x205F ||
           code == 0x3000;
}

static bool is_trimmed(const dt_call *call, uint32_t row, dt_slice character) {
    if (!dt_call_has(call, 1)) return is_space(character);
    dt_slice set = dt_call_text(call, 1, row);
    return dt_search(set.data, set.data + set.size, character) != NULL;
}

enum { AT_START = 1, AT_END = 2 };

static void trim(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        while (call->variant & AT_START && text.size) {
            size_t size = 1;
            while (size < text.size && dt_utf8_is_continuation(text.data[size])) size++;
            if (!is_trimmed(call, i, (dt_slice){text.data, size})) break;
            text = (dt_slice){text.data + size, text.size - size};
        }
        while (call->variant & AT_END && text.size) {
            size_t last = text.size - 1;
            while (last && dt_utf8_is_continuation(text.data[last])) last--;
            if (!is_trimmed(call, i, (dt_slice){text.data + last, text.size - last})) break;
            text.size = last;
        }
        dt_call_set_part(call, i, text);
    }
}

/* ---- Searching ---- */

static void find(dt_call *call) {
    int64_t *out = call->result->ints;
    bool wants_position = call->result->type == DT_INT64;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        const char *found = dt_search(text.data, text.data + text.size, dt_call_text(call, 1, i));
        out[i] = found != NULL;
        if (found && wants_position) out[i] += (int64_t)dt_utf8_count(text.data, (size_t)(found - text.data));
    }
}

static void has_affix(dt_call *call) {
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_slice text = dt_call_text(call, 0, i), affix = dt_call_text(call, 1, i);
        out[i] = affix.size <= text.size && memcmp(text.data + (call->variant == AT_END ? text.size - affix.size : 0),
                                                   affix.data, affix.size) == 0;
    }
}

/* ---- Building ---- */

static char *put(char *out, const char *text, size_t size) {
    dt_text_copy_bytes(out, text, size);
    return out + size;
}

static void concatenate(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice a = dt_call_text(call, 0, i), b = dt_call_text(call, 1, i);
        char *out = dt_call_room(call, i, (uint64_t)a.size + b.size);
        if (!out) return;
        put(put(out, a.data, a.size), b.data, b.size);
        dt_call_commit(call, i, a.size + b.size);
    }
}

static void replace(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i), old = dt_call_text(call, 1, i), with = dt_call_text(call, 2, i);
        const char *end = text.data + text.size, *at = text.data;
        const char *first = old.size ? dt_search(at, end, old) : NULL;
        uint64_t most = text.size;
        for (const char *found = first; found && with.size > old.size; found = dt_search(found + old.size, end, old))
            most += with.size - old.size;
        char *start = dt_call_room(call, i, most), *out = start;
        if (!start) return;
        for (const char *found = first; found; found = dt_search(at, end, old)) {
            out = put(put(out, at, (size_t)(found - at)), with.data, with.size);
            at = found + old.size;
        }
        dt_call_commit(call, i, (size_t)(put(out, at, (size_t)(end - at)) - start));
    }
}

/* The variant says where the filling goes. A text that is too long is cut at its end. */
static void pad(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i), filler = dt_call_text(call, 2, i);
        size_t wanted = (size_t)DT_MIN(DT_MAX(dt_call_int(call, 1, i), 0), INT32_MAX);
        size_t count = count_characters(dt_call_view(call, 0, i)), unit = count_characters(dt_call_view(call, 2, i));
        size_t missing = wanted - DT_MIN(count, wanted), copies = unit ? missing / unit : 0;
        if (missing && !unit) dt_call_fail(call, i, DT_BAD_DATA, "there is nothing to pad with", NULL);
        if (count > wanted) text.size = dt_utf8_offset(text.data, text.size, wanted);
        size_t rest = dt_utf8_offset(filler.data, filler.size, missing - copies * unit);
        char *start = dt_call_room(call, i, (uint64_t)copies * filler.size + rest + text.size), *out = start;
        if (!start) return;
        if (call->variant == AT_END) out = put(out, text.data, text.size);
        while (copies--) out = put(out, filler.data, filler.size);
        out = put(out, filler.data, rest);
        if (call->variant == AT_START) out = put(out, text.data, text.size);
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

const dt_function dt_text_functions[] = {
    {"length,len,char_length", DT_INT64, {DT_TEXT}, DT_NEVER_FAILS, .kernel = length},
    {"strlen,octet_length", DT_INT64, {DT_BYTES}, DT_NEVER_FAILS, .kernel = size_in_bytes},
    {"substr,substring", DT_TEXT, {DT_TEXT, DT_INT64}, DT_NEVER_FAILS, SUBSTRING, .kernel = cut},
    {"substr,substring", DT_TEXT, {DT_TEXT, DT_INT64, DT_INT64}, DT_NEVER_FAILS, SUBSTRING, .kernel = cut},
    {"left", DT_TEXT, {DT_TEXT, DT_INT64}, DT_NEVER_FAILS, LEFT, .kernel = cut},
    {"right", DT_TEXT, {DT_TEXT, DT_INT64}, DT_NEVER_FAILS, RIGHT, .kernel = cut},
    {"trim", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS | DT_KEEPS_SPELLING, AT_START | AT_END, .kernel = trim},
    {"trim", DT_TEXT, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, AT_START | AT_END, .kernel = trim},
    {"ltrim", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS | DT_KEEPS_SPELLING, AT_START, .kernel = trim},
    {"ltrim", DT_TEXT, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, AT_START, .kernel = trim},
    {"rtrim", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS | DT_KEEPS_SPELLING, AT_END, .kernel = trim},
    {"rtrim", DT_TEXT, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, AT_END, .kernel = trim},
    {"contains", DT_BOOL, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, .kernel = find},
    {"strpos,instr", DT_INT64, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, .kernel = find},
    {"starts_with", DT_BOOL, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, AT_START, .kernel = has_affix},
    {"ends_with", DT_BOOL, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, AT_END, .kernel = has_affix},
    {"||", DT_TEXT, {DT_SPELLED, DT_SPELLED}, .kernel = concatenate},
    {"||", DT_BYTES, {DT_BYTES, DT_BYTES}, .kernel = concatenate},
    {"replace", DT_TEXT, {DT_TEXT, DT_TEXT, DT_TEXT}, .kernel = replace},
    {"lpad", DT_TEXT, {DT_TEXT, DT_INT64, DT_TEXT}, 0, AT_START, .kernel = pad},
    {"rpad", DT_TEXT, {DT_TEXT, DT_INT64, DT_TEXT}, 0, AT_END, .kernel = pad},
    {0},
};
