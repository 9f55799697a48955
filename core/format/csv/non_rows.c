/* non_rows.c: one rule for each kind. A line that could be data stays a row. */
/* Optimise: rows */
#include "format/csv/non_rows.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "format/text/signature.h"

static bool skip_prefix(dt_slice *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
    *text = (dt_slice){text->data + size, text->size - size};
    return true;
}

static bool holds_only(dt_slice text, const char *bytes, char delimiter) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != delimiter && !(text.data[i] && strchr(bytes, text.data[i]))) return false;
    }
    return true;
}

/* Files that were joined with `cat` bring their padding and byte order marks along. */
static bool is_repeated_header(const dt_table_line *line) {
    dt_slice text = line->text;
    while (text.size > 0 && dt_is_padding(*text.data)) text = (dt_slice){text.data + 1, text.size - 1};
    skip_prefix(&text, "\xef\xbb\xbf");
    return line->header_size > 0 && text.size == line->header_size &&
           dt_hash_bytes(0, text.data, text.size) == line->header_hash;
}

static bool is_blank(const dt_table_line *line) {
    bool is_null_row = line->width == line->table_width && line->text.size == line->width - 1;
    if (!line->follows_count && (line->table_width == 1 || (is_null_row && line->dialect->has_null_rows))) return false;
    return holds_only(line->text, " \t", line->dialect->delimiter);
}

static bool is_comment(const dt_table_line *line) {
    dt_slice text = line->text;
    if (line->width == line->table_width || text.size == 0) return false;
    return *text.data == line->dialect->comment || (line->width == 1 && skip_prefix(&text, "# "));
}

static bool is_padding(const dt_table_line *line) {
    return line->text.size > 0 && dt_count_padding(line->text) == line->text.size;
}

bool dt_is_ruled_line(dt_slice text, char delimiter) {
    if (!holds_only(text, "-=+|: ", delimiter)) return false;
    for (size_t i = 1; i < text.size; i++) {
        if ((text.data[i] == '-' || text.data[i] == '=') && text.data[i - 1] == text.data[i]) return true;
    }
    return false;
}

bool dt_is_short_rule(const dt_table_line *line) {
    return line->text.size == 2 * (size_t)line->table_width - 1 &&
           holds_only(line->text, "-", line->dialect->delimiter);
}

/* Among the rows, `--,--` is two missing values. */
static bool is_rule(const dt_table_line *line) {
    if (line->dialect->has_short_rule && line->rows_above == 0 && dt_is_short_rule(line)) return true;
    bool is_in_place = line->rows_above == 0 || line->width != line->table_width;
    return is_in_place && dt_is_ruled_line(line->text, line->dialect->delimiter);
}

/* Reads a footer such as "(2 rows)". DT_UNKNOWN_ROW_COUNT for other text. */
static uint64_t read_row_count(dt_slice text) {
    static const char *const endings[] = {
        ")",          /* psql, Trino */
        " affected)", /* sqlcmd */
        " in set",    /* mysql, which goes on with a time */
        " selected",  /* SQL*Plus, Beeline */
    };
    /* In the languages of psql, each before any that it starts with. */
    static const char *const nouns[] = {"rows",
                                        "row(s)",
                                        "row",
                                        "Zeilen",
                                        "Zeile",
                                        "lignes",
                                        "ligne",
                                        "filas",
                                        "fila",
                                        "righe",
                                        "riga",
                                        "linhas",
                                        "linha",
                                        "rader",
                                        "rad",
                                        "\u0441\u0442\u0440\u043e\u043a\u0430",
                                        "\u0441\u0442\u0440\u043e\u043a\u0438",
                                        "\u0441\u0442\u0440\u043e\u043a",
                                        "\u884c\u8bb0\u5f55",
                                        "\u884c"};
    uint64_t count = 0;
    skip_prefix(&text, "(");
    size_t digits = 0;
    while (digits < DT_MIN(text.size, (size_t)12) && dt_ascii_is_digit(text.data[digits]))
        count = count * 10 + (uint64_t)(text.data[digits++] - '0');
    text = (dt_slice){text.data + digits, text.size - digits};
    if (digits == 0 || !skip_prefix(&text, " ")) return DT_UNKNOWN_ROW_COUNT;
    size_t noun = 0;
    while (noun < DT_COUNT_OF(nouns) && !skip_prefix(&text, nouns[noun])) noun++;
    if (noun == DT_COUNT_OF(nouns)) return DT_UNKNOWN_ROW_COUNT;
    for (size_t i = 0; i < DT_COUNT_OF(endings); i++) {
        if (skip_prefix(&text, endings[i]) && (text.size == 0 || *text.data == '.' || skip_prefix(&text, " (")))
            return count;
    }
    return DT_UNKNOWN_ROW_COUNT;
}

static bool is_row_count(const dt_table_line *line) {
    uint64_t count = line->width == 1 ? read_row_count(line->text) : DT_UNKNOWN_ROW_COUNT;
    /* In a table of one column, a blank line above the count has passed for a row. */
    bool agrees = count == line->rows_above || (line->table_width == 1 && count + 1 == line->rows_above);
    return count != DT_UNKNOWN_ROW_COUNT && (agrees || line->rows_above == DT_UNKNOWN_ROW_COUNT);
}

static bool is_remark(const dt_table_line *line) {
    static const char *const openings[] = {
        "Completion time: ", /* SQL Server Management Studio */
        "Time: ", "Zeit: ",  /* psql */
        "only showing top ", /* Spark */
    };
    if (!line->follows_count && (line->width > 1 || line->table_width == 1)) return false;
    for (size_t i = 0; i < DT_COUNT_OF(openings); i++) {
        dt_slice text = line->text;
        if (skip_prefix(&text, openings[i])) return text.size > 0 && dt_ascii_is_digit(*text.data);
    }
    return false;
}

static const struct {
    const char *name;
    bool (*matches)(const dt_table_line *line);
} rules[] = {{"repeated headers", is_repeated_header},
             {"blank lines", is_blank},
             {"comments", is_comment},
             {"padding", is_padding},
             {"ruled lines", is_rule},
             {"a row count", is_row_count},
             {"a client's remarks", is_remark}};

dt_non_rows dt_kind_of_non_row(const dt_table_line *line) {
    for (uint32_t i = 0; i < DT_COUNT_OF(rules); i++) {
        if (rules[i].matches(line)) return 1U << i;
    }
    return 0;
}

bool dt_may_be_non_row(dt_slice text) {
    return (text.size > 0 && dt_count_padding(text) == text.size) || dt_is_ruled_line(text, ' ') ||
           read_row_count(text) != DT_UNKNOWN_ROW_COUNT;
}

void dt_non_rows_explain(dt_non_rows kinds, dt_string *text) {
    for (uint32_t i = 0; i < DT_COUNT_OF(rules); i++) {
        if (kinds >> i & 1) dt_string_format(text, ", without %s", rules[i].name);
    }
}
