/* header.c: tells titles, comments and the header from data.
 * Passing over a row of data, or taking it for names, loses it silently. So a row is a title only when a row below
 * it is plainly a header, and the first row is data when its values are of the kinds of those below it. */
#include "base/number.h"
#include "base/utf8.h"
#include "format/csv/sample.h"
#include "format/text/fields.h"

enum { JUDGED_COLUMNS = 32, JUDGED_ROWS = 16, MOST_PREAMBLE_ROWS = 32, KIND_FUEL = 100 };

/* ---- Names or values ---- */

typedef enum kind { KIND_MISSING, KIND_TEXT, KIND_BOOL, KIND_NUMBER, KIND_DATE, KIND_COUNT } kind;

static kind kind_of(const dt_sample *sample, dt_slice text) {
    const dt_read_settings *settings = sample->settings;
    for (uint32_t i = 0; i < settings->null_value_count; i++) {
        if (dt_slice_equals(text, settings->null_values[i])) return KIND_MISSING;
    }
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, 0, DT_NULL, settings).traits;
    dt_burn(sample->fuel, KIND_FUEL);
    if (!(traits & DT_HAS_VALUE)) return traits & DT_HAS_SURE_NUMBER ? KIND_NUMBER : KIND_MISSING;
    if (!(traits & DT_NOT_BOOL)) return KIND_BOOL;
    if ((traits & DT_NOT_NUMBER) != DT_NOT_NUMBER && (traits & DT_HAS_SURE_NUMBER)) return KIND_NUMBER;
    return (traits & DT_NOT_DATE) != DT_NOT_DATE ? KIND_DATE : KIND_TEXT;
}

typedef struct cells {
    uint32_t count;
    dt_slice texts[JUDGED_COLUMNS];
    uint8_t kinds[JUDGED_COLUMNS];
    uint32_t quoted,
        marked; /* A bit for each in quotes, and for each whose quotes mark text, in a file where they may. */
    bool has_bare_or_text;
} cells;

static void read_cells(const dt_sample *sample, uint32_t row, cells *found) {
    dt_slice rest = sample->rows[row].text;
    found->count = DT_MIN(sample->rows[row].count, (uint32_t)JUDGED_COLUMNS);
    found->quoted = found->marked = 0;
    found->has_bare_or_text = false;
    for (uint32_t i = 0; i < found->count; i++) {
        dt_csv_field field = dt_sample_take_field(sample, &rest);
        found->texts[i] = dt_trim(field.content);
        found->kinds[i] = (uint8_t)kind_of(sample, found->texts[i]);
        found->has_bare_or_text |= field.opening ? found->kinds[i] == KIND_TEXT : field.spelling.size > 0;
        if (!field.opening || sample->quotes_needlessly) continue;
        found->quoted |= 1U << i;
        found->marked |= (uint32_t)!dt_invites_quotes(field.content) << i;
    }
}

