/* sniff.c: each delimiter splits a sample, and the one under which most rows match their header wins. */
#include "format/text/sniff.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "format/csv/quoting.h"
#include "format/registry.h"
#include "format/text/value.h"
#include "format/text/window.h"

/* In a tie the earlier delimiter wins, because it is the rarer one inside values. */
static const char delimiters[] = {'\t', ';', '|', ','};

static bool starts_with(dt_slice text, const char *prefix) {
    return text.size >= strlen(prefix) &&
           dt_ascii_equal_ignoring_case(text.data, strlen(prefix), prefix, strlen(prefix));
}

static dt_text_format format_by_ending(const char *name) {
    const dt_format *format = dt_format_by_ending(dt_slice_of(name));
    return format && !format->magic ? (dt_text_format)format->variant : DT_FORMAT_UNKNOWN;
}

static dt_slice first_line(dt_slice text) {
    size_t size = 0;
    while (size < text.size && !dt_is_line_end(text.data[size])) size++;
    return (dt_slice){text.data, size};
}

static dt_slice after(dt_slice text, const char *at) { return (dt_slice){at, (size_t)(text.data + text.size - at)}; }

static dt_slice skip_space(dt_slice text) { return after(text, dt_json_skip_space(text.data, text.data + text.size)); }

/* ---- The format ---- */

static dt_text_format json_format(dt_slice text) {
    if (!starts_with(text, "[")) return DT_FORMAT_JSON_LINES;
    dt_slice line = first_line(text);
    dt_json_scanner scanner = dt_json_scan(line.data, line.size);
    dt_json_value value;
    bool holds_objects = starts_with(skip_space(after(text, text.data + 1)), "{");
    bool is_one_of_many = dt_json_read_document(&scanner, &value) && skip_space(after(text, scanner.end)).size > 0;
    return is_one_of_many && !holds_objects ? DT_FORMAT_JSON_LINES : DT_FORMAT_JSON;
}

static bool looks_like_json(dt_slice text, const char *name) {
    if (format_by_ending(name) == DT_FORMAT_JSON || format_by_ending(name) == DT_FORMAT_JSON_LINES) return true;
    if (!starts_with(text, "{") && !starts_with(text, "[")) return false;
    dt_slice inside = skip_space(after(text, text.data + 1));
    if (starts_with(inside, *text.data == '{' ? "\"" : "{")) return true;
    /* Unlike `[id],[name]` and `[12:00] started`. */
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    dt_json_value value;
    if (!dt_json_read_value(&scanner, &value)) return scanner.at == scanner.end;
    return dt_trim(first_line(after(text, scanner.at))).size == 0;
}

/* ---- The dialect ---- */

/* In thousandths: how well the rows match the first of the table. */
static uint32_t consistency(const dt_sample *sample) {
    uint32_t width = sample->top < sample->row_count ? sample->rows[sample->top].count : 0, points = 0, rows = 0;
    /* Another delimiter in each of the first rows, the header among them, is more likely the true one. */
    bool is_doubtful = true;
    for (uint32_t r = 0; r < sample->row_count; r++) {
        const dt_sample_row *row = &sample->rows[r];
        if (!dt_is_of_table(row)) continue;
        if (r >= sample->top && r < DT_MAX(sample->top + 1, 4U)) is_doubtful &= row->has_leftovers;
        rows++;
        if (r < sample->top) {
            points += 250;
        } else if (!row->has_broken_quotes && row->used <= width && (row->count > 1 || width == 1)) {
            points += row->count >= width ? 1000 : 500;
        }
    }
    return points / DT_MAX(rows, 1U) * (is_doubtful ? 7 : 10) / 10;
}

static bool may_use_backslashes(const dt_sample *usual, dt_slice text) {
    return usual->dialect.may_escape && usual->broken > 0 && dt_holds_byte(text, '\\');
}

static bool prefers_backslashes(const dt_sample *sample, uint32_t before) {
    return sample->broken == 0 && consistency(sample) >= before;
}

static bool may_use_apostrophes(const dt_sample *usual, dt_slice text) {
    return !usual->settings->quote && usual->broken + usual->quoted == 0 && dt_holds_byte(text, '\'');
}

