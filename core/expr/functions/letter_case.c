/* letter_case.c: `upper` and `lower`, one character for one, by Unicode's simple case mappings. */
/* Optimise: rows */
#include "expr/functions/letter_case.h"

#include "base/utf8.h"
#include "expr/function.h"

/* Letters that map both ways: `count` pairs from these two on, `stride` apart. */
static const struct {
    uint16_t upper, lower;
    uint8_t count, stride;
} runs[] = {
    {0x00C0, 0x00E0, 23, 1}, {0x00D8, 0x00F8, 7, 1},  {0x0100, 0x0101, 24, 2}, {0x0132, 0x0133, 3, 2},
    {0x0139, 0x013A, 8, 2},  {0x014A, 0x014B, 23, 2}, {0x0178, 0x00FF, 1, 1},  {0x0179, 0x017A, 3, 2},
    {0x0181, 0x0253, 1, 1},  {0x0182, 0x0183, 2, 2},  {0x0186, 0x0254, 1, 1},  {0x0187, 0x0188, 1, 1},
    {0x0189, 0x0256, 2, 1},  {0x018B, 0x018C, 1, 1},  {0x018E, 0x01DD, 1, 1},  {0x018F, 0x0259, 1, 1},
    {0x0190, 0x025B, 1, 1},  {0x0191, 0x0192, 1, 1},  {0x0193, 0x0260, 1, 1},  {0x0194, 0x0263, 1, 1},
    {0x0196, 0x0269, 1, 1},  {0x0197, 0x0268, 1, 1},  {0x0198, 0x0199, 1, 1},  {0x019C, 0x026F, 1, 1},
    {0x019D, 0x0272, 1, 1},  {0x019F, 0x0275, 1, 1},  {0x01A0, 0x01A1, 3, 2},  {0x01A6, 0x0280, 1, 1},
    {0x01A7, 0x01A8, 1, 1},  {0x01A9, 0x0283, 1, 1},  {0x01AC, 0x01AD, 1, 1},  {0x01AE, 0x0288, 1, 1},
    {0x01AF, 0x01B0, 1, 1},  {0x01B1, 0x028A, 2, 1},  {0x01B3, 0x01B4, 2, 2},  {0x01B7, 0x0292, 1, 1},
    {0x01B8, 0x01B9, 1, 1},  {0x01BC, 0x01BD, 1, 1},  {0x01C4, 0x01C6, 1, 1},  {0x01C7, 0x01C9, 1, 1},
    {0x01CA, 0x01CC, 1, 1},  {0x01CD, 0x01CE, 8, 2},  {0x01DE, 0x01DF, 9, 2},  {0x01F1, 0x01F3, 1, 1},
    {0x01F4, 0x01F5, 1, 1},  {0x01F6, 0x0195, 1, 1},  {0x01F7, 0x01BF, 1, 1},  {0x01F8, 0x01F9, 20, 2},
    {0x0220, 0x019E, 1, 1},  {0x0222, 0x0223, 9, 2},  {0x023A, 0x2C65, 1, 1},  {0x023B, 0x023C, 1, 1},
    {0x023D, 0x019A, 1, 1},  {0x023E, 0x2C66, 1, 1},  {0x0241, 0x0242, 1, 1},  {0x0243, 0x0180, 1, 1},
    {0x0244, 0x0289, 1, 1},  {0x0245, 0x028C, 1, 1},  {0x0246, 0x0247, 5, 2},  {0x0370, 0x0371, 2, 2},
    {0x0376, 0x0377, 1, 1},  {0x037F, 0x03F3, 1, 1},  {0x0386, 0x03AC, 1, 1},  {0x0388, 0x03AD, 3, 1},
    {0x038C, 0x03CC, 1, 1},  {0x038E, 0x03CD, 2, 1},  {0x0391, 0x03B1, 17, 1}, {0x03A3, 0x03C3, 9, 1},
    {0x03CF, 0x03D7, 1, 1},  {0x03D8, 0x03D9, 12, 2}, {0x03F7, 0x03F8, 1, 1},  {0x03F9, 0x03F2, 1, 1},
    {0x03FA, 0x03FB, 1, 1},  {0x03FD, 0x037B, 3, 1},  {0x0400, 0x0450, 16, 1}, {0x0410, 0x0430, 32, 1},
    {0x0460, 0x0461, 17, 2}, {0x048A, 0x048B, 27, 2}, {0x04C0, 0x04CF, 1, 1},  {0x04C1, 0x04C2, 7, 2},
    {0x04D0, 0x04D1, 48, 2}, {0x0531, 0x0561, 38, 1}, {0x10A0, 0x2D00, 38, 1}, {0x10C7, 0x2D27, 1, 1},
    {0x10CD, 0x2D2D, 1, 1},  {0x13A0, 0xAB70, 80, 1}, {0x13F0, 0x13F8, 6, 1},  {0x1C90, 0x10D0, 43, 1},
    {0x1CBD, 0x10FD, 3, 1},  {0x1E00, 0x1E01, 75, 2}, {0x1E9E, 0x00DF, 1, 1},  {0x1EA0, 0x1EA1, 48, 2},
    {0x1F08, 0x1F00, 8, 1},  {0x1F18, 0x1F10, 6, 1},  {0x1F28, 0x1F20, 8, 1},  {0x1F38, 0x1F30, 8, 1},
    {0x1F48, 0x1F40, 6, 1},  {0x1F59, 0x1F51, 4, 2},  {0x1F68, 0x1F60, 8, 1},  {0x1F88, 0x1F80, 8, 1},
    {0x1F98, 0x1F90, 8, 1},  {0x1FA8, 0x1FA0, 8, 1},  {0x1FB8, 0x1FB0, 2, 1},  {0x1FBA, 0x1F70, 2, 1},
    {0x1FBC, 0x1FB3, 1, 1},  {0x1FC8, 0x1F72, 4, 1},  {0x1FCC, 0x1FC3, 1, 1},  {0x1FD8, 0x1FD0, 2, 1},
    {0x1FDA, 0x1F76, 2, 1},  {0x1FE8, 0x1FE0, 2, 1},  {0x1FEA, 0x1F7A, 2, 1},  {0x1FEC, 0x1FE5, 1, 1},
    {0x1FF8, 0x1F78, 2, 1},  {0x1FFA, 0x1F7C, 2, 1},  {0x1FFC, 0x1FF3, 1, 1},  {0x2132, 0x214E, 1, 1},
    {0x2160, 0x2170, 16, 1}, {0x2183, 0x2184, 1, 1},  {0x24B6, 0x24D0, 26, 1}, {0x2C00, 0x2C30, 48, 1},
    {0x2C60, 0x2C61, 1, 1},  {0x2C62, 0x026B, 1, 1},  {0x2C63, 0x1D7D, 1, 1},  {0x2C64, 0x027D, 1, 1},
    {0x2C67, 0x2C68, 3, 2},  {0x2C6D, 0x0251, 1, 1},  {0x2C6E, 0x0271, 1, 1},  {0x2C6F, 0x0250, 1, 1},
    {0x2C70, 0x0252, 1, 1},  {0x2C72, 0x2C73, 1, 1},  {0x2C75, 0x2C76, 1, 1},  {0x2C7E, 0x023F, 2, 1},
    {0x2C80, 0x2C81, 50, 2}, {0x2CEB, 0x2CEC, 2, 2},  {0x2CF2, 0x2CF3, 1, 1},  {0xA640, 0xA641, 23, 2},
    {0xA680, 0xA681, 14, 2}, {0xA722, 0xA723, 7, 2},  {0xA732, 0xA733, 31, 2}, {0xA779, 0xA77A, 2, 2},
    {0xA77D, 0x1D79, 1, 1},  {0xA77E, 0xA77F, 5, 2},  {0xA78B, 0xA78C, 1, 1},  {0xA78D, 0x0265, 1, 1},
    {0xA790, 0xA791, 2, 2},  {0xA796, 0xA797, 10, 2}, {0xA7AA, 0x0266, 1, 1},  {0xA7AB, 0x025C, 1, 1},
    {0xA7AC, 0x0261, 1, 1},  {0xA7AD, 0x026C, 1, 1},  {0xA7AE, 0x026A, 1, 1},  {0xA7B0, 0x029E, 1, 1},
    {0xA7B1, 0x0287, 1, 1},  {0xA7B2, 0x029D, 1, 1},  {0xA7B3, 0xAB53, 1, 1},  {0xA7B4, 0xA7B5, 8, 2},
    {0xA7C4, 0xA794, 1, 1},  {0xA7C5, 0x0282, 1, 1},  {0xA7C6, 0x1D8E, 1, 1},  {0xA7C7, 0xA7C8, 2, 2},
    {0xA7D0, 0xA7D1, 1, 1},  {0xA7D6, 0xA7D7, 2, 2},  {0xA7F5, 0xA7F6, 1, 1},  {0xFF21, 0xFF41, 26, 1},
};

