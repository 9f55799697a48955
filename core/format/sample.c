/* sample.c: tells titles, comments and the header from data.
 * Passing over a row of data, or taking it for names, loses it silently. So a row is a title only when the row below
 * it is plainly a header, and the first row is data when its values are of the kinds of those below it. */
#include "format/sample.h"

#include "base/number.h"
#include "base/utf8.h"
#include "format/text_window.h"
#include "format/value.h"

enum { ENOUGH_BYTES = 16 * 1024, ENOUGH_ROWS = 8, JUDGED_COLUMNS = 32, JUDGED_ROWS = 16, MOST_METADATA_ROWS = 32 };

/* ---- Splitting ---- */

typedef struct field {
    dt_slice text; /* Trimmed, and without its quotes. */
    bool is_quoted, is_broken, is_padded;
    bool is_tightly_quoted; /* With no space inside its quotes to be trimmed. */
} field;

/* Leaves `*at` on what ends the field. */
static field read_field(const char **at, const char *end, const dt_dialect *dialect) {
    const char *start = *at, *p = start, *closing = NULL;
    while (p < end && *p == ' ' && *p != dialect->delimiter) p++;
    field found = {.is_padded = p > start, .is_quoted = p < end && *p == dialect->quote};
    if (found.is_quoted) {
        for (start = ++p; p < end && !closing; p++) {
            if (*p != dialect->quote) continue;
            if (p + 1 < end && p[1] == *p) {
                p++;
            } else {
                closing = p;
            }
        }
    }
    while (p < end && *p != dialect->delimiter && !dt_is_line_end(*p)) p++;
    found.is_broken = closing && dt_trim((dt_slice){closing + 1, (size_t)(p - closing - 1)}).size > 0;
    found.text = dt_trim((dt_slice){start, (size_t)((closing ? closing : p) - start)});
    found.is_tightly_quoted = closing && found.text.size == (size_t)(closing - start);
    *at = p;
    return found;
}

/* A comma between digits or before a space is at home in a value. */
static uint32_t count_leftovers(dt_slice text) {
    uint32_t count = 0;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        bool is_at_home = at > text.data && at + 1 < end &&
                          (at[1] == ' ' || ((uint8_t)(at[-1] - '0') < 10 && (uint8_t)(at[1] - '0') < 10));
        count += *at == ';' || *at == '\t' || *at == '|' || (*at == ',' && !is_at_home);
    }
    return count;
}

static bool is_plain_word(dt_slice text, const dt_read_settings *settings) {
    for (size_t i = 0; i < text.size; i++) {
        if (!dt_ascii_is_letter(text.data[i]) && (i == 0 || (text.data[i] != '_' && !dt_ascii_is_digit(text.data[i]))))
            return false;
    }
    return text.size && (dt_examine(text, DT_SYNTAX_PLAIN, 0, DT_NULL, settings).traits & DT_ONLY_TEXT) == DT_ONLY_TEXT;
}

static const char *read_row(dt_sample *sample, const char *at, const char *end, dt_sample_row *row) {
    *row = (dt_sample_row){.text = {at, 0}, .is_padded = true};
    for (;; at++) {
        field found = read_field(&at, end, &sample->dialect);
        row->count++;
        if (found.text.size > 0) {
            row->filled++;
            row->used = row->count;
            row->is_padded &= found.is_padded || found.is_quoted || row->count == 1;
            row->has_padding |= found.is_padded && row->count > 1;
        }
        row->starts_blank |= row->count == 1 && row->filled == 0;
        row->has_broken_quotes |= found.is_broken;
        sample->broken += found.is_broken;
        if (found.is_tightly_quoted && !sample->quotes_words)
            sample->quotes_words = is_plain_word(found.text, sample->settings);
        sample->quoted += found.is_quoted && !found.is_broken && at < end;
        if (!found.is_quoted && sample->row_count < ENOUGH_ROWS) sample->leftovers += count_leftovers(found.text);
        if (at == end || dt_is_line_end(*at)) break;
    }
    row->text.size = (size_t)(at - row->text.data);
    return at;
}

/* ---- Names or values ---- */

typedef enum kind { KIND_MISSING, KIND_TEXT, KIND_BOOL, KIND_NUMBER, KIND_DATE, KIND_COUNT } kind;

