/* encoding.c: hexadecimal digits, the escapes of URLs, and IPv4 addresses. */
/* Optimise: rows */
#include "base/utf8.h"
#include "expr/function.h"

static char *write_hex_byte(char *out, uint8_t byte) {
    out[0] = "0123456789ABCDEF"[byte >> 4];
    out[1] = "0123456789ABCDEF"[byte & 15];
    return out + 2;
}

static void hex_of_bytes(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice bytes = dt_call_text(call, 0, i);
        char *out = dt_call_room(call, i, 2 * (uint64_t)bytes.size);
        if (!out) return;
        for (size_t at = 0; at < bytes.size; at++) out = write_hex_byte(out, (uint8_t)bytes.data[at]);
        dt_call_commit(call, i, 2 * bytes.size);
    }
}

static void hex_of_ints(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        uint64_t word = (uint64_t)dt_call_int(call, 0, i);
        char digits[16];
        for (size_t byte = 0; byte < 8; byte++) write_hex_byte(digits + 2 * byte, (uint8_t)(word >> (56 - 8 * byte)));
        size_t size = dt_highest_bit(word | 1) / 4 + 1;
        dt_call_set_text(call, i, (dt_slice){digits + sizeof digits - size, size});
    }
}

static void url_encode(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        char *start = dt_call_room(call, i, 3 * (uint64_t)text.size), *out = start;
        if (!start) return;
        for (size_t at = 0; at < text.size; at++) {
            char c = text.data[at];
            bool is_plain =
                dt_ascii_is_letter(c) || dt_ascii_is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
            *out++ = is_plain ? c : '%';
            if (!is_plain) out = write_hex_byte(out, (uint8_t)c);
        }
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

/* A + stays, and so does a % that two hexadecimal digits do not follow. */
static void url_decode(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        char *out = dt_call_room(call, i, text.size);
        if (!out) return;
        size_t size = 0;
        for (size_t at = 0; at < text.size; at++) {
            int high = text.data[at] == '%' && at + 2 < text.size ? dt_ascii_hex_value(text.data[at + 1]) : -1;
            int low = high < 0 ? -1 : dt_ascii_hex_value(text.data[at + 2]);
            out[size++] = low < 0 ? text.data[at] : (char)(high * 16 + low);
            at += low < 0 ? 0 : 2;
        }
        if (size == text.size || dt_utf8_is_valid(out, size)) {
            dt_call_commit(call, i, size);
        } else if (call->variant) {
            dt_vector_set_null(call->result, i);
        } else {
            dt_call_fail(call, i, DT_BAD_DATA, "the decoded text is not UTF-8", "try_url_decode gives NULL");
        }
    }
}

/* Four numbers up to 255. A leading zero is refused, since some programs take it for octal. */
static bool parse_ipv4(dt_slice text, int64_t *address) {
    const char *at = text.data, *end = at + text.size;
    *address = 0;
    for (int part = 0; part < 4; part++) {
        if (part && (at == end || *at++ != '.')) return false;
        const char *start = at;
        int value = 0;
        for (; at < end && at < start + 3 && dt_ascii_is_digit(*at); at++) value = 10 * value + (*at - '0');
        if (at == start || value > 255 || (*start == '0' && at > start + 1)) return false;
        *address = *address << 8 | value;
    }
    return at == end;
}

static void ip_to_int(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        if (parse_ipv4(dt_call_text(call, 0, i), &call->result->ints[i])) continue;
        if (call->variant) dt_vector_set_null(call->result, i);
        dt_call_fail(call, i, DT_BAD_DATA, "the text is not an IPv4 address", "try_ip_to_int gives NULL");
    }
}

/* With a variant, a failure gives NULL. */
const dt_function dt_encoding_functions[] = {
    {"hex,to_hex", DT_TEXT, {DT_BYTES}, .kernel = hex_of_bytes},
    {"hex,to_hex", DT_TEXT, {DT_INT64}, DT_NEVER_FAILS, .kernel = hex_of_ints},
    {"url_encode", DT_TEXT, {DT_TEXT}, .kernel = url_encode},
    {"url_decode", DT_TEXT, {DT_TEXT}, .kernel = url_decode},
    {"try_url_decode", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS, true, .kernel = url_decode},
    {"ip_to_int", DT_INT64, {DT_TEXT}, .kernel = ip_to_int},
    {"try_ip_to_int", DT_INT64, {DT_TEXT}, DT_NEVER_FAILS, true, .kernel = ip_to_int},
    {0},
};
