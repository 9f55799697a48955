/* terminal.c: the widths of characters, and the escapes of those that a terminal would act on. */
/* Optimise: rows */
#include "base/terminal.h"

#include "base/utf8.h"

/* Ranges of code points, as first and last in ascending order. */
static const uint32_t wide[] = {
    0x1100,  0x115F,  0x231A,  0x231B,  0x2329,  0x232A,  0x23E9,  0x23EC,  0x23F0,  0x23F0,  0x23F3,  0x23F3,  0x25FD,
    0x25FE,  0x2614,  0x2615,  0x2648,  0x2653,  0x267F,  0x267F,  0x2693,  0x2693,  0x26A1,  0x26A1,  0x26AA,  0x26AB,
    0x26BD,  0x26BE,  0x26C4,  0x26C5,  0x26CE,  0x26CE,  0x26D4,  0x26D4,  0x26EA,  0x26EA,  0x26F2,  0x26F3,  0x26F5,
    0x26F5,  0x26FA,  0x26FA,  0x26FD,  0x26FD,  0x2705,  0x2705,  0x270A,  0x270B,  0x2728,  0x2728,  0x274C,  0x274C,
    0x274E,  0x274E,  0x2753,  0x2755,  0x2757,  0x2757,  0x2795,  0x2797,  0x27B0,  0x27B0,  0x27BF,  0x27BF,  0x2B1B,
    0x2B1C,  0x2B50,  0x2B50,  0x2B55,  0x2B55,  0x2E80,  0x303E,  0x3041,  0x4DBF,  0x4E00,  0xA4CF,  0xA960,  0xA97F,
    0xAC00,  0xD7A3,  0xF900,  0xFAFF,  0xFE10,  0xFE19,  0xFE30,  0xFE6F,  0xFF01,  0xFF60,  0xFFE0,  0xFFE6,  0x16FE0,
    0x1B2FF, 0x1F004, 0x1F004, 0x1F0CF, 0x1F0CF, 0x1F18E, 0x1F18E, 0x1F191, 0x1F19A, 0x1F200, 0x1F320, 0x1F32D, 0x1F64F,
    0x1F680, 0x1F6FC, 0x1F7E0, 0x1F7F0, 0x1F90C, 0x1F9FF, 0x1FA70, 0x1FAFF, 0x20000, 0x3FFFD};
static const uint32_t zero_width[] = {
    0x300,  0x36F,  0x483,  0x489,  0x591,  0x5BD,  0x5BF,  0x5BF,  0x5C1,  0x5C2,  0x610,  0x61A,  0x64B,   0x65F,
    0x670,  0x670,  0x6D6,  0x6DC,  0x900,  0x902,  0x93C,  0x93C,  0x941,  0x948,  0x94D,  0x94D,  0xE31,   0xE31,
    0xE34,  0xE3A,  0xE47,  0xE4E,  0x1160, 0x11FF, 0x1AB0, 0x1AFF, 0x1DC0, 0x1DFF, 0x200B, 0x200F, 0x2060,  0x2064,
    0x20D0, 0x20FF, 0x302A, 0x302D, 0x3099, 0x309A, 0xFE00, 0xFE0F, 0xFE20, 0xFE2F, 0xFEFF, 0xFEFF, 0xE0001, 0xE01EF};
/* The second set of controls, line separators, and the marks that reorder what follows them. */
static const uint32_t controls[] = {0x80, 0x9F, 0x2028, 0x202E, 0x2066, 0x2069};

static bool is_within(const uint32_t *ranges, size_t count, uint32_t code) {
    for (size_t i = 0; i < count; i += 2)
        if (code <= ranges[i + 1]) return code >= ranges[i];
    return false;
}

#define IS_WITHIN(ranges, code) is_within(ranges, DT_COUNT_OF(ranges), code)

void dt_terminal_escape(dt_string *out, dt_slice text, bool keeps_lines) {
    const char *plain = text.data, *end = text.data + text.size;
    for (const char *at = plain; at < end;) {
        uint32_t code = (uint8_t)*at;
        size_t size = code < 0x80 ? 1 : dt_utf8_decode(at, (size_t)(end - at), &code);
        bool is_line_or_tab = code == '\n' || code == '\t';
        bool is_kept =
            size > 1 ? !IS_WITHIN(controls, code) : (code >= ' ' && code <= '~') || (keeps_lines && is_line_or_tab);
        at += size;
        if (is_kept) continue;
        dt_string_append(out, (dt_slice){plain, (size_t)(at - size - plain)});
        plain = at;
        if (is_line_or_tab || code == '\r') {
            dt_string_append_text(out, code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r");
        } else {
            dt_string_format(out, size > 1 ? "\\u%04x" : "\\x%02x", size > 1 ? (unsigned)code : (uint8_t)at[-1]);
        }
    }
    dt_string_append(out, (dt_slice){plain, (size_t)(end - plain)});
}

dt_slice dt_terminal_fit(dt_slice text, size_t room, size_t *width) {
    size_t at = 0;
    for (*width = 0; at < text.size;) {
        uint32_t code = (uint8_t)text.data[at];
        size_t size = code < 0x80 ? 1 : dt_utf8_decode(text.data + at, text.size - at, &code);
        size_t columns = size == 1 ? 1 : IS_WITHIN(zero_width, code) ? 0 : 1 + (size_t)IS_WITHIN(wide, code);
        if (columns > room - *width) break;
        *width += columns;
        at += size;
    }
    return (dt_slice){text.data, at};
}
