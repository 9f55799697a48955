/* compose.c: `concat_ws`, `repeat` and `reverse`. */
/* Optimise: rows */
#include "expr/binder.h"
#include "expr/regex/set.h"

static void join_with_separator(dt_call *call) {
    uint32_t count = call->expr->operand_count;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_value separator = dt_call_value(call, 0, i);
        uint64_t most = 0;
        for (uint32_t operand = 1; operand < count; operand++)
            most += separator.text.size + dt_call_value(call, operand, i).text.size;
        if (separator.is_null) dt_vector_set_null(call->result, i);
        char *start = separator.is_null ? NULL : dt_call_room(call, i, most), *out = start;
        if (!start) continue;
        for (uint32_t operand = 1, joined = 0; operand < count; operand++) {
            dt_value part = dt_call_value(call, operand, i);
            if (part.is_null) continue;
            if (joined++) out = (char *)memcpy(out, separator.text.data, separator.text.size) + separator.text.size;
            out = (char *)memcpy(out, part.text.data, part.text.size) + part.text.size;
        }
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

static const dt_expr *bind_concat_ws(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"concat_ws", .flags = DT_SEES_NULLS, .kernel = join_with_separator};
    for (uint32_t i = 0; i < count; i++) operands[i] = dt_bind_conversion(binder, operands[i], DT_TEXT);
    return dt_bind_kernel(binder, &function, DT_TEXT, operands, count, NULL);
}

static void repeat(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        uint64_t size = text.size * (uint64_t)DT_MIN(DT_MAX(dt_call_int(call, 1, i), 0), INT32_MAX);
        char *out = dt_call_room(call, i, size);
        if (!out) return;
        if (size) memcpy(out, text.data, text.size);
        for (size_t done = text.size; done < size; done *= 2)
            memcpy(out + done, out, DT_MIN(done, (size_t)size - done));
        dt_call_commit(call, i, (size_t)size);
    }
}

/* ---- Reversing, by what a reader takes for one character ---- */

enum { JOINER = 0x200D };

/* What belongs to the character before it: marks, joiners, skin tones, the tags of flags, and Korean vowels and finals.
 */
static const dt_char_set *make_extenders(dt_call *call, dt_arena *arena) {
    static const uint32_t ranges[][2] = {
        {0x1160, 0x11FF}, {0x200C, JOINER}, {0xFF9E, 0xFF9F}, {0x1F3FB, 0x1F3FF}, {0xE0020, 0xE007F}};
    dt_set_builder builder = {{.memory = arena->memory}, .arena = arena};
    dt_set_add_property(&builder, dt_slice_of("M"));
    for (size_t i = 0; i < DT_COUNT_OF(ranges); i++) dt_set_add(&builder, ranges[i][0], ranges[i][1]);
    const dt_char_set *set = dt_set_finish(&builder);
    dt_string_clear(&builder.ranges);
    call->evaluation->work += builder.work;
    if (!set) dt_call_no_memory(call);
    return set;
}

static bool is_half_of_flag(uint32_t character) { return character >= 0x1F1E6 && character <= 0x1F1FF; }
static bool is_pictograph(uint32_t character) {
    return (character >= 0x2190 && character <= 0x2BFF) || (character >= 0x1F000 && character <= 0x1FAFF);
}

static size_t cluster_size(const dt_char_set *extenders, const char *text, size_t most) {
    uint32_t first, last, next;
    size_t size = dt_utf8_decode(text, most, &first);
    for (last = first; size < most; last = next) {
        size_t next_size = dt_utf8_decode(text + size, most - size, &next);
        bool joins = first < ' ' ? last == '\r' && next == '\n'
                                 : dt_set_has(extenders, next) ||
                                       (last == JOINER && is_pictograph(first) && is_pictograph(next)) ||
                                       (size == DT_UTF8_MAX && is_half_of_flag(first) && is_half_of_flag(next));
        if (!joins) break;
        size += next_size;
    }
    return size;
}

static void reverse(dt_call *call) {
    dt_arena arena = {.memory = call->evaluation->memory};
    const dt_char_set *extenders = NULL;
    for (uint32_t i = 0; dt_call_seek(call, &i) && dt_call_may_go_on(call); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        bool is_ascii = dt_is_ascii(text.data, text.size);
        char *out = dt_call_room(call, i, text.size);
        if (!out || (!is_ascii && !extenders && !(extenders = make_extenders(call, &arena)))) break;
        for (size_t at = 0; is_ascii && at < text.size; at++) out[text.size - 1 - at] = text.data[at];
        for (size_t at = 0, size; !is_ascii && at < text.size; at += size) {
            size = cluster_size(extenders, text.data + at, text.size - at);
            memcpy(out + text.size - at - size, text.data + at, size);
            call->evaluation->work += 30;
        }
        dt_call_commit(call, i, text.size);
    }
    dt_arena_clear(&arena);
}

const dt_function dt_compose_functions[] = {
    {"repeat", DT_TEXT, {DT_TEXT, DT_INT64}, .kernel = repeat},
    {"reverse", DT_TEXT, {DT_TEXT}, DT_NEVER_FAILS, .kernel = reverse},
    {0},
};

const dt_form_rule dt_compose_forms[] = {{"concat_ws", 2, UINT32_MAX, bind_concat_ws}, {0}};
