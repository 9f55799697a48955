/* scan.c: the byte loop defines the grammar. The block loop takes every quote to open or close a field, checks that
 * this was so, and leaves a block where it was not to the byte loop. */
/* Optimise: unrolled */
#include "format/csv/scan.h"

#include "base/simd.h"

/* Whether the field has only spaces, an equals sign or both before the byte at `at`. */
static bool is_after_lead_in(const char *text, uint32_t at, char delimiter) {
    if (at > 1 && text[at - 1] == '=' && delimiter != '=') at--;
    while (at > 1 && text[at - 1] == ' ' && delimiter != ' ') at--;
    return at <= 1 || text[at - 1] == delimiter || text[at - 1] == '\n' || text[at - 1] == '\r';
}

static dt_csv_state state_after_quote(dt_csv_scanner *scanner, const dt_dialect *dialect, const char *text) {
    if (scanner->state == DT_CSV_UNQUOTED) {
        if (!is_after_lead_in(text, scanner->at, dialect->delimiter)) return DT_CSV_UNQUOTED;
        scanner->has_odd_quotes = true;
    }
    scanner->has_quotes = true;
    scanner->has_escapes |= scanner->state == DT_CSV_CLOSED;
    return scanner->state == DT_CSV_QUOTED ? DT_CSV_CLOSED : DT_CSV_QUOTED;
}

DT_NO_INLINE static void scan_bytes(dt_csv_scanner *scanner, const dt_dialect *dialect, const char *text,
                                    uint32_t stop) {
    dt_csv_scanner s = *scanner;
    for (; s.at < stop; s.at++) {
        char byte = text[s.at];
        bool is_line_end = byte == '\n' || byte == '\r';
        if (byte == dialect->quote && s.state != DT_CSV_ESCAPED) {
            s.state = state_after_quote(&s, dialect, text);
        } else if (s.state >= DT_CSV_QUOTED) {
            bool escapes = s.state == DT_CSV_QUOTED && dialect->escape && byte == dialect->escape;
            s.has_breaks |= is_line_end;
            s.has_escapes |= escapes;
            s.state = escapes ? DT_CSV_ESCAPED : DT_CSV_QUOTED;
        } else if (byte == '\n' && s.after_return) {
            /* The CR has ended the row. */
        } else if (is_line_end || byte == dialect->delimiter) {
            s.ends[s.count++] = s.at;
            s.row_count += is_line_end;
            s.state = DT_CSV_FIELD_START;
        } else if (s.state != DT_CSV_FIELD_START || byte != ' ' || !dialect->is_padded) {
            s.has_odd_quotes |= s.state == DT_CSV_CLOSED;
            s.state = DT_CSV_UNQUOTED;
        }
        s.after_return = byte == '\r';
    }
    *scanner = s;
}

/* Writes eight offsets whether or not there are as many, which costs less than a loop whose end is mispredicted. */
static DT_ALWAYS_INLINE uint64_t write_eight(uint32_t *ends, uint32_t base, uint64_t bits) {
    for (unsigned i = 0; i < 8; i++) {
        uint32_t end = base + (bits ? dt_lowest_bit(bits) : 64);
        __asm__("" : "+r"(end)); /* Keeps the compiler from gathering these into a vector, which is slower. */
        ends[i] = end;
        bits &= bits - 1;
    }
    return bits;
}

/* Goes on for as long as there is no quote and no CR. */
static DT_NO_INLINE void scan_plain_blocks(dt_csv_scanner *scanner, const dt_dialect *dialect, const char *text,
                                           uint32_t stop, uint32_t max_count, uint32_t max_rows) {
    if (scanner->state >= DT_CSV_CLOSED || scanner->after_return) return;
    const char delimiter = dialect->delimiter, quote = dialect->quote;
    uint32_t *ends = scanner->ends;
    uint32_t at = scanner->at, count = scanner->count, row_count = scanner->row_count;
    for (; stop - at >= DT_SIMD_BLOCK && count < max_count && row_count < max_rows; at += DT_SIMD_BLOCK) {
        if (dt_holds_either(text + at, quote, '\r')) break;
        uint64_t feeds = dt_match_baseline(text + at, '\n'),
                 separators = feeds | dt_match_baseline(text + at, delimiter);
        row_count += dt_count_bits(feeds);
        uint32_t *out = ends + count;
        count += dt_count_bits(separators);
        separators = write_eight(out, at, separators);
        if (separators) separators = write_eight(out += 8, at, separators);
        while (DT_UNLIKELY(separators)) separators = write_eight(out += 8, at, separators);
    }
    if (at == scanner->at) return;
    scanner->state = text[at - 1] == delimiter || text[at - 1] == '\n' ? DT_CSV_FIELD_START : DT_CSV_UNQUOTED;
    scanner->at = at;
    scanner->count = count;
    scanner->row_count = row_count;
}

