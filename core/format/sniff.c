/* sniff.c: each delimiter splits a sample, and the one under which most rows match their header wins. */
#include "format/sniff.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/utf8.h"
#include "format/sample.h"
#include "format/text_window.h"
#include "format/value.h"

/* Of equals the earlier wins: the rarer a character is in values, the more it says. */
static const char delimiters[] = {'\t', ';', '|', ','};

static bool starts_with(dt_slice text, const char *prefix) {
    return text.size >= strlen(prefix) &&
           dt_ascii_equal_ignoring_case(text.data, strlen(prefix), prefix, strlen(prefix));
}

static bool has_ending(const char *name, const char *ending) {
    size_t size = strlen(name);
    if (size > 3 && starts_with(dt_slice_of(name + size - 3), ".gz")) size -= 3;
    return size >= strlen(ending) && starts_with(dt_slice_of(name + size - strlen(ending)), ending);
}

static dt_slice first_line(dt_slice text) {
    size_t size = 0;
    while (size < text.size && !dt_is_line_end(text.data[size])) size++;
    return (dt_slice){text.data, size};
}

static dt_slice after(dt_slice text, const char *at) { return (dt_slice){at, (size_t)(text.data + text.size - at)}; }

static dt_slice skip_space(dt_slice text) { return after(text, dt_json_skip_space(text.data, text.data + text.size)); }

/* ---- The format ---- */

static dt_format json_format(dt_slice text) {
    if (!starts_with(text, "[")) return DT_FORMAT_JSON_LINES;
    dt_slice line = first_line(text);
    dt_json_scanner scanner = dt_json_scan(line.data, line.size);
    dt_json_value value;
    bool holds_objects = starts_with(skip_space(after(text, text.data + 1)), "{");
    bool is_one_of_many = dt_json_read_document(&scanner, &value) && skip_space(after(text, scanner.end)).size > 0;
    return is_one_of_many && !holds_objects ? DT_FORMAT_JSON_LINES : DT_FORMAT_JSON;
}

static bool looks_like_json(dt_slice text, const char *name) {
    if (has_ending(name, ".json") || has_ending(name, ".jsonl") || has_ending(name, ".ndjson")) return true;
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
    for (uint32_t r = 0; r < sample->row_count; r++) {
        const dt_sample_row *row = &sample->rows[r];
        if (row->filled == 0 || row->is_comment) continue;
        rows++;
        if (r < sample->top) {
            points += 250;
        } else if (!row->has_broken_quotes && row->used <= width && (row->count > 1 || width == 1)) {
            points += row->count >= width ? 1000 : 500;
        }
    }
    return points / DT_MAX(rows, 1U);
}

/* Double quotes, unless they are mostly broken and all is well without them, or single quotes plainly do their job. */
static void split_with_best_quote(dt_sample *sample, dt_slice text, char delimiter, const dt_read_settings *settings,
                                  dt_fuel *fuel) {
    dt_dialect usual = {delimiter, settings->quote ? settings->quote : '"', .comment = DT_NO_BYTE}, other = usual;
    dt_sample_split(sample, text, usual, settings, fuel);
    bool is_broken = sample->broken > sample->quoted, is_unused = sample->broken + sample->quoted == 0;
    if (settings->quote || !(is_broken || (is_unused && memchr(text.data, '\'', text.size)))) return;
    uint32_t before = consistency(sample);
    other.quote = is_broken ? DT_NO_BYTE : '\'';
    dt_sample_split(sample, text, other, settings, fuel);
    uint32_t now = consistency(sample);
    bool quotes_names = sample->top + 1 < sample->row_count && *sample->rows[sample->top].text.data == '\'';
    bool quotes_well = sample->broken == 0 && sample->quoted > 0 && (now > before || quotes_names);
    if (is_broken ? delimiter == '\t' && now > before : quotes_well && now >= before) return;
    dt_sample_split(sample, text, usual, settings, fuel);
}

/* One field above rows that all have the same several: a title, unless the values are lists. */
static bool may_have_title(const dt_sample *sample) {
    const dt_sample_row *below = sample->rows + sample->top + 1, *end = sample->rows + sample->row_count;
    for (const dt_sample_row *row = below; row < end; row++) {
        if (row->filled && (row->count < 2 || row->count != below->count)) return false;
    }
    return end - below >= 2 && below->filled;
}

static void try_delimiter(dt_sniffer *sniffer, dt_sample *sample, dt_slice text, char delimiter, dt_fuel *fuel) {
    split_with_best_quote(sample, text, delimiter, sniffer->settings, fuel);
    uint32_t width = sample->top < sample->row_count ? sample->rows[sample->top].count : 0;
    uint32_t bonus = delimiter == '\t' && has_ending(sniffer->name, ".tsv") ? 250 : 0;
    uint64_t score =
        (uint64_t)(consistency(sample) + bonus) << 40 | (uint64_t)(0xFFFFF - sample->leftovers) << 20 | width;
    sniffer->doubts_title |= width == 1 && delimiter != ',' && may_have_title(sample); /* Commas give an error. */
    if (width < 2 || score <= sniffer->best_score) return;
    sniffer->best_score = score;
    sniffer->best = sample->dialect;
}

