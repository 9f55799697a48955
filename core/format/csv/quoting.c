/* quoting.c: the texts that need quotes, and whether a file has quotes around no others. */
/* Optimise: rows */
#include "format/csv/quoting.h"

#include "base/utf8.h"
#include "format/csv/non_rows.h"

enum { JUDGED_VALUES = 16, EXAMINE_FUEL = 150 };

static const dt_read_settings default_settings;

static bool holds_any(dt_slice text, const char *bytes) {
    for (; *bytes; bytes++) {
        if (dt_holds_byte(text, *bytes)) return true;
    }
    return false;
}

/* Digits with the punctuation of a number, a date or a time, and after a colon also the letters of a zone or "PM". */
static bool is_shaped_like_number(dt_slice text) {
    bool has_digit = false, has_colon = false;
    for (size_t i = 0; i < DT_MIN(text.size, (size_t)DT_OUTLINE_BYTES); i++) {
        char c = dt_ascii_lower(text.data[i]);
        bool is_mark = (c >= '+' && c <= '/') || c == ':' || c == ' ' || (has_digit && (c == 'e' || c == 't'));
        if (!dt_ascii_is_digit(c) && !is_mark && !(has_colon && dt_ascii_is_letter(c))) return false;
        has_digit |= dt_ascii_is_digit(c);
        has_colon |= c == ':' && has_digit;
    }
    return has_digit;
}

/* As every value is that is written from a column of another type than text. */
static bool is_shaped_like_value(dt_slice text) {
    if (is_shaped_like_number(text)) return true;
    size_t sign = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+');
    dt_slice word = {text.data + sign, text.size - sign};
    if (word.size > strlen("infinity")) return false;
    return dt_slice_is_in_any_case(text, "true") || dt_slice_is_in_any_case(text, "false") ||
           dt_slice_is_in_any_case(word, "nan") || dt_slice_is_in_any_case(word, "inf") ||
           dt_slice_is_in_any_case(word, "infinity");
}

bool dt_is_misread_bare(dt_slice text) {
    if (!text.size || dt_ascii_is_space(text.data[0]) || dt_ascii_is_space(text.data[text.size - 1])) return true;
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0) return true; /* Else read as a byte order mark. */
    return is_shaped_like_value(text) || (text.size <= DT_OUTLINE_BYTES && dt_may_be_non_row(text));
}

bool dt_reads_as_value(dt_slice text) {
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, 0, DT_NULL, &default_settings).traits;
    return (traits & DT_HAS_VALUE) && !dt_is_only_text(traits);
}

/* It would pass for a comment, for JSON or HTML, or for a hint at the delimiter or the quote. */
bool dt_is_misread_as_name(dt_slice name) {
    if (dt_is_misread_bare(name) || dt_reads_as_value(name) || holds_any(name, ",;|\t\"\r\n")) return true;
    return memchr("#`[{<'", *name.data, 6) != NULL;
}

/* ---- Writing ---- */

static bool looks_like_formula(dt_slice text) { return text.size > 2 && memcmp(text.data, "=\"", 2) == 0; }

/* A value whose lines could pass for rows is safe in a file with a quoted name. */
static bool holds_lines_with(const dt_vector *vector, uint32_t count, char delimiter, dt_fuel *fuel) {
    for (uint32_t row = 0; row < count; row++) {
        dt_slice text = dt_text_slice(&vector->texts[row]);
        dt_burn(fuel, 10 + text.size / 8);
        if (dt_holds_line_end(text) && dt_holds_byte(text, delimiter)) return true;
    }
    return false;
}

dt_text_care dt_choose_text_care(const dt_vector *first_rows, uint32_t count, char delimiter, bool is_ambiguous,
                                 dt_fuel *fuel) {
    dt_traits traits = 0;
    dt_text_care care = {.checks_values = true};
    for (uint32_t row = 0, judged = 0; row < count && judged < JUDGED_VALUES && care.checks_values; row++) {
        dt_slice text = dt_text_slice(&first_rows->texts[row]);
        if (!dt_vector_has_value(first_rows, row) || text.size == 0) continue;
        judged++;
        dt_burn(fuel, EXAMINE_FUEL);
        traits |= dt_examine(text, DT_SYNTAX_PLAIN, traits, DT_NULL, &default_settings).traits;
        bool is_formula = looks_like_formula(text),
             is_value = !dt_is_only_text(traits) && !dt_is_missing_mark(dt_trim(text));
        care.checks_values = !dt_is_only_text(traits);
        care.quotes_name =
            is_formula || (care.checks_values && (care.quotes_name || (is_value && dt_invites_quotes(text))));
        care.has_needless_quotes |= !dt_invites_quotes(text) && dt_reads_as_value(text);
    }
    care.quotes_name |= care.checks_values && dt_sorts_unlike_text(traits);
    /* A quoted name would settle it as text. */
    if (is_ambiguous && dt_is_ambiguity(dt_decide(traits, (dt_digits[2]){{0}}, DT_NULL, (dt_conventions){0}).doubt))
        care.quotes_name = false;
    care.holds_lines = holds_lines_with(first_rows, count, delimiter, fuel);
    return care;
}

/* ---- Reading ---- */

