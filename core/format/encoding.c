/* encoding.c: signatures of files, and UTF-16 and Windows-1252 as UTF-8. */
#include "format/encoding.h"

#include "base/utf8.h"

const char *dt_encoding_name(dt_encoding encoding) {
    static const char *const names[] = {"utf-8", "utf-8", "utf-16le", "utf-16be", "windows-1252"};
    return names[encoding];
}

DT_COLD dt_encoding dt_encoding_named(dt_slice name) {
    static const struct {
        char name[12];
        dt_encoding encoding;
    } known[] = {{"utf8", DT_ENCODING_UTF8},
                 {"utf8sig", DT_ENCODING_UTF8},
                 {"ascii", DT_ENCODING_UTF8},
                 {"utf16", DT_ENCODING_UTF16LE},
                 {"utf16le", DT_ENCODING_UTF16LE},
                 {"utf16be", DT_ENCODING_UTF16BE},
                 {"windows1252", DT_ENCODING_WINDOWS_1252},
                 {"cp1252", DT_ENCODING_WINDOWS_1252},
                 {"latin1", DT_ENCODING_WINDOWS_1252},
                 {"iso88591", DT_ENCODING_WINDOWS_1252}};
    char plain[sizeof known[0].name + 1] = "";
    for (size_t i = 0, size = 0; i < name.size && size < sizeof plain - 1; i++) {
        if (name.data[i] != '-' && name.data[i] != '_') plain[size++] = dt_ascii_lower(name.data[i]);
    }
    for (size_t i = 0; i < DT_COUNT_OF(known); i++) {
        if (strcmp(plain, known[i].name) == 0) return known[i].encoding;
    }
    return DT_ENCODING_UNKNOWN;
}

static bool has_at(dt_slice head, size_t offset, const char *bytes, size_t size) {
    return head.size >= offset + size && memcmp(head.data + offset, bytes, size) == 0;
}

static bool contains(dt_slice head, const char *text) {
    for (size_t at = 0; at < head.size; at++) {
        if (has_at(head, at, text, strlen(text))) return true;
    }
    return false;
}

static bool is_utf32(dt_slice head) { return has_at(head, 0, "\xff\xfe\0\0", 4) || has_at(head, 0, "\0\0\xfe\xff", 4); }

/* Leaves out those that text does hold: white space, escape, and the separators of Hive and of ASCII itself. */
static bool is_binary_byte(char byte) { return (uint8_t)byte < 0x1a && byte != 1 && !dt_ascii_is_space(byte); }

DT_COLD dt_encoding dt_encoding_detect(dt_slice head, size_t *mark_size) {
    *mark_size = 3;
    if (has_at(head, 0, "\xef\xbb\xbf", 3)) return DT_ENCODING_UTF8;
    *mark_size = 2;
    if (has_at(head, 0, "\xff\xfe", 2) && !is_utf32(head)) return DT_ENCODING_UTF16LE;
    if (has_at(head, 0, "\xfe\xff", 2)) return DT_ENCODING_UTF16BE;
    *mark_size = 0;
    size_t units = DT_MIN(head.size, (size_t)DT_HEAD_BYTES) / 2, ascii_units[2] = {0, 0};
    for (const char *unit = head.data; unit < head.data + 2 * units; unit += 2) {
        if (!unit[0] || !unit[1]) {
            if (unit[0] == unit[1]) return DT_ENCODING_UNKNOWN;
            ascii_units[!unit[0]] += !is_binary_byte((char)(unit[0] | unit[1]));
        }
    }
    bool big_endian = ascii_units[1] > ascii_units[0];
    if (units < 2 || ascii_units[big_endian] * 4 <= units + 12 * ascii_units[!big_endian] + 4)
        return DT_ENCODING_UNKNOWN;
    return big_endian ? DT_ENCODING_UTF16BE : DT_ENCODING_UTF16LE;
}