/* One column, whose commas are within numbers. */
static bool is_one_column_of_numbers(dt_sample *sample, dt_slice text, const dt_read_settings *settings,
                                     dt_fuel *fuel) {
    dt_sample_split(sample, text, (dt_dialect){DT_NO_BYTE, DT_NO_BYTE, .comment = DT_NO_BYTE}, settings, fuel);
    dt_traits traits = DT_NOT_BOOL | DT_NOT_DATE;
    for (uint32_t r = sample->top; r < sample->row_count; r++) {
        dt_slice line = sample->rows[r].text;
        if (r == sample->top && !memchr(line.data, ',', line.size)) continue;
        traits |= dt_examine(line, DT_SYNTAX_PLAIN, traits, DT_NULL, settings).traits;
    }
    return (traits & DT_HAS_COMMA) && (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER;
}

static bool is_padded(const dt_sample *sample) {
    bool padded = sample->rows[sample->top].has_padding && sample->dialect.delimiter != '\t';
    for (uint32_t r = sample->top; r < sample->row_count; r++)
        padded &= sample->rows[r].is_padded || sample->rows[r].is_comment;
    return padded;
}

static void lay_out_table(dt_layout *layout, const dt_sample *sample, dt_slice text) {
    const dt_read_settings *settings = sample->settings;
    const dt_sample_row *top = &sample->rows[sample->top];
    layout->format = DT_FORMAT_CSV;
    layout->has_header = settings->says_header ? settings->has_header : dt_sample_has_header(sample);
    layout->dialect.delimiter = sample->dialect.delimiter;
    layout->dialect.quote = sample->dialect.quote;
    layout->dialect.quotes_mark_text =
        layout->has_header && !sample->quotes_words && *top->text.data != sample->dialect.quote;
    layout->dialect.is_padded = !settings->delimiter && is_padded(sample);
    for (uint32_t r = 0; r < sample->top; r++) {
        if (sample->rows[r].is_comment) layout->dialect.comment = *sample->rows[r].text.data;
    }
    bool blanks_are_rows = top->count == 1 && !layout->has_header && layout->dialect.comment == DT_NO_BYTE;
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
    char given = settings->delimiter ? settings->delimiter : layout->dialect.delimiter;
    dt_sample sample;
    while (!given && sniffer->tried < sizeof delimiters) {
        char delimiter = delimiters[sniffer->tried++];
        if (delimiter == settings->quote || !memchr(text.data, delimiter, text.size)) continue;
        try_delimiter(sniffer, &sample, text, delimiter, fuel);
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    }
    char delimiter = given ? given : sniffer->best_score ? sniffer->best.delimiter : ',';
    bool doubts_comma = !given && delimiter == ',' && (!sniffer->best_score || settings->decimal == ',');
    if (doubts_comma && is_one_column_of_numbers(&sample, text, settings, fuel)) delimiter = ';';
    if (!given && !sniffer->best_score && has_ending(sniffer->name, ".tsv")) delimiter = '\t';
    split_with_best_quote(&sample, text, delimiter, settings, fuel);
    if (sniffer->doubts_title && !sniffer->best_score) {
        dt_error warning;
        dt_fail(&warning, DT_OK, "%s is read as one column; if its first line is a title, pass skip", sniffer->name);
        context->warn(context, warning.message);
    }
    sniffer->doubts_title = false;
    sniffer->tried = 0;
    sniffer->best_score = 0;
    dt_burn(fuel, 50000);
    if (sample.top < DT_MIN(sample.row_count, DT_SAMPLE_ROWS / 2U)) {
        lay_out_table(layout, &sample, text);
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
    dt_format format = sniffer->settings->format;
    dt_slice content = skip_space(text), line = first_line(text);
    dt_burn(fuel, 2000 + 2 * line.size);
    if (!layout->dialect.comment) layout->dialect.comment = DT_NO_BYTE;
    if (format == DT_FORMAT_JSON_LINES) {
        layout->format = format;
    } else if (format == DT_FORMAT_JSON || (!format && looks_like_json(content, sniffer->name))) {
        layout->format = json_format(content);
    } else if (!format &&
               (starts_with(content, "<?xml") || starts_with(content, "<!doctype") || starts_with(content, "<html"))) {
        return dt_poll_fail(
            context, DT_BAD_DATA,
            "cannot read %s: this is HTML or XML, not a table; pass format = \"lines\" to read its text",
            sniffer->name);
    } else if (sniffer->sibling && layout->skipped_lines == 0 &&
               sniffer->sibling->header_hash == dt_hash_bytes(0, line.data, line.size)) {
        *layout = *sniffer->sibling;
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
        dt_string_append_text(text, layout->has_header ? ", header" : ", no header");
    }
    if (layout->skipped_lines) dt_string_format(text, ", skip %llu", (unsigned long long)layout->skipped_lines);
}
