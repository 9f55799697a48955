/* lexer.c: see lexer.h. */
#include "sql/lexer.h"

#include "base/utf8.h"

static bool starts_word(char c) { return dt_ascii_is_letter(c) || c == '_' || (uint8_t)c >= 0x80; }
static bool continues_word(char c) { return starts_word(c) || dt_ascii_is_digit(c) || c == '$'; }
static bool sees_digit(const char *at, const char *end) { return at < end && dt_ascii_is_digit(*at); }

static bool sees(const char *at, const char *end, const char *text) {
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Stops at a comment that has no end. */
static const char *skip_blanks(const char *at, const char *end) {
    for (;;) {
        while (at < end && dt_ascii_is_space(*at)) at++;
        if (sees(at, end, "--")) {
            while (at < end && *at != '\n') at++;
            continue;
        }
        if (!sees(at, end, "/*")) return at;
        const char *close = at + 2;
        while (close < end && !sees(close, end, "*/")) close++;
        if (close == end) return at;
        at = close + 2;
    }
}

static const char *skip_digits(const char *at, const char *end) {
    while (sees_digit(at, end)) at += sees(at + 1, end, "_") && sees_digit(at + 2, end) ? 2 : 1;
    return at;
}

static const char *skip_number(const char *at, const char *end) {
    at = skip_digits(at, end);
    if (sees(at, end, ".")) at = skip_digits(at + 1, end);
    if (at == end || dt_ascii_lower(*at) != 'e') return at;
    const char *exponent = at + 1 + (sees(at + 1, end, "+") || sees(at + 1, end, "-"));
    return sees_digit(exponent, end) ? skip_digits(exponent, end) : at;
}

/* A quote inside is written twice. NULL when there is no closing one. */
static const char *skip_quoted(const char *at, const char *end) {
    char quote = *at;
    while (at < end && *at == quote) {
        at = memchr(at + 1, quote, (size_t)(end - at - 1));
        if (!at) return NULL;
        at++;
    }
    return at;
}

static size_t symbol_size(const char *at, const char *end) {
    static const char symbols[][4] = {
        "->>", "->", "::", ":=", "||", "//", "**", "<=", ">=", "<>", "!=", "==", "~=", "&&", "<<", ">>", "!~"};
    for (size_t i = 0; i < DT_COUNT_OF(symbols); i++)
        if (sees(at, end, symbols[i])) return strlen(symbols[i]);
    return 1;
}

static dt_token token_of(dt_token_kind kind, const char *start, const char *stop) {
    return (dt_token){kind, {start, (size_t)(stop - start)}};
}

dt_token dt_token_read(const char *at, const char *end) {
    const char *start = at = skip_blanks(at, end);
    if (at == end) return token_of(DT_TOKEN_END, end, end);
    if (starts_word(*at)) {
        while (at < end && continues_word(*at)) at++;
        return token_of(DT_TOKEN_WORD, start, at);
    }
    if (sees_digit(at + (*at == '.'), end)) return token_of(DT_TOKEN_NUMBER, start, skip_number(at, end));
    if (*at == '\'' || *at == '"') {
        at = skip_quoted(at, end);
        if (!at) return token_of(DT_TOKEN_UNCLOSED, start, end);
        return token_of(*start == '"' ? DT_TOKEN_QUOTED : DT_TOKEN_STRING, start, at);
    }
    if (sees(at, end, "/*")) return token_of(DT_TOKEN_UNCLOSED, start, end);
    return token_of(DT_TOKEN_SYMBOL, start, at + symbol_size(at, end));
}

bool dt_token_is(dt_token token, const char *text) { return dt_slice_is_in_any_case(token.text, text); }

bool dt_is_bare_name(dt_slice name) {
    dt_token token = dt_token_read(name.data, name.data + name.size);
    return token.kind == DT_TOKEN_WORD && token.text.size == name.size;
}