DT_COLD const char *dt_describe_non_text(dt_slice head) {
    static const struct {
        uint16_t offset;
        char signature[10];
        const char *description;
    } kinds[] = {{0, "PK\3\4", "a zip archive; unpack it first"},
                 {0, "PAR1", "a Parquet file; convert it to CSV or JSON Lines first"},
                 {0, "\xd0\xcf\x11\xe0", "an Excel workbook (xls) or another Office file; save it as CSV first"},
                 {0, "SQLite f", "a SQLite database; export a table as CSV first"},
                 {0, "ARROW1", "an Arrow file; convert it to CSV or JSON Lines first"},
                 {0, "Obj\1", "an Avro file; convert it to JSON Lines first"},
                 {0, "ORC", "an ORC file; convert it to CSV or JSON Lines first"},
                 {0, "\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in through zstd -dc"},
                 {0, "BZh", "compressed with bzip2; pipe it in through bzip2 -dc"},
                 {1, "7zXZ", "compressed with xz; pipe it in through xz -dc"},
                 {0, "7z\xbc\xaf", "a 7z archive; unpack it first"},
                 {0, "\x1f\x8b", "gzip within gzip; unpack it once first"},
                 {0, "\211DVT", "a .dvt file; pass format = \"dvt\""},
                 {0, "\x89PNG", "a PNG image"},
                 {0, "\xff\xd8\xff", "a JPEG image"},
                 {257, "ustar", "a tar archive; unpack it first"}};
    head.size = DT_MIN(head.size, (size_t)DT_HEAD_BYTES);
    if (has_at(head, 0, "%PDF-", 5)) return "a PDF document";
    if (is_utf32(head)) return "UTF-32; convert it to UTF-8 first";
    if (has_at(head, 0, "PK\3\4", 4)) {
        if (contains(head, "[Content_Types]") || contains(head, "xl/") || contains(head, "docProps/") ||
            contains(head, "_rels/")) {
            return "an Excel workbook (xlsx) or another Office file; save it as CSV first";
        }
        if (contains(head, "opendocument")) return "an OpenDocument file (ods); save it as CSV first";
    }
    size_t binary_bytes = 0;
    for (size_t i = 0; i < head.size; i++) binary_bytes += is_binary_byte(head.data[i]);
    if (binary_bytes == 0) return NULL; /* A header may well start with "PAR1" or "ORC". */
    for (size_t i = 0; i < DT_COUNT_OF(kinds); i++) {
        if (has_at(head, kinds[i].offset, kinds[i].signature, strlen(kinds[i].signature))) return kinds[i].description;
    }
    bool is_binary = binary_bytes >= 8 && binary_bytes * 24 >= head.size;
    return is_binary ? "binary data, not text; pass the encoding option if it is text after all" : NULL;
}

static uint32_t from_windows_1252(uint8_t byte) {
    static const uint16_t unlike_latin1[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                               0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                               0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                               0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return (byte & 0xE0) == 0x80 ? unlike_latin1[byte & 0x1F] : byte;
}

static uint32_t utf16_unit(const char *at, bool big_endian) {
    return (uint32_t)(uint8_t)at[big_endian] | (uint32_t)(uint8_t)at[!big_endian] << 8;
}

bool dt_transcode(dt_encoding encoding, const char **from, const char *end, char **to) {
    const char *in = *from;
    char *out = *to;
    bool big_endian = encoding == DT_ENCODING_UTF16BE, valid = true;
    ptrdiff_t unit = encoding == DT_ENCODING_WINDOWS_1252 ? 1 : 2;
    for (; end - in >= unit && in - out >= DT_UTF8_MAX; in += unit) {
        for (; unit == 1 && end - in > 8 && in - out >= 8 && !(dt_load64(in) & UINT64_C(0x8080808080808080)); in += 8) {
            dt_store64(out, dt_load64(in));
            out += 8;
        }
        uint32_t code = unit == 1 ? from_windows_1252((uint8_t)*in) : utf16_unit(in, big_endian);
        if (code < 0x80) {
            *out++ = (char)code;
            continue;
        }
        if ((code & 0xF800) == 0xD800) {
            if (end - in < 4) break;
            uint32_t low = utf16_unit(in + 2, big_endian);
            valid = code < 0xDC00 && (low & 0xFC00) == 0xDC00;
            if (!valid) break;
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            in += unit;
        }
        out += dt_utf8_encode(code, out);
    }
    *from = in;
    *to = out;
    return valid;
}
