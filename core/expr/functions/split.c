/* split.c: `split_part` and `string_split`. */
#include "base/json.h"
#include "expr/function.h"
#include "expr/functions/parts.h"

static dt_text_parts splitter_of(const dt_call *call, uint32_t row) {
    dt_slice text = dt_call_text(call, 0, row);
    return (dt_text_parts){text.data, text.data + text.size, dt_call_text(call, 1, row)};
}

static int64_t count_parts(dt_text_parts parts) {
    int64_t count = 0;
    for (dt_slice part; dt_next_part(&parts, &part);) count++;
    return count;
}

static void split_part(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_text_parts parts = splitter_of(call, i);
        int64_t number = dt_call_int(call, 2, i);
        if (number < 0) number += count_parts(parts) + 1;
        dt_slice part = {parts.at, 0};
        while (number > 0 && dt_next_part(&parts, &part)) number--;
        if (number) part.size = 0;
        dt_call_set_part(call, i, part);
    }
}

/* The common case: a separator of one byte, and nothing to escape. Copies eight bytes at a time, and steps back to the
 * first separator among them. */
static char *write_plain_parts(dt_text_parts parts, char *out) {
    const uint64_t ones = UINT64_C(0x0101010101010101), separators = ones * (uint8_t)parts.separator.data[0];
    *out++ = '"';
    while (parts.at < parts.end) {
        uint64_t word = dt_load64(parts.at), differ = word ^ separators,
                 found = (differ - ones) & ~differ & ones * 0x80;
        size_t size = found ? dt_lowest_bit(found) / 8 : 8, left = (size_t)(parts.end - parts.at);
        size_t parted = found && size < left;
        size = DT_MIN(size, left);
        dt_store64(out, word);
        memcpy(out + size, "\",\"", 4);
        out += size + 3 * parted;
        parts.at += size + parted;
    }
    *out++ = '"';
    return out;
}

static char *write_parts(dt_text_parts parts, char *out) {
    for (dt_slice part; dt_next_part(&parts, &part);) {
        out += dt_json_escape(part.data, part.size, out);
        if (parts.at) *out++ = ',';
    }
    return out;
}

/* Up to this size a text gets room for the worst case, which is cheaper than measuring. */
#define SHORT_TEXT 256

static void string_split(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_text_parts parts = splitter_of(call, i);
        size_t size = (size_t)(parts.end - parts.at);
        uint64_t most = size <= SHORT_TEXT ? dt_json_escaped_size_max(size) + 3 * (size + 1)
                                           : dt_json_escaped_size(parts.at, size) + 3 * (uint64_t)count_parts(parts);
        char *start = dt_call_room(call, i, most);
        if (!start) return;
        bool plain = parts.separator.size == 1 && dt_json_skip_plain(parts.at, parts.end) == parts.end;
        char *out = plain ? write_plain_parts(parts, start + 1) : write_parts(parts, start + 1);
        *start = '[';
        *out++ = ']';
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

const dt_function dt_split_functions[] = {
    {"split_part", DT_TEXT, {DT_TEXT, DT_TEXT, DT_INT64}, DT_NEVER_FAILS, .kernel = split_part},
    {"string_split,split,str_split", DT_JSON, {DT_TEXT, DT_TEXT}, .kernel = string_split},
    {0},
};
