/* signature.c: the first bytes of files that are no text, so that they are refused by name. */
#include "format/text/signature.h"

#include "base/utf8.h"
#include "codec/codec.h"
#include "format/registry.h"

static bool has_at(dt_slice head, size_t offset, const char *bytes, size_t size) {
    return head.size >= offset + size && memcmp(head.data + offset, bytes, size) == 0;
}

static bool contains(dt_slice head, const char *text) {
    for (size_t at = 0; at < head.size; at++) {
        if (has_at(head, at, text, strlen(text))) return true;
    }
    return false;
}

/* Leaves out those that text does hold: white space, escape, and the separators of Hive and of ASCII itself. */
static size_t count_binary_bytes(dt_slice head) {
    size_t count = 0;
    for (const char *at = head.data; at < head.data + head.size; at++)
        count += (uint8_t)*at < 0x1a && *at != 1 && !dt_ascii_is_space(*at);
    return count;
}

/* NULL for text. Otherwise what the file is and what to do about it. */
static const char *describe_foreign(dt_slice head) {
    static const struct {
        uint16_t offset;
        char signature[10];
        const char *description;
    } kinds[] = {{0, "PK\3\4", "a zip archive; unpack it first"},
                 {0, "PAR1", "a Parquet file; read it apart from text files, and with no `format`"},
                 {0, "\xd0\xcf\x11\xe0", "an Excel workbook (xls) or another Office file; save it as CSV first"},
                 {0, "SQLite f", "a SQLite database; export a table as CSV first"},
                 {0, "ARROW1", "an Arrow file; convert it to CSV or JSON Lines first"},
                 {0, "Obj\1", "an Avro file; convert it to JSON Lines first"},
                 {0, "ORC", "an ORC file; convert it to CSV or JSON Lines first"},
                 {0, "BZh", "compressed with bzip2; pipe it in through bzip2 -dc"},
                 {1, "7zXZ", "compressed with xz; pipe it in through xz -dc"},
                 {0, "7z\xbc\xaf", "a 7z archive; unpack it first"},
                 {0, "\x89PNG", "a PNG image"},
                 {0, "\xff\xd8\xff", "a JPEG image"},
                 {257, "ustar", "a tar archive; unpack it first"}};
    head.size = DT_MIN(head.size, (size_t)DT_HEAD_BYTES);
    if (has_at(head, 0, "%PDF-", 5)) return "a PDF document";
    if (has_at(head, 0, "PK\3\4", 4)) {
        if (contains(head, "[Content_Types]") || contains(head, "xl/") || contains(head, "docProps/") ||
            contains(head, "_rels/")) {
            return "an Excel workbook (xlsx) or another Office file; save it as CSV first";
        }
        if (contains(head, "opendocument")) return "an OpenDocument file (ods); save it as CSV first";
    }
    size_t binary_bytes = count_binary_bytes(head);
    if (binary_bytes == 0) return NULL; /* A header may well start with "PAR1" or "ORC". */
    for (size_t i = 0; i < DT_COUNT_OF(kinds); i++) {
        if (has_at(head, kinds[i].offset, kinds[i].signature, strlen(kinds[i].signature))) return kinds[i].description;
    }
    head.size -= dt_count_padding(head);
    binary_bytes = count_binary_bytes(head);
    bool is_binary = binary_bytes >= 8 ? binary_bytes * 24 >= head.size : binary_bytes * 3 > head.size;
    return is_binary ? "binary data, or UTF-16 with no byte order mark; for that, pass encoding = \"utf-16le\" or "
                       "\"utf-16be\""
                     : NULL;
}

DT_COLD dt_status dt_check_is_text(dt_slice head, const char *name, dt_error *error) {
    const dt_format *format = dt_format_by_magic(head);
    const dt_codec_class *codec = dt_codec_by_magic(head);
    if (format && head.size >= strlen(format->magic)) {
        return dt_fail(
            error, DT_BAD_DATA,
            "cannot read %s as text: this is a %s file; read it apart from text files, and name no other format", name,
            format->endings[0]);
    }
    if (codec && head.size >= strlen(codec->magic))
        return dt_fail(error, DT_BAD_DATA, "cannot read %s: this is %s within compression; unpack it once first", name,
                       codec->name);
    const char *other = describe_foreign(head);
    return other ? dt_fail(error, DT_BAD_DATA, "cannot read %s: this is %s", name, other) : DT_OK;
}