/* Those that map one way only. */
static const uint16_t only_lowered[][2] = {
    {0x0130, 0x0069}, {0x01C5, 0x01C6}, {0x01C8, 0x01C9}, {0x01CB, 0x01CC}, {0x01F2, 0x01F3},
    {0x03F4, 0x03B8}, {0x2126, 0x03C9}, {0x212A, 0x006B}, {0x212B, 0x00E5},
};
static const uint16_t only_raised[][2] = {
    {0x00B5, 0x039C}, {0x0131, 0x0049}, {0x017F, 0x0053}, {0x01C5, 0x01C4}, {0x01C8, 0x01C7}, {0x01CB, 0x01CA},
    {0x01F2, 0x01F1}, {0x0345, 0x0399}, {0x03C2, 0x03A3}, {0x03D0, 0x0392}, {0x03D1, 0x0398}, {0x03D5, 0x03A6},
    {0x03D6, 0x03A0}, {0x03F0, 0x039A}, {0x03F1, 0x03A1}, {0x03F5, 0x0395}, {0x1C80, 0x0412}, {0x1C81, 0x0414},
    {0x1C82, 0x041E}, {0x1C83, 0x0421}, {0x1C84, 0x0422}, {0x1C85, 0x0422}, {0x1C86, 0x042A}, {0x1C87, 0x0462},
    {0x1C88, 0xA64A}, {0x1E9B, 0x1E60}, {0x1FBE, 0x0399},
};