static DT_ALWAYS_INLINE void scan_blocks(dt_csv_scanner *scanner, const dt_dialect *dialect, const char *text,
                                         uint32_t stop, uint32_t max_count, uint32_t max_rows, bool is_unusual,
                                         dt_match_function match) {
    if (is_unusual && scanner->state == DT_CSV_ESCAPED) return;
    const char delimiter = dialect->delimiter, quote = dialect->quote;
    uint32_t *ends = scanner->ends;
    uint32_t at = scanner->at, count = scanner->count, row_count = scanner->row_count;
    /* What the byte before the block was. `in_quotes` is all ones or none, and the others are bit 0. */
    uint64_t in_quotes = scanner->state == DT_CSV_QUOTED ? UINT64_MAX : 0, closed = scanner->state == DT_CSV_CLOSED;
    uint64_t separated = scanner->state == DT_CSV_FIELD_START, after_return = scanner->after_return;
    uint64_t seen_quotes = 0, seen_escapes = 0, seen_breaks = 0;
    for (; stop - at >= DT_SIMD_BLOCK && count < max_count && row_count < max_rows; at += DT_SIMD_BLOCK) {
        const char *block = text + at;
        uint64_t quotes = match(block, quote), returns = match(block, '\r'), feeds = match(block, '\n');
        uint64_t separators = match(block, delimiter) | returns | feeds;
        uint64_t leading = separators; /* The bytes after which a quote opens a field. */
        if (DT_UNLIKELY(is_unusual) && dialect->escape && match(block, dialect->escape)) break;
        if (DT_UNLIKELY(is_unusual) && dialect->is_padded) {
            uint64_t spaces = match(block, ' ');
            leading |= spaces & ~(spaces + (spaces & (separators << 1 | separated))); /* The carry runs along them. */
        }
        if (quotes | in_quotes | closed) {
            uint64_t inside = dt_prefix_parity(quotes) ^ in_quotes;
            uint64_t opening = quotes & inside, closing = quotes & ~inside;
            uint64_t after_closing = closing << 1 | closed;
            uint64_t may_open = leading << 1 | separated | after_closing;
            if (DT_UNLIKELY((opening & ~may_open) | (after_closing & ~(separators | quotes)))) break;
            seen_quotes |= quotes;
            seen_escapes |= opening & after_closing;
            seen_breaks |= inside & (returns | feeds);
            separators &= ~inside;
            leading &= ~inside;
            in_quotes = 0 - (inside >> 63);
            closed = closing >> 63;
        }
        separators &= ~(feeds & (returns << 1 | after_return));
        separated = leading >> 63;
        after_return = returns >> 63;
        row_count += dt_count_bits(separators & (returns | feeds));
        uint32_t *out = ends + count;
        count += dt_count_bits(separators);
        do {
            separators = write_eight(out, at, separators);
            out += 8;
        } while (separators);
    }
    scanner->at = at;
    scanner->count = count;
    scanner->row_count = row_count;
    scanner->after_return = after_return;
    scanner->state = in_quotes   ? DT_CSV_QUOTED
                     : closed    ? DT_CSV_CLOSED
                     : separated ? DT_CSV_FIELD_START
                                 : DT_CSV_UNQUOTED;
    scanner->has_quotes |= seen_quotes != 0;
    scanner->has_escapes |= seen_escapes != 0;
    scanner->has_breaks |= seen_breaks != 0;
}

#ifdef DT_HAS_AVX2
DT_TARGET_AVX2 static void scan_blocks_avx2(dt_csv_scanner *scanner, const dt_dialect *dialect, const char *text,
                                            uint32_t stop, uint32_t max_count, uint32_t max_rows) {
    scan_blocks(scanner, dialect, text, stop, max_count, max_rows, false, dt_match_avx2);
}
#endif

void dt_csv_scan(dt_csv_scanner *scanner, const dt_dialect *dialect, dt_simd simd, const char *text, uint32_t stop,
                 uint32_t max_count, uint32_t max_rows) {
    bool is_unusual = dialect->is_padded || dialect->escape;
    if (is_unusual && simd == DT_SIMD_AVX2) simd = DT_SIMD_BASELINE; /* The main loop has no register to spare. */
    for (;;) {
#ifdef DT_HAS_AVX2
        if (simd == DT_SIMD_AVX2) scan_blocks_avx2(scanner, dialect, text, stop, max_count, max_rows);
#endif
        if (DT_MASKS_ARE_COSTLY && simd == DT_SIMD_BASELINE && !is_unusual)
            scan_plain_blocks(scanner, dialect, text, stop, max_count, max_rows);
        if (simd == DT_SIMD_BASELINE)
            scan_blocks(scanner, dialect, text, stop, max_count, max_rows, is_unusual, dt_match_baseline);
        if (scanner->at == stop || scanner->count >= max_count || scanner->row_count >= max_rows) return;
        scan_bytes(scanner, dialect, text, DT_MIN(stop, scanner->at + DT_SIMD_BLOCK));
    }
}