/* An apostrophe guards a formula, for a spreadsheet. */
bool dt_has_needless_quotes(const dt_csv_field *field) {
    dt_slice text = field->content;
    if (!dt_csv_is_well_quoted(field)) return field->is_broken;
    if (field->opening != field->spelling.data) return true;
    return !(holds_any(text, ",;|\t\"\r\n") || dt_is_misread_bare(text) || *text.data == '\'' ||
             dt_reads_as_value(text));
}

typedef struct quoting_evidence {
    bool is_foreign;    /* Dovetail would not have written some field so. */
    bool quotes_values; /* That many writers would leave bare. */
    bool has_bare_field, has_bare_text;
    bool has_bare_value; /* Of a type other than text. */
    bool starts_with_null_row;
} quoting_evidence;

static void weigh_field(const dt_csv_field *field, quoting_evidence *evidence) {
    dt_slice text = field->content;
    if (field->opening) {
        evidence->is_foreign |= dt_has_needless_quotes(field);
        evidence->quotes_values = evidence->quotes_values || (!dt_invites_quotes(text) && dt_reads_as_value(text));
        return;
    }
    bool is_value = is_shaped_like_value(text);
    evidence->has_bare_field = true;
    evidence->has_bare_value |= is_value;
    evidence->has_bare_text |= !is_value && !dt_is_missing_mark(text);
}

static quoting_evidence weigh_rows(const dt_sample *sample, bool has_header) {
    quoting_evidence evidence = {.is_foreign = sample->dialect.quote != '"'};
    const dt_sample_row *header = &sample->rows[sample->top];
    for (const dt_sample_row *row = has_header ? header + 1 : sample->rows;
         row < sample->rows + sample->row_count && !evidence.is_foreign; row++) {
        dt_slice rest = row->text;
        evidence.starts_with_null_row |=
            row->text.size == header->count - 1 && row->count == header->count && !evidence.has_bare_value;
        bool may_equal_header = has_header && row->text.size == header->text.size + 2 && dt_holds_byte(rest, '"');
        dt_slice names = header->text;
        for (uint32_t i = 0; i < row->count; i++) {
            dt_csv_field field = dt_sample_take_field(sample, &rest);
            /* A row that would repeat the header has quotes to tell it apart. */
            if (may_equal_header && dt_slice_equals(field.content, dt_sample_take_field(sample, &names).content))
                continue;
            weigh_field(&field, &evidence);
        }
        dt_burn(sample->fuel, 4 * row->text.size);
    }
    return evidence;
}

static bool quotes_a_delimiter(const dt_sample *sample) {
    for (const dt_sample_row *row = sample->rows; sample->quoted && row < sample->rows + sample->row_count; row++) {
        dt_slice rest = row->text;
        for (uint32_t i = 0; i < row->count; i++) {
            dt_csv_field field = dt_sample_take_field(sample, &rest);
            if (dt_csv_is_well_quoted(&field) && dt_holds_byte(field.content, sample->dialect.delimiter) &&
                !dt_holds_line_end(field.content))
                return true;
        }
    }
    return false;
}

void dt_learn_quoting(const dt_sample *sample, bool has_header, dt_dialect *dialect) {
    const dt_sample_row *header = &sample->rows[sample->top];
    bool has_bare_name = false;
    uint32_t needless = 0;
    dt_slice rest = header->text;
    for (uint32_t i = 0; has_header && i < header->count; i++) {
        dt_csv_field field = dt_sample_take_field(sample, &rest);
        has_bare_name |= !field.opening;
        dialect->trusts_quotes |= dt_csv_is_well_quoted(&field);
        needless += field.opening && !dt_is_misread_as_name(field.content);
    }
    dialect->trusts_quotes |= sample->settings->quote != 0;
    dialect->has_proper_quotes = dialect->trusts_quotes || quotes_a_delimiter(sample);
    quoting_evidence evidence = weigh_rows(sample, has_header);
    bool quotes_all_text = !has_bare_name && 2 * needless > header->count && !evidence.has_bare_text &&
                           (evidence.quotes_values || evidence.has_bare_value);
    dialect->quotes_sparingly = !evidence.is_foreign && (has_header ? !quotes_all_text : evidence.has_bare_field);
    /* A spreadsheet leaves such lines for its empty rows. Dovetail writes one only until it has written a value of
     * another type than text, and it has neither titles nor CRs. */
    bool starts_table =
        has_header ? sample->top == 0 && header->used == header->count : sample->rows[0].count == header->count;
    bool is_plain = starts_table && header->text.data[header->text.size] != '\r';
    dialect->has_null_rows =
        dialect->quotes_sparingly && is_plain && (!evidence.has_bare_value || evidence.starts_with_null_row);
}

dt_quoting dt_quoting_of_column(const dt_dialect *dialect, dt_slice name, bool is_quoted, bool has_bare_name) {
    if (!dialect->quotes_sparingly) return DT_QUOTES_SAY_NOTHING;
    if (!is_quoted) return DT_QUOTES_HINT_IF_NEEDLESS;
    /* Some writers quote whatever has a space or a letter beyond ASCII. */
    bool may_be_habit = dt_invites_quotes(name) || !dt_is_ascii(name.data, name.size) || dt_is_misread_as_name(name);
    return has_bare_name && !may_be_habit ? DT_QUOTES_MARK_TEXT : DT_QUOTES_HINT;
}