/* Another quote character is accepted only where it plainly encloses fields. */
static bool prefers_apostrophes(const dt_sample *sample, uint32_t before) {
    uint32_t now = consistency(sample);
    bool quotes_names = sample->top + 1 < sample->row_count && *sample->rows[sample->top].text.data == '\'';
    return sample->broken == 0 && sample->quoted > 0 && (now > before || (now == before && quotes_names));
}

/* The ways to quote besides RFC 4180's. Each is tried if that leaves it possible, and kept if it does better. */
static const struct quoting_rule {
    char quote, escape; /* 0 for the usual. */
    bool (*is_possible)(const dt_sample *usual, dt_slice text);
    bool (*is_better)(const dt_sample *sample, uint32_t usual_consistency);
} quoting_rules[] = {{0, '\\', may_use_backslashes, prefers_backslashes},
                     {'\'', 0, may_use_apostrophes, prefers_apostrophes}};

static void split_with_best_quote(dt_sample *sample, dt_slice text, char delimiter) {
    const dt_read_settings *settings = sample->settings;
    dt_dialect usual = {delimiter, settings->quote ? settings->quote : '"', DT_NO_BYTE,
                        .may_escape = !settings->escape};
    if (settings->escape != DT_NO_BYTE && settings->escape != usual.quote) usual.escape = settings->escape;
    dt_sample_split(sample, text, usual);
    for (const struct quoting_rule *rule = quoting_rules; rule < quoting_rules + DT_COUNT_OF(quoting_rules); rule++) {
        if (!rule->is_possible(sample, text)) continue;
        uint32_t before = consistency(sample);
        dt_dialect other = usual;
        if (rule->quote) other.quote = rule->quote;
        if (rule->escape) other.escape = rule->escape;
        other.may_escape &= !rule->escape;
        dt_sample_split(sample, text, other);
        if (!rule->is_better(sample, before)) dt_sample_split(sample, text, usual);
        return;
    }
}

/* One field above rows that all have the same several: a title, unless the values are lists. */
static bool may_have_title(const dt_sample *sample) {
    const dt_sample_row *below = sample->rows + sample->top + 1, *end = sample->rows + sample->row_count;
    for (const dt_sample_row *row = below; row < end; row++) {
        if (row->filled && (row->count < 2 || row->count != below->count)) return false;
    }
    return end - below >= 2 && below->filled;
}

static void try_delimiter(dt_sniffer *sniffer, dt_sample *sample, dt_slice text, char delimiter) {
    split_with_best_quote(sample, text, delimiter);
    uint32_t width = sample->top < sample->row_count ? sample->rows[sample->top].count : 0;
    uint32_t bonus = delimiter == '\t' && format_by_ending(sniffer->name) == DT_FORMAT_TSV ? 250 : 0;
    uint64_t score =
        (uint64_t)(consistency(sample) + bonus) << 40 | (uint64_t)(0xFFFFF - sample->leftovers) << 20 | width;
    sniffer->doubts_title |= width == 1 && delimiter != ',' && may_have_title(sample); /* Commas give an error. */
    if (width < 2 || score <= sniffer->best_score) return;
    sniffer->best_score = score;
    sniffer->best = sample->dialect;
}