static kind kind_of(dt_slice text, const dt_read_settings *settings) {
    static const char missing[][5] = {"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-", "?"};
    for (size_t i = 0; i < DT_COUNT_OF(missing) + settings->null_value_count; i++) {
        dt_slice word =
            i < DT_COUNT_OF(missing) ? dt_slice_of(missing[i]) : settings->null_values[i - DT_COUNT_OF(missing)];
        if (dt_slice_equals(text, word)) return KIND_MISSING;
    }
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, 0, DT_NULL, settings).traits;
    if (!(traits & DT_NOT_BOOL)) return KIND_BOOL;
    if ((traits & DT_NOT_NUMBER) != DT_NOT_NUMBER) return KIND_NUMBER;
    return (traits & DT_NOT_DATE) != DT_NOT_DATE ? KIND_DATE : KIND_TEXT;
}

static uint32_t read_judged_fields(const dt_sample *sample, uint32_t row, dt_slice texts[JUDGED_COLUMNS]) {
    const char *at = sample->rows[row].text.data, *end = at + sample->rows[row].text.size;
    uint32_t count = DT_MIN(sample->rows[row].count, (uint32_t)JUDGED_COLUMNS);
    for (uint32_t i = 0; i < count; i++, at++) texts[i] = read_field(&at, end, &sample->dialect).text;
    return count;
}

/* Such as `country,2019,2020`, or the `,0,1,2` of a data frame. */
static bool has_numbers_as_names(const dt_slice *texts, const kind *kinds, uint32_t count) {
    int64_t previous = 0, step = 0, numbers = 0;
    bool are_years = true, are_positions = texts[0].size == 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t number;
        if (kinds[i] <= KIND_TEXT) continue;
        if (dt_parse_int64(texts[i].data, texts[i].size, &number) != DT_NUMBER_OK || number < 0) return false;
        if (numbers == 1) step = number - previous;
        are_years &=
            number >= 1800 && number <= 2100 && (numbers == 0 || (step != 0 && (number > previous) == (step > 0)));
        are_positions &= number == numbers++;
        previous = number;
    }
    return numbers >= 2 && (are_years || are_positions);
}

typedef struct votes {
    uint32_t for_names;  /* Columns of numbers, dates or booleans where this row has something else. */
    uint32_t for_values; /* Those where it has one too. */
    bool could_be_names; /* On its own. */
} votes;

static votes judge(const dt_sample *sample, uint32_t row) {
    dt_slice texts[JUDGED_COLUMNS];
    uint8_t below[JUDGED_COLUMNS][KIND_COUNT] = {{0}};
    uint32_t judged = 0;
    for (uint32_t r = row + 1; r < sample->row_count && judged < JUDGED_ROWS; r++) {
        if (sample->rows[r].filled == 0 || sample->rows[r].is_comment) continue;
        for (uint32_t i = read_judged_fields(sample, r, texts); i-- > 0;)
            below[i][kind_of(texts[i], sample->settings)]++;
        judged++;
    }
    kind kinds[JUDGED_COLUMNS];
    votes result = {.could_be_names = true};
    uint32_t count = read_judged_fields(sample, row, texts);
    for (uint32_t i = 0; i < count; i++) {
        kind own = kinds[i] = kind_of(texts[i], sample->settings), usual = judged ? KIND_TEXT : own;
        for (kind other = KIND_BOOL; other < KIND_COUNT; other++) {
            if (below[i][other] > below[i][usual]) usual = other;
        }
        result.could_be_names &= own <= KIND_TEXT;
        if (own != KIND_MISSING && usual > KIND_TEXT) *(own == usual ? &result.for_values : &result.for_names) += 1;
    }
    if (count > 0 && has_numbers_as_names(texts, kinds, count)) return (votes){.for_names = 1, .could_be_names = true};
    return result;
}

bool dt_sample_has_header(const dt_sample *sample) {
    votes result = judge(sample, sample->top);
    return result.for_names > 0 || result.for_values == 0;
}

/* ---- The top of the table ---- */

static bool is_of_table(const dt_sample_row *row) { return row->filled > 0 && !row->is_comment; }

static uint32_t next_of_table(const dt_sample *sample, uint32_t row) {
    while (row < sample->row_count && !is_of_table(&sample->rows[row])) row++;
    return row;
}