/* The same beyond U+FFFF: `count` capitals from `upper` on, whose small letters are `distance` further. */
static const struct {
    uint32_t upper;
    uint8_t count, distance;
} high_runs[] = {{0x10400, 40, 40}, {0x104B0, 36, 40}, {0x10570, 11, 39}, {0x1057C, 15, 39}, {0x1058C, 7, 39},
                 {0x10594, 2, 39},  {0x10C80, 51, 64}, {0x118A0, 32, 32}, {0x16E40, 32, 32}, {0x1E900, 34, 34}};

bool dt_case_pairs(size_t index, dt_case_run *run) {
    size_t high = index - DT_COUNT_OF(runs) - 1;
    if (index < DT_COUNT_OF(runs)) {
        *run = (dt_case_run){runs[index].upper, runs[index].lower, runs[index].count, runs[index].stride};
    } else if (high < DT_COUNT_OF(high_runs)) {
        *run = (dt_case_run){high_runs[high].upper, high_runs[high].upper + high_runs[high].distance,
                             high_runs[high].count, 1};
    } else {
        *run = (dt_case_run){'A', 'a', 26, 1};
    }
    return index <= DT_COUNT_OF(runs) + DT_COUNT_OF(high_runs);
}

bool dt_case_variants(size_t index, dt_case_run *run) {
    size_t lowered = DT_COUNT_OF(only_lowered);
    if (index >= lowered + DT_COUNT_OF(only_raised)) return false;
    const uint16_t *letters = index < lowered ? only_lowered[index] : only_raised[index - lowered];
    bool is_turkish_i = letters[0] == 0x0130 || letters[0] == 0x0131; /* Each folds to itself alone. */
    *run = (dt_case_run){letters[0], letters[!is_turkish_i], 1, 1};
    return true;
}

