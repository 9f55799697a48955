/* json_tokens.c: the core's JSON scanner, a token at a time, for a host that has no parser of its own. */
/* Optimise: rows */
#include "base/error.h"
#include "base/json.h"
#include "base/number.h"

dt_status dt_json_next_token(char *json, size_t size, size_t *at, dt_json_token *token, dt_error *error) {
    while (*at < size && (json[*at] == ',' || json[*at] == ':' || (uint8_t)json[*at] <= ' ')) ++*at;
    if (*at >= size) return dt_fail(error, DT_BAD_DATA, "the JSON ends early");
    char *start = json + *at;
    if (*start == '[' || *start == ']' || *start == '{' || *start == '}') {
        *token = (dt_json_token){.kind = *start, .text = start, .size = 1};
        ++*at;
        return DT_OK;
    }
    dt_json_scanner scanner = dt_json_scan(start, size - *at);
    dt_json_value value;
    if (!dt_json_read_value(&scanner, &value)) return dt_fail(error, DT_BAD_DATA, "bad JSON: %s", scanner.problem);
    *at += value.size;
    *token = (dt_json_token){.kind = DT_NULL, .text = start, .size = value.size};
    if (value.kind == DT_JSON_STRING) {
        token->kind = DT_TEXT;
        token->size = dt_json_unescape(&value, start, NULL);
    } else if (value.kind == DT_JSON_INTEGER) {
        token->kind = dt_parse_int64(start, value.size, &token->integer) == DT_NUMBER_OK ? DT_INT64 : DT_JSON;
    } else if (value.kind == DT_JSON_FLOAT) {
        token->kind = DT_FLOAT64;
        dt_parse_float64(start, value.size, &token->real);
    } else if (value.kind != DT_JSON_NULL) {
        token->kind = DT_BOOL;
        token->integer = value.kind == DT_JSON_TRUE;
    }
    return DT_OK;
}