/* The commonest number of fields in use, and of two such the larger. */
static uint32_t usual_width(const dt_sample *sample) {
    uint32_t best = 0, best_rows = 0;
    for (const dt_sample_row *row = sample->rows, *end = row + sample->row_count; row < end; row++) {
        if (!is_of_table(row) || row->used == best) continue;
        uint32_t rows = 0;
        for (const dt_sample_row *other = row; other < end; other++)
            rows += is_of_table(other) && other->used == row->used;
        if (rows > best_rows || (rows == best_rows && row->used > best)) {
            best = row->used;
            best_rows = rows;
        }
    }
    return best;
}

static bool starts_with(const dt_sample_row *row, const char *prefix) {
    return row->text.size >= strlen(prefix) && memcmp(row->text.data, prefix, strlen(prefix)) == 0;
}

/* `#id,name` is a header, and so is `# x,y` right above values. */
static void mark_comments(dt_sample *sample) {
    dt_sample_row *rows = sample->rows;
    for (uint32_t r = 0; r < sample->row_count; r++) {
        rows[r].is_comment = starts_with(&rows[r], "# ") || starts_with(&rows[r], "##") || starts_with(&rows[r], "```");
    }
    uint32_t width = usual_width(sample), first = next_of_table(sample, 0);
    for (; first < sample->row_count && starts_with(&rows[first], "#"); first = next_of_table(sample, first)) {
        if (rows[first].used >= width) return;
        rows[first].is_comment = true;
    }
    if (first == 0 || first == sample->row_count || rows[first - 1].used < DT_MAX(width, 2U)) return;
    if (!judge(sample, first).could_be_names) rows[first - 1].is_comment = false;
}

static bool is_plainly_header(const dt_sample *sample, uint32_t row, bool stands_apart) {
    votes result = judge(sample, row);
    return result.could_be_names && (result.for_names > 0 || stands_apart);
}

static uint32_t find_top(const dt_sample *sample) {
    const dt_sample_row *rows = sample->rows;
    uint32_t first = next_of_table(sample, 0), width = usual_width(sample), fullest = 0, top = first;
    for (uint32_t r = first; r < sample->row_count; r++) {
        if (is_of_table(&rows[r]) && rows[r].used <= DT_MAX(width, rows[first].count))
            fullest = DT_MAX(fullest, rows[r].filled);
    }
    for (; top < sample->row_count; top = next_of_table(sample, top + 1)) {
        uint32_t filled = rows[top].filled + rows[top].starts_blank;
        if (rows[top].count >= width && 2 * filled > fullest) break;
    }
    if (top == sample->row_count) return first;
    /* Details of an export can be nearly as wide as a narrow table, but a blank row sets them apart. */
    for (uint32_t r = top; r < DT_MIN(sample->row_count, top + MOST_METADATA_ROWS); r++) {
        if (rows[r].filled < fullest || rows[r].is_comment) continue;
        if (r > top && rows[r - 1].filled == 0 && is_plainly_header(sample, r, false)) return r;
        break;
    }
    if (top == first) return top;
    bool has_padded_title = rows[first].filled == 1 && rows[first].count > 2;
    return is_plainly_header(sample, top, rows[top - 1].filled == 0 || has_padded_title) ? top : first;
}

void dt_sample_split(dt_sample *sample, dt_slice text, dt_dialect dialect, const dt_read_settings *settings,
                     dt_fuel *fuel) {
    sample->dialect = dialect;
    sample->settings = settings;
    sample->quotes_words = false;
    sample->row_count = sample->quoted = sample->broken = sample->leftovers = 0;
    const char *at = text.data, *end = at + text.size;
    while (at < end && sample->row_count < (at - text.data < ENOUGH_BYTES ? DT_SAMPLE_ROWS : ENOUGH_ROWS)) {
        at = read_row(sample, at, end, &sample->rows[sample->row_count]);
        if (at < end || sample->row_count == 0) sample->row_count++; /* Part of a row counts if it is all there is. */
        if (at < end) at += *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
    }
    dt_burn(fuel, 20000 + 3 * (size_t)(at - text.data));
    if (!settings->says_skip) mark_comments(sample);
    bool seeks_titles = !settings->says_skip && settings->has_header;
    sample->top = seeks_titles ? find_top(sample) : next_of_table(sample, 0);
}