/* One column, whose commas are within numbers. */
static bool is_one_column_of_numbers(dt_sample *sample, dt_slice text) {
    const dt_read_settings *settings = sample->settings;
    dt_sample_split(sample, text, (dt_dialect){DT_NO_BYTE, DT_NO_BYTE, .comment = DT_NO_BYTE});
    dt_traits traits = DT_NOT_BOOL | DT_NOT_DATE;
    for (uint32_t r = sample->top; r < sample->row_count; r++) {
        dt_slice line = sample->rows[r].text;
        if (sample->rows[r].is_ruled || (r == sample->top && (*line.data == '"' || !dt_holds_byte(line, ','))))
            continue;
        traits |= dt_examine(line, DT_SYNTAX_PLAIN, traits, DT_NULL, settings).traits;
    }
    return (traits & DT_HAS_COMMA) && (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER;
}

/* A database client pads its columns to one width, rules a line below the header, and may frame the table. */
static void learn_padding(const dt_sample *sample, dt_dialect *dialect) {
    const dt_sample_row *top = &sample->rows[sample->top], *end = sample->rows + sample->row_count;
    bool may_be_padded = !sample->settings->delimiter && dialect->delimiter != '\t';
    dialect->is_aligned = top + 1 < end && top[1].is_ruled && dt_is_ruled_line(top[1].text, dialect->delimiter);
    dialect->is_framed = dialect->is_aligned && top->count > 1;
    dialect->is_padded = top->has_padding && may_be_padded;
    for (const dt_sample_row *row = top; row < end; row++) {
        dialect->is_padded &= row->is_padded || !dt_is_of_table(row);
        dialect->is_framed &= row->starts_blank || row->count == 1 || !dt_is_of_table(row);
    }
    dialect->is_padded |= dialect->is_aligned;
}

static bool declares_column(const dt_read_settings *settings, uint32_t number) {
    char name[sizeof "column_" + DT_NUMBER_TEXT_MAX] = "column_";
    size_t size = strlen(name) + dt_format_int64(number, name + strlen(name));
    return dt_schema_find(&settings->types, (dt_slice){name, size}) != DT_NO_COLUMN;
}

/* A delimiter at the end of every line adds no column, unless `types` names one there. */
static uint32_t count_spare_fields(const dt_sample *sample) {
    const dt_sample_row *top = &sample->rows[sample->top];
    uint32_t used = 1, count = top->count;
    if (top->text.data[top->text.size - 1] == sample->dialect.quote) return 0;
    for (const dt_sample_row *row = top; row < sample->rows + sample->row_count; row++) {
        if (dt_is_of_table(row)) used = DT_MAX(used, row->used);
    }
    while (count > used && !declares_column(sample->settings, count)) count--;
    return top->count - count;
}

static void lay_out_table(dt_layout *layout, const dt_sample *sample, dt_slice text, bool knows_header) {
    const dt_read_settings *settings = sample->settings;
    const dt_sample_row *top = &sample->rows[sample->top];
    dt_header_evidence evidence = knows_header ? DT_TOP_IS_NAMES : dt_sample_judge_top(sample);
    dt_dialect dialect = sample->dialect;
    dialect.comment = layout->dialect.comment;
    layout->format = DT_FORMAT_CSV;
    layout->has_header = settings->says_header ? settings->has_header : evidence != DT_TOP_IS_VALUES;
    layout->header_may_repeat = layout->has_header && (top->count > 1 || evidence == DT_TOP_IS_NAMES);
    dt_learn_quoting(sample, layout->has_header, &dialect);
    learn_padding(sample, &dialect);
    dialect.spare_count = count_spare_fields(sample);
    for (uint32_t r = 0; r < sample->top; r++) {
        if (sample->rows[r].is_comment) dialect.comment = *sample->rows[r].text.data;
    }
    layout->dialect = dialect;
    bool blanks_are_rows =
        (top->count == 1 || dialect.has_null_rows) && !layout->has_header && dialect.comment == DT_NO_BYTE;
    if (!blanks_are_rows)
        layout->skipped_lines += dt_count_line_ends(text.data, (size_t)(top->text.data - text.data), 0);
    if (layout->has_header && layout->skipped_lines == 0 && top->count > 1) {
        layout->header_hash = dt_hash_bytes(0, top->text.data, top->text.size);
    }
}

/* The sample holds too little of the table, if any. The row above it stays, since it may prove to be the header. */
static void skip_sample(dt_layout *layout, const dt_sample *sample, dt_slice text) {
    const dt_sample_row *last = &sample->rows[sample->top - 1];
    layout->skipped_lines += DT_MAX(dt_count_line_ends(text.data, (size_t)(last->text.data - text.data), 0), (size_t)1);
    if (last->is_comment) layout->dialect.comment = *last->text.data;
}

static dt_poll sniff_table(dt_sniffer *sniffer, dt_slice text, dt_layout *layout, dt_context *context, dt_fuel *fuel) {
    const dt_read_settings *settings = sniffer->settings;
    dt_slice line = first_line(text);
    bool has_twin = sniffer->sibling && layout->skipped_lines == 0 &&
                    sniffer->sibling->header_hash == dt_hash_bytes(0, line.data, line.size);
    char given = settings->delimiter ? settings->delimiter : (has_twin ? sniffer->sibling : layout)->dialect.delimiter;
    dt_sample sample;
    sample.settings = settings;
    sample.fuel = fuel;
    while (!given && sniffer->tried < sizeof delimiters) {
        char delimiter = delimiters[sniffer->tried++];
        if (delimiter == settings->quote || !memchr(text.data, delimiter, text.size)) continue;
        try_delimiter(sniffer, &sample, text, delimiter);
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    }
    char delimiter = given ? given : sniffer->best_score ? sniffer->best.delimiter : ',';
    bool doubts_comma = !given && delimiter == ',' && (!sniffer->best_score || settings->decimal == ',');
    if (doubts_comma && is_one_column_of_numbers(&sample, text)) delimiter = ';';
    if (!given && !sniffer->best_score && format_by_ending(sniffer->name) == DT_FORMAT_TSV) delimiter = '\t';
    split_with_best_quote(&sample, text, delimiter);
    if (sniffer->doubts_title && !sniffer->best_score) {
        dt_error warning;
        dt_fail(&warning, DT_OK, "%s is read as one column; if its first line is a title, pass skip", sniffer->name);
        context->warn(context, warning.message);
    }
    sniffer->doubts_title = false;
    sniffer->tried = 0;
    sniffer->best_score = 0;
    if (sample.top < DT_MIN(sample.row_count, DT_SAMPLE_ROWS / 2U)) {
        lay_out_table(layout, &sample, text, has_twin && sample.top == 0);
    } else {
        skip_sample(layout, &sample, text);
    }
    return DT_POLL_READY;
}

/* Excel's way to name the delimiter. */
static bool read_sep_line(dt_slice line, dt_layout *layout) {
    size_t quoted = starts_with(line, "\"");
    if (line.size < 5 + quoted || !starts_with(after(line, line.data + quoted), "sep=")) return false;
    char delimiter = line.data[4 + quoted];
    for (size_t i = 5 + 2 * quoted; i < line.size; i++) {
        if (line.data[i] != delimiter) return false;
    }
    if (!dt_is_ascii(&delimiter, 1) || delimiter == '"') return false;
    layout->dialect.delimiter = delimiter;
    layout->skipped_lines++;
    return true;
}

dt_poll dt_sniff(dt_sniffer *sniffer, dt_slice text, dt_layout *layout, dt_context *context, dt_fuel *fuel) {
    dt_text_format format = sniffer->settings->format;
    dt_slice content = skip_space(text), line = first_line(text);
    dt_burn(fuel, 2000 + 2 * line.size);
    if (!layout->dialect.comment) layout->dialect.comment = DT_NO_BYTE;
    if (sniffer->settings->json_path.data) {
        layout->format = DT_FORMAT_JSON;
    } else if (format == DT_FORMAT_JSON_LINES) {
        layout->format = format;
    } else if (format == DT_FORMAT_JSON || (!format && looks_like_json(content, sniffer->name))) {
        layout->format = json_format(content);
    } else if (!format &&
               (starts_with(content, "<?xml") || starts_with(content, "<!doctype") || starts_with(content, "<html"))) {
        return dt_poll_fail(
            context, DT_BAD_DATA,
            "cannot read %s: this is HTML or XML, not a table; pass format = \"lines\" to read its text",
            sniffer->name);
    } else if (layout->dialect.delimiter || !read_sep_line(line, layout)) {
        return sniff_table(sniffer, text, layout, context, fuel);
    }
    return DT_POLL_READY;
}

static void explain_character(dt_string *text, const char *role, char character) {
    if (character == DT_NO_BYTE) {
        dt_string_format(text, ", no %s", role);
    } else {
        dt_string_format(text, ", %s %s", role, dt_quote((dt_slice){&character, 1}).text);
    }
}

void dt_layout_explain(const dt_layout *layout, dt_string *text) {
    static const char *const names[] = {"empty", "csv", "json array", "jsonl", "lines"};
    dt_string_append_text(text, names[layout->format]);
    if (layout->format == DT_FORMAT_CSV) {
        explain_character(text, "delimiter", layout->dialect.delimiter);
        if (layout->dialect.is_padded) dt_string_append_text(text, " and spaces");
        if (layout->dialect.quote != '"') explain_character(text, "quote", layout->dialect.quote);
        if (layout->dialect.escape) explain_character(text, "escape", layout->dialect.escape);
        dt_string_append_text(text, layout->has_header ? ", header" : ", no header");
        dt_non_rows_explain(layout->passed_over, text);
    }
    if (layout->skipped_lines) dt_string_format(text, ", skip %llu", (unsigned long long)layout->skipped_lines);
}
