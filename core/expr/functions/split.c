/* split.c: `split_part` and `string_split`. */
/* Optimise: rows */
#include "expr/functions/nested.h"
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

/* A part's count takes the place of a separator. Only that of a part of 127 bytes or more is longer than a byte. */
static void string_split(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_text_parts parts = splitter_of(call, i);
        uint64_t size = (uint64_t)(parts.end - parts.at);
        char *start = dt_call_room(call, i, size + (parts.separator.size ? size / 31 : size) + 1), *out = start;
        if (!start) return;
        for (dt_value part = {.type = DT_TEXT}; dt_next_part(&parts, &part.text);) out = dt_element_write(out, &part);
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

const dt_function dt_split_functions[] = {
    {"split_part", DT_TEXT, {DT_TEXT, DT_TEXT, DT_INT64}, DT_NEVER_FAILS, .kernel = split_part},
    {"string_split,split,str_split", DT_ANY, {DT_TEXT, DT_TEXT}, .kernel = string_split, .type_of = dt_type_of_texts},
    {0},
};
