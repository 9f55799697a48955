/* elements.c: walks a nested Arrow value backwards, with a stack of its own. */
/* Optimise: rows */
#include "column/arrow/elements.h"

#include "column/arrow/values.h"

enum { ARROW_ELEMENT_FUEL = 50, ARROW_BYTE_FUEL = 2 };

/* The positions in its child of a list's elements, or of a map's entries. False if they are not all there. */
static bool find_arrow_range(dt_arrow_place place, int64_t *first, int64_t *count) {
    const dt_arrow_column *list = place.column;
    if (list->format.layout == DT_ARROW_FIXED_LIST) {
        *count = list->format.width;
        if (__builtin_mul_overflow(place.slot, *count, first)) return false;
    } else if (list->format.layout == DT_ARROW_LIST_VIEW) {
        *first = dt_arrow_integer(list, 1, place.slot);
        *count = dt_arrow_integer(list, 2, place.slot);
    } else {
        *first = dt_arrow_integer(list, 1, place.slot);
        if (__builtin_sub_overflow(dt_arrow_integer(list, 1, place.slot + 1), *first, count)) return false;
    }
    return *count == 0 || (*first >= 0 && *count > 0 && *count <= list->children->array->length - *first);
}

static dt_status enter_arrow_value(dt_arrow_encoder *encoder, dt_arrow_place place, dt_error *error) {
    int64_t first = place.slot, count = place.column->child_count;
    if (place.column->format.layout != DT_ARROW_STRUCT && !find_arrow_range(place, &first, &count)) {
        return dt_arrow_fail_malformed(error, "a list or map lies outside the array of its elements");
    }
    uint64_t left = (uint64_t)count * (place.column->format.type == DT_MAP ? 2 : 1);
    encoder->levels[encoder->depth++] = (dt_arrow_level){place.column, first, left, encoder->size};
    return DT_OK;
}

dt_status dt_arrow_encoder_start(dt_arrow_encoder *encoder, dt_arrow_place place, char *room, size_t capacity,
                                 dt_error *error) {
    encoder->room = room;
    encoder->capacity = capacity;
    encoder->size = encoder->element_count = encoder->depth = 0;
    return enter_arrow_value(encoder, place, error);
}

static DT_ALWAYS_INLINE void prepend_arrow_bytes(dt_arrow_encoder *encoder, const char *bytes, size_t size) {
    encoder->size += size;
    if (encoder->size <= encoder->capacity) memcpy(encoder->room + (encoder->capacity - encoder->size), bytes, size);
}

/* Makes an element of the `size` bytes that were written last. */
static void prepend_arrow_size(dt_arrow_encoder *encoder, uint64_t size) {
    char bytes[16];
    prepend_arrow_bytes(encoder, bytes, (size_t)(dt_element_write_size(bytes, (size_t)size) - bytes));
}

static dt_status prepend_arrow_scalar(dt_arrow_encoder *encoder, dt_arrow_place place, dt_error *error) {
    char room[DT_PACKED_MAX];
    dt_value value;
    dt_status status = dt_arrow_read_value(place, &value, room, error);
    if (status != DT_OK) return status;
    if (value.is_null || !dt_type_is_view(value.type)) {
        prepend_arrow_bytes(encoder, room, (size_t)(dt_element_write(room, &value) - room));
    } else {
        prepend_arrow_bytes(encoder, value.text.data, value.text.size);
        prepend_arrow_size(encoder, value.text.size);
    }
    return DT_OK;
}

static dt_status prepend_arrow_element(dt_arrow_encoder *encoder, dt_arrow_level *level, dt_error *error) {
    const dt_arrow_column *parent = level->column;
    uint64_t at = --level->left;
    dt_arrow_place place;
    if (parent->format.type == DT_STRUCT) {
        place = dt_arrow_locate(&parent->children[at], level->first);
    } else if (parent->format.type == DT_LIST) {
        place = dt_arrow_locate(parent->children, level->first + (int64_t)at);
    } else {
        place = dt_arrow_locate_cell(parent->children, level->first + (int64_t)(at / 2), at % 2);
        if (at % 2 == 0 && place.slot == DT_ARROW_NULL_SLOT)
            return dt_arrow_fail_malformed(error, "a map's key is NULL");
    }
    encoder->element_count++;
    if (place.slot >= 0 && dt_type_is_nested(place.column->type)) return enter_arrow_value(encoder, place, error);
    return prepend_arrow_scalar(encoder, place, error);
}

dt_status dt_arrow_encoder_resume(dt_arrow_encoder *encoder, uint64_t most_bytes, int64_t *fuel, dt_error *error) {
    while (encoder->depth) {
        if (*fuel <= 0) return DT_AGAIN;
        dt_arrow_level *level = &encoder->levels[encoder->depth - 1];
        uint64_t size = encoder->size;
        if (size > most_bytes || level->left > most_bytes - size) { /* No element takes less than a byte. */
            encoder->size = most_bytes + 1;
            encoder->depth = 0;
        } else if (level->left) {
            dt_status status = prepend_arrow_element(encoder, level, error);
            if (status != DT_OK) return status;
            *fuel -= ARROW_ELEMENT_FUEL + (int64_t)(encoder->size - size) * ARROW_BYTE_FUEL;
        } else if (--encoder->depth) {
            prepend_arrow_size(encoder, size - level->size_after);
        }
    }
    return DT_OK;
}