enum { LOWER, UPPER };

static uint32_t look_up_high(uint32_t letter, bool upper) {
    for (size_t i = 0; i < DT_COUNT_OF(high_runs); i++) {
        uint32_t capital = upper ? letter - high_runs[i].distance : letter;
        if (capital - high_runs[i].upper < high_runs[i].count) return upper ? capital : letter + high_runs[i].distance;
    }
    return letter;
}

static uint32_t look_up(uint32_t letter, bool upper) {
    for (size_t i = 0; i < DT_COUNT_OF(runs); i++) {
        uint32_t offset = letter - (upper ? runs[i].lower : runs[i].upper);
        if (offset < (uint32_t)runs[i].count * runs[i].stride && offset % runs[i].stride == 0)
            return (upper ? runs[i].upper : runs[i].lower) + offset;
    }
    const uint16_t(*singles)[2] = upper ? only_raised : only_lowered;
    for (size_t i = 0; i < (upper ? DT_COUNT_OF(only_raised) : DT_COUNT_OF(only_lowered)); i++)
        if (singles[i][0] == letter) return singles[i][1];
    return letter;
}

/* A text keeps to few letters, so the last answers spare nearly every walk through the tables. */
typedef struct recent_letters {
    uint16_t from[256], to[256];
} recent_letters;

static uint32_t map_letter(recent_letters *recent, uint32_t letter, bool upper) {
    bool is_east_asian = (letter >= 0x2E00 && letter < 0xA640) || (letter >= 0xAC00 && letter < 0xFF00);
    if (is_east_asian) return letter;
    if (letter > 0xFFFF) return look_up_high(letter, upper);
    uint32_t slot = letter % DT_COUNT_OF(recent->from);
    if (recent->from[slot] != letter) {
        recent->from[slot] = (uint16_t)letter;
        recent->to[slot] = (uint16_t)look_up(letter, upper);
    }
    return recent->to[slot];
}

/* Eight bytes at a time. Returns false, having written nothing of use, unless the text is ASCII. */
static bool map_ascii(dt_slice text, char *out, bool upper) {
    const uint64_t ones = UINT64_C(0x0101010101010101), tops = ones * 0x80;
    const uint64_t to_first = ones * (uint64_t)(0x80 - (upper ? 'a' : 'A')), past_last = to_first - ones * 26;
    for (size_t at = 0; at < text.size; at += 8) {
        size_t spare = text.size - at < 8 ? 8 * (8 - (text.size - at)) : 0;
        uint64_t word = dt_load64(text.data + at) << spare >> spare;
        if (word & tops) return false;
        dt_store64(out + at, word ^ ((word + to_first) & ~(word + past_last) & tops) >> 2);
    }
    return true;
}

static size_t map_text(recent_letters *recent, dt_slice text, char *out, bool upper) {
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        if ((uint8_t)text.data[at] < 0x80) {
            out[size++] = upper ? dt_ascii_upper(text.data[at]) : dt_ascii_lower(text.data[at]);
            at++;
            continue;
        }
        uint32_t letter;
        at += dt_utf8_decode(text.data + at, text.size - at, &letter);
        size += dt_utf8_encode(map_letter(recent, letter, upper), out + size);
    }
    return size;
}

static void change_case(dt_call *call) {
    recent_letters recent = {0};
    bool upper = call->variant == UPPER;
    for (uint32_t i = 0; dt_call_seek(call, &i) && dt_call_may_go_on(call); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        char *out = dt_call_room(call, i, text.size);
        if (out && !map_ascii(text, out, upper)) {
            out = dt_call_room(call, i, (uint64_t)text.size * 3 / 2); /* Two bytes may become three. */
            call->evaluation->work += 5 * (uint64_t)text.size;
            if (out) text.size = map_text(&recent, text, out, upper);
        }
        if (out) dt_call_commit(call, i, text.size);
    }
}

const dt_function dt_letter_case_functions[] = {
    {"lower,lcase", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS, LOWER, .kernel = change_case},
    {"upper,ucase", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS, UPPER, .kernel = change_case},
    {0},
};
