/* like.c: `like`. A pattern is pieces with % between them. The first and the last are anchored, and each other one is
 * taken at its first match, which is always safe: so nothing is ever tried twice. */
/* Optimise: rows */
#include "base/utf8.h"
#include "expr/function.h"
#include "expr/functions/search.h"

/* In a compiled pattern, % and _ are bytes that UTF-8 never has, so there are no escapes. */
#define ANY_TEXT ((char)0xFF)
#define ANY_CHARACTER ((char)0xFE)

/* Within this, trying a piece with _ at each place is quick enough. */
enum { SHORT_TEXT_BYTES = 256 };

typedef struct pattern {
    dt_string bytes;
    dt_slice head, middle, tail; /* Before the first %, from there to the last one with it, and after that. */
    uint64_t *fits; /* Made when first needed: for each byte, a bit for each place in `middle` that has it. */
    uint64_t work;  /* Beyond one pass over the text. */
    bool has_any_text, has_any_character, has_no_memory;
} pattern;

static void find_pieces(pattern *compiled) {
    dt_slice all = dt_string_slice(&compiled->bytes);
    const char *first = memchr(all.data, ANY_TEXT, all.size), *end = all.data + all.size, *tail = end;
    compiled->has_any_text = first != NULL;
    compiled->has_any_character = memchr(all.data, ANY_CHARACTER, all.size) != NULL;
    compiled->head = all;
    if (!first) return;
    while (tail[-1] != ANY_TEXT) tail--;
    compiled->head.size = (size_t)(first - all.data);
    compiled->middle = (dt_slice){first + 1, (size_t)(tail - first - 1)};
    compiled->tail = (dt_slice){tail, (size_t)(end - tail)};
}

static bool compile(dt_call *call, uint32_t row, pattern *compiled) {
    dt_slice text = dt_call_text(call, 1, row),
             escape = dt_call_has(call, 2) ? dt_call_text(call, 2, row) : dt_slice_of("");
    if (escape.size > 1) {
        dt_call_fail(call, row, DT_BAD_DATA, "the escape is not one ASCII character", NULL);
        return false;
    }
    compiled->bytes.size = 0;
    dt_free(compiled->fits);
    compiled->fits = NULL;
    char *out = dt_string_room(&compiled->bytes, text.size + 1);
    if (!out) {
        dt_call_no_memory(call);
        return false;
    }
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (!escape.size || c != escape.data[0]) {
            out[compiled->bytes.size++] = c == '%' ? ANY_TEXT : c == '_' ? ANY_CHARACTER : c;
        } else if (++i < text.size) {
            out[compiled->bytes.size++] = text.data[i];
        } else {
            dt_call_fail(call, row, DT_BAD_DATA, "the pattern ends with its escape character", NULL);
            return false;
        }
    }
    find_pieces(compiled);
    return true;
}

/* Where the piece ends, if it starts at `at`; else NULL. */
static const char *match_forward(const char *at, const char *end, dt_slice piece) {
    for (size_t i = 0; i < piece.size; i++) {
        if (at == end || (piece.data[i] != *at && piece.data[i] != ANY_CHARACTER)) return NULL;
        at++;
        while (piece.data[i] == ANY_CHARACTER && at < end && dt_utf8_is_continuation(*at)) at++;
    }
    return at;
}

/* Where the piece starts, if it ends at `at`; else NULL. */
static const char *match_backward(const char *start, const char *at, dt_slice piece) {
    for (size_t i = piece.size; i--;) {
        if (at == start || (piece.data[i] != at[-1] && piece.data[i] != ANY_CHARACTER)) return NULL;
        at--;
        while (piece.data[i] == ANY_CHARACTER && at > start && dt_utf8_is_continuation(*at)) at--;
    }
    return at;
}

/* A last row follows those of the bytes, as scratch space. */
static bool tabulate(pattern *compiled, size_t words) {
    dt_slice middle = compiled->middle;
    uint64_t *fits = compiled->fits = dt_alloc_zeroed(compiled->bytes.memory, (256 + 1) * words * sizeof *fits);
    compiled->has_no_memory = !fits;
    for (size_t i = 0; fits && i < middle.size; i++)
        fits[(uint8_t)middle.data[i] * words + i / 64] |= UINT64_C(1) << (i % 64);
    return fits != NULL;
}

