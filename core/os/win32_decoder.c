/* win32_decoder.c: text encodings, through the code pages of Windows. */
#include "os/os.h"
#include "os/win32.h"

#ifdef _WIN32

#include <stdlib.h>

enum { PIECE_BYTES = 1024, LONGEST_CHARACTER = 4, PAGE_UTF16LE = 1200, PAGE_UTF16BE = 1201, PAGE_ISO_8859 = 28590 };

struct dt_decoder {
    UINT page;
};

/* Windows knows an encoding by its number alone. */
static UINT code_page_of(const char *encoding) {
    static const struct {
        const char *prefix;
        UINT page; /* Any number that follows the prefix is added to it. */
    } names[] = {{"windows-", 0},    {"cp", 0},          {"ibm", 0},         {"iso-8859-", PAGE_ISO_8859},
                 {"utf-16le", 1200}, {"utf-16be", 1201}, {"shift_jis", 932}, {"gbk", 936},
                 {"gb2312", 936},    {"euc-kr", 949},    {"big5", 950},      {"macintosh", 10000},
                 {"koi8-r", 20866},  {"koi8-u", 21866},  {"euc-jp", 20932},  {"gb18030", 54936}};
    for (size_t i = 0; i < DT_COUNT_OF(names); i++) {
        size_t size = strlen(names[i].prefix);
        char *rest;
        if (strncmp(encoding, names[i].prefix, size) != 0) continue;
        UINT page = names[i].page + (UINT)strtoul(encoding + size, &rest, 10);
        if (!*rest) return page;
    }
    return 0;
}

static bool is_utf16(UINT page) { return page == PAGE_UTF16LE || page == PAGE_UTF16BE; }

static dt_status open_code_page(dt_memory *memory, const char *encoding, dt_decoder **out) {
    UINT page = code_page_of(encoding);
    *out = NULL;
    if (!is_utf16(page) && (page <= CP_THREAD_ACP || !IsValidCodePage(page))) return DT_BAD_OPTION;
    *out = dt_alloc(memory, sizeof **out);
    if (*out) (*out)->page = page;
    return *out ? DT_OK : DT_NO_MEMORY;
}

/* Returns 0 unless the bytes are whole, valid characters. */
static size_t convert_piece(UINT page, const char *bytes, size_t size, char *out) {
    wchar_t wide[PIECE_BYTES];
    int count = size % 2 ? 0 : (int)size / 2, high = page == PAGE_UTF16LE;
    if (!is_utf16(page)) count = MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes, (int)size, wide, PIECE_BYTES);
    for (int i = 0; is_utf16(page) && i < count; i++)
        wide[i] = (wchar_t)((uint8_t)bytes[2 * i + high] << 8 | (uint8_t)bytes[2 * i + !high]);
    return (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, out, DT_DECODING_GROWTH * (int)size,
                                       NULL, NULL);
}

/* Windows keeps no state between calls and does not say where a fault is, so a piece that fails is shortened: first by
 * a character that may be cut off, and then to its first few bytes. */
static size_t decode_code_page(dt_decoder *decoder, const char *bytes, size_t size, bool is_last, size_t *used,
                               char *out) {
    char *to = out;
    for (*used = 0; *used < size;) {
        size_t left = size - *used, longest = DT_MIN(left, (size_t)PIECE_BYTES), piece = longest, written = 0;
        while (piece > 0 && !(written = convert_piece(decoder->page, bytes + *used, piece, to)))
            piece = longest - piece < LONGEST_CHARACTER ? piece - 1 : DT_MIN(piece - 1, (size_t)LONGEST_CHARACTER);
        if (!written && left < LONGEST_CHARACTER && !is_last) break;
        if (!written) *to++ = DT_UNDECODED;
        to += written;
        *used += written ? piece : DT_MIN(left, (size_t)(1 + is_utf16(decoder->page)));
    }
    return (size_t)(to - out);
}

static void close_code_page(dt_decoder *decoder) { dt_free(decoder); }

const dt_decoder_class dt_os_decoders = {open_code_page, decode_code_page, close_code_page};

#endif