/* Such as `country,2019,2020`, or the `,0,1,2` of a data frame. */
static bool has_numbers_as_names(const cells *row) {
    int64_t previous = 0, step = 0, numbers = 0;
    bool are_years = true, are_positions = row->texts[0].size == 0;
    for (uint32_t i = 0; i < row->count; i++) {
        int64_t number;
        if (row->kinds[i] <= KIND_TEXT) continue;
        if (dt_parse_int64(row->texts[i].data, row->texts[i].size, &number) != DT_NUMBER_OK || number < 0) return false;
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
    uint32_t sure_names; /* Those of them that have bare values, and hardly any text. */
    uint32_t for_values; /* Those where it has one too. */
    bool could_be_names; /* On its own. */
} votes;

static votes judge(const dt_sample *sample, uint32_t row) {
    cells other, own;
    uint8_t below[JUDGED_COLUMNS][KIND_COUNT] = {{0}};
    uint32_t judged = 0, unquoted = 0;
    bool has_bare_or_text = false;
    for (uint32_t r = row + 1; r < sample->row_count && judged < JUDGED_ROWS; r++) {
        if (!dt_is_of_table(&sample->rows[r])) continue;
        read_cells(sample, r, &other);
        for (uint32_t i = 0; i < other.count; i++) {
            below[i][other.kinds[i]]++;
            has_bare_or_text |= other.has_bare_or_text;
            if (other.kinds[i] > KIND_TEXT) unquoted |= ~other.quoted & 1U << i;
        }
        judged++;
    }
    read_cells(sample, row, &own);
    if (own.count > 0 && has_numbers_as_names(&own)) return (votes){1, 1, .could_be_names = true};
    votes result = {.could_be_names = true};
    for (uint32_t i = 0; i < own.count; i++) {
        kind usual = judged ? KIND_TEXT : own.kinds[i];
        for (kind typed = KIND_BOOL; typed < KIND_COUNT; typed++) {
            if (below[i][typed] >= below[i][usual] + (usual != KIND_TEXT || !below[i][typed])) usual = typed;
        }
        bool is_unlike = own.kinds[i] != usual || (own.marked & (judged ? unquoted : UINT32_MAX)) >> i & 1;
        result.could_be_names &= own.kinds[i] <= KIND_TEXT;
        if (own.kinds[i] == KIND_MISSING || usual <= KIND_TEXT) continue;
        /* Quotes say nothing only in a file of nothing but quoted values. */
        if (!is_unlike && (own.marked >> i & 1) && (has_bare_or_text || own.has_bare_or_text)) continue;
        *(is_unlike ? &result.for_names : &result.for_values) += 1;
        result.sure_names += is_unlike && (unquoted >> i & 1) && below[i][usual] >= 4 * below[i][KIND_TEXT];
    }
    return result;
}

dt_header_evidence dt_sample_judge_top(const dt_sample *sample) {
    votes result = judge(sample, sample->top);
    return result.for_names > 0 ? DT_TOP_IS_NAMES : result.for_values == 0 ? DT_TOP_IS_TEXT : DT_TOP_IS_VALUES;
}

/* ---- Comments ---- */

static uint32_t next_of_table(const dt_sample *sample, uint32_t row) {
    while (row < sample->row_count && !dt_is_of_table(&sample->rows[row])) row++;
    return row;
}

/* The commonest number of fields in use. In a tie, the larger number. */
static uint32_t usual_width(const dt_sample *sample) {
    uint32_t best = 0, best_rows = 0;
    for (const dt_sample_row *row = sample->rows, *end = row + sample->row_count; row < end; row++) {
        if (!dt_is_of_table(row) || row->used == best) continue;
        uint32_t rows = 0;
        for (const dt_sample_row *other = row; other < end; other++)
            rows += dt_is_of_table(other) && other->used == row->used;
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

/* ---- What stands above the header ---- */

/* A row that could be the header, and what is known of the rows between the present header and it. */
typedef struct candidate {
    const dt_sample_row *row;
    votes votes;
    bool stands_apart; /* A blank row is above it. */
    bool is_named;     /* It has a usual name of a column, and the present header has none. */
    bool sets_width;   /* It is wider than the present header, and as wide as each row below. */
    /* Of the rows above: */
    uint32_t count;
    bool are_titles;   /* Each fills at most half of the table's cells. */
    bool are_padded;   /* The first is one cell and bare delimiters, as a spreadsheet saves a title. */
    bool are_narrower; /* Than this row. */
    bool are_labels;   /* Each is a word and perhaps a value. */
    bool have_colons;  /* After those words. */
} candidate;

static bool follows_titles(const candidate *c) {
    return c->are_titles && (c->votes.for_names > 0 || c->stands_apart || c->are_padded);
}

static bool follows_export_details(const candidate *c) {
    return c->are_narrower && c->votes.sure_names > 0 && (c->stands_apart || c->are_labels);
}

/* With neither a blank row nor colons, such lines could be a header, and rows that have words for values. */
static bool follows_labels_and_values(const candidate *c) {
    return c->are_labels && c->row->filled > 1 && c->votes.sure_names > 0 && (c->stands_apart || c->have_colons);
}

/* Above text alone, a blank row is not enough: tables have those between their rows too. */
static bool follows_labels_above_text(const candidate *c) {
    bool is_apart = c->row[-1].text.size == 0 && c->row->filled > 1; /* Otherwise that may be a row of NULLs. */
    return c->are_labels && c->count > 1 && ((is_apart && c->is_named) || (c->are_narrower && c->sets_width));
}

static bool (*const preamble_rules[])(const candidate *c) = {follows_titles, follows_export_details,
                                                             follows_labels_and_values, follows_labels_above_text};

static bool has_usual_name(const dt_sample *sample, uint32_t row) {
    static const char *const names[] = {"category", "city", "code",  "country", "description", "email", "field",
                                        "id",       "key",  "label", "name",    "status",      "type",  "value"};
    dt_slice rest = sample->rows[row].text;
    for (uint32_t i = 0; i < DT_MIN(sample->rows[row].count, (uint32_t)JUDGED_COLUMNS); i++) {
        dt_slice cell = dt_trim(dt_sample_take_field(sample, &rest).content);
        for (size_t n = 0; n < DT_COUNT_OF(names); n++) {
            if (dt_slice_is_in_any_case(cell, names[n])) return true;
        }
    }
    return false;
}

static bool sets_width(const dt_sample *sample, uint32_t top, uint32_t row) {
    for (uint32_t r = row; r < sample->row_count; r = next_of_table(sample, r + 1)) {
        if (sample->rows[r].count != sample->rows[row].count) return false;
    }
    return sample->rows[top].count < sample->rows[row].count;
}

/* Whether the rows between the two are values like those below, so that the second is a row with a fault in it. */
static bool has_table_begun(const dt_sample *sample, uint32_t top, uint32_t row) {
    uint32_t first = next_of_table(sample, top + 1);
    for (uint32_t r = first; r < row; r = next_of_table(sample, r + 1)) {
        votes result = judge(sample, r);
        if (result.for_names > 0 || result.for_values == 0 || sample->rows[r].count != sample->rows[row].count)
            return false;
    }
    return first < row;
}

static bool is_header(const dt_sample *sample, uint32_t top, candidate *c) {
    uint32_t row = (uint32_t)(c->row - sample->rows);
    bool is_worth_judging = c->are_titles || c->are_narrower || c->stands_apart || c->have_colons;
    if (!is_worth_judging || dt_slice_equals(c->row->text, sample->rows[top].text)) return false;
    c->votes = judge(sample, row);
    c->is_named = has_usual_name(sample, row) && !has_usual_name(sample, top);
    c->sets_width = sets_width(sample, top, row);
    bool follows_preamble = false;
    for (size_t i = 0; i < DT_COUNT_OF(preamble_rules); i++) follows_preamble |= preamble_rules[i](c);
    return c->votes.could_be_names && follows_preamble && (c->are_titles || !has_table_begun(sample, top, row));
}

static uint32_t find_top(const dt_sample *sample) {
    const dt_sample_row *rows = sample->rows;
    uint32_t top = next_of_table(sample, 0), width = usual_width(sample), fullest = 0, widest_above = 0,
             fullest_above = 0;
    for (uint32_t r = top; r < sample->row_count; r++) {
        if (dt_is_of_table(&rows[r]) && rows[r].used <= DT_MAX(width, rows[top].count))
            fullest = DT_MAX(fullest, rows[r].filled);
    }
    candidate c = {.are_titles = true, .are_labels = true, .have_colons = true};
    c.are_padded = top < sample->row_count && rows[top].filled == 1 && rows[top].count > 2;
    for (uint32_t r = top; r < sample->row_count; r = next_of_table(sample, r + 1), c.count++) {
        bool is_full = rows[r].count >= width && 2 * (rows[r].filled + rows[r].starts_blank) > fullest;
        c.row = &rows[r];
        c.stands_apart = r > 0 && rows[r - 1].filled == 0;
        c.are_narrower = fullest_above < rows[r].filled && widest_above <= rows[r].used && rows[r].filled >= fullest;
        if (c.count > 0 && is_full && is_header(sample, top, &c)) top = r;
        dt_slice rest = rows[r].text, label = dt_trim(dt_sample_take_field(sample, &rest).content);
        c.are_titles &= !is_full;
        c.are_labels &= rows[r].used <= 2 && kind_of(sample, label) == KIND_TEXT;
        c.have_colons &= label.size > 0 && label.data[label.size - 1] == ':';
        widest_above = DT_MAX(widest_above, rows[r].used);
        fullest_above = DT_MAX(fullest_above, rows[r].filled);
        if (!c.are_titles && (c.count >= MOST_PREAMBLE_ROWS || !(c.are_labels || fullest_above < fullest))) break;
    }
    return top;
}

void dt_sample_find_top(dt_sample *sample) {
    const dt_read_settings *settings = sample->settings;
    if (!settings->says_skip) mark_comments(sample);
    bool seeks_titles = !settings->says_skip && settings->has_header;
    sample->top = seeks_titles ? find_top(sample) : next_of_table(sample, 0);
}