/* Baeza-Yates and Gonnet's shift-and: a bit of `matched` says that the piece up to that place ends here. No byte fits
 * the % after a piece, so nothing spills into the next. Returns NULL with `has_no_memory` set when it has no room. */
static const char *match_by_bits(pattern *compiled, const char *at, const char *end, dt_slice piece) {
    size_t words = dt_bitmap_words(compiled->middle.size);
    if (!compiled->fits && !tabulate(compiled, words)) return NULL;
    size_t place = (size_t)(piece.data - compiled->middle.data), first = place % 64, last = first + piece.size - 1;
    uint64_t *fits = compiled->fits + place / 64, *matched = fits + 256 * words;
    const uint64_t *any = fits + (uint8_t)ANY_CHARACTER * words;
    memset(matched, 0, (last / 64 + 1) * sizeof *matched);
    if (last < 64) { /* Over ASCII, the usual piece stays in a register. */
        uint64_t bits = 0;
        for (; at < end && !((bits >> last & 1) | (uint8_t)*at >> 7); at++)
            bits = (bits << 1 | UINT64_C(1) << first) & (fits[(uint8_t)*at * words] | *any);
        *matched = bits;
    }
    for (; at < end && !(dt_bit(matched, last) && !dt_utf8_is_continuation(*at)); at++) {
        const uint64_t *literal = fits + (uint8_t)*at * words;
        uint64_t continues = dt_utf8_is_continuation(*at) ? UINT64_MAX : 0, carry = UINT64_C(1) << first;
        for (size_t word = 0; word <= last / 64; word++) {
            uint64_t before = matched[word], advanced = before << 1 | carry;
            matched[word] = (advanced & literal[word]) | (any[word] & ((before & continues) | (advanced & ~continues)));
            carry = before >> 63;
        }
    }
    return dt_bit(matched, last) ? at : NULL;
}

/* Where the first match of the piece ends, or NULL. */
static const char *match_anywhere(pattern *compiled, const char *at, const char *end, dt_slice piece) {
    if (!compiled->has_any_character || !memchr(piece.data, ANY_CHARACTER, piece.size)) {
        at = dt_search(at, end, piece);
        return at ? at + piece.size : NULL;
    }
    compiled->work += (uint64_t)(end - at) * (4 + piece.size / 32);
    if (end - at > SHORT_TEXT_BYTES) return match_by_bits(compiled, at, end, piece);
    for (; piece.size <= (size_t)(end - at); at++) {
        const char *after = dt_utf8_is_continuation(*at) ? NULL : match_forward(at, end, piece);
        if (after) return after;
    }
    return NULL;
}

static bool matches(pattern *compiled, dt_slice text) {
    const char *end = text.data + text.size, *at = match_forward(text.data, end, compiled->head);
    if (!at || !compiled->has_any_text) return at == end;
    end = match_backward(at, end, compiled->tail);
    if (!end) return false;
    for (const char *next = compiled->middle.data, *stop = next + compiled->middle.size; at && next < stop; next++) {
        dt_slice piece = {next, 0};
        for (; *next != ANY_TEXT; next++) piece.size++;
        at = match_anywhere(compiled, at, end, piece);
    }
    return at != NULL;
}

static void like(dt_call *call) {
    pattern compiled = {.bytes = {.memory = call->evaluation->memory}};
    bool varies = call->operands[1].mask || call->operands[2].mask, ready = false;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        if (varies || !ready) ready = compile(call, i, &compiled);
        call->result->ints[i] = ready && matches(&compiled, dt_call_text(call, 0, i));
        if (!compiled.work) continue;
        call->evaluation->work += compiled.work;
        compiled.work = 0;
        if (compiled.has_no_memory) dt_call_no_memory(call);
        dt_call_may_go_on(call);
    }
    dt_string_clear(&compiled.bytes);
    dt_free(compiled.fits);
}

const dt_function dt_like_functions[] = {
    {"like", DT_BOOL, {DT_TEXT, DT_TEXT}, DT_NEVER_FAILS, .kernel = like},
    {"like", DT_BOOL, {DT_TEXT, DT_TEXT, DT_TEXT}, .kernel = like},
    {0},
};
