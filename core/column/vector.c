/* vector.c: a vector is one block: its struct, its slots, then room for its bitmap and the slack after its text. */
/* Optimise: kernel */
#include "column/vector.h"

#define VECTOR_HEADER_BYTES dt_round_up(sizeof(dt_vector), 16)

static dt_vector *new_vector(dt_memory *memory, dt_type type, dt_form form, uint32_t capacity, size_t value_bytes) {
    dt_vector *vector = dt_alloc(memory, VECTOR_HEADER_BYTES + value_bytes);
    if (!vector) return NULL;
    *vector = (dt_vector){.memory = memory, .references = 1, .capacity = capacity, .type = type, .form = form};
    vector->values = (char *)vector + VECTOR_HEADER_BYTES;
    return vector;
}

dt_vector *dt_vector_new(dt_memory *memory, dt_type type, uint32_t capacity) {
    size_t tail = DT_MAX(dt_bitmap_words(capacity) * 8, (size_t)DT_TEXT_SLACK);
    return new_vector(memory, type, DT_FORM_FLAT, capacity, capacity * dt_type_width(type) + tail);
}

dt_vector *dt_vector_new_of_nulls(dt_memory *memory, dt_type type, uint32_t capacity) {
    dt_vector *vector = dt_vector_new(memory, type, capacity);
    if (!vector) return NULL;
    memset(vector->values, 0, capacity * dt_type_width(type));
    memset(dt_vector_own_validity(vector), 0, dt_bitmap_words(capacity) * sizeof(uint64_t));
    return vector;
}

dt_vector *dt_vector_new_constant(dt_memory *memory, dt_type type) {
    dt_vector *vector = dt_vector_new(memory, type, 1);
    if (!vector) return NULL;
    vector->form = DT_FORM_CONSTANT;
    memset(vector->values, 0, dt_type_width(type));
    return vector;
}

dt_vector *dt_vector_new_null(dt_memory *memory, dt_type type) {
    dt_vector *vector = dt_vector_new_constant(memory, type);
    if (vector) dt_vector_set_null(vector, 0);
    return vector;
}

dt_vector *dt_vector_retain(dt_vector *vector) {
    vector->references++;
    return vector;
}

void dt_vector_release(dt_vector *vector) {
    if (!vector || --vector->references) return;
    dt_vector_release(vector->dictionary);
    dt_heap_release(vector->heap);
    dt_free(vector);
}

size_t dt_vector_bytes(const dt_vector *vector) {
    return dt_block_size(vector) + (vector->heap ? vector->heap->bytes : 0) +
           (vector->dictionary ? dt_vector_bytes(vector->dictionary) : 0);
}

uint64_t *dt_vector_own_validity(dt_vector *vector) {
    if (!vector->validity) {
        vector->validity = vector->words + vector->capacity * (dt_type_width(vector->type) / 8);
        memset(vector->validity, 0xff, dt_bitmap_words(vector->capacity) * 8);
    }
    return vector->validity;
}

static void clear_valid_bit(dt_vector *vector, uint32_t slot) {
    dt_vector_own_validity(vector)[slot / 64] &= ~(UINT64_C(1) << (slot % 64));
}

void dt_vector_set_null(dt_vector *vector, uint32_t slot) {
    clear_valid_bit(vector, slot);
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_WORD: vector->words[slot] = 0; break;
    case DT_LAYOUT_VIEW: vector->texts[slot] = (dt_text){{0, 0}}; break;
    }
}

dt_heap *dt_vector_own_heap(dt_vector *vector) {
    if (!vector->heap) vector->heap = dt_heap_new(vector->memory);
    return vector->heap;
}

bool dt_vector_set_text(dt_vector *vector, uint32_t slot, dt_slice text) {
    if (text.size > DT_TEXT_INLINE) {
        char *copy = dt_vector_own_heap(vector) ? dt_heap_alloc(vector->heap, text.size) : NULL;
        if (!copy) return false;
        text.data = memcpy(copy, text.data, text.size);
    }
    vector->texts[slot] = dt_text_view(text.data, text.size);
    return true;
}

dt_value dt_vector_value(const dt_vector *vector, uint32_t slot) {
    dt_value value = {vector->type, .is_null = !dt_vector_has_value(vector, slot)};
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_WORD: value.word = vector->words[slot]; break;
    case DT_LAYOUT_VIEW: value.text = dt_text_slice(&vector->texts[slot]); break;
    }
    return value;
}

bool dt_vector_set_value(dt_vector *vector, uint32_t slot, const dt_value *value) {
    if (value->is_null) {
        dt_vector_set_null(vector, slot);
        return true;
    }
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_VIEW: return dt_vector_set_text(vector, slot, value->text);
    case DT_LAYOUT_WORD: break;
    }
    vector->words[slot] = value->word;
    return true;
}

dt_slice dt_vector_spell(const dt_vector *vector, uint32_t slot, char scratch[DT_SPELLING_MAX]) {
    dt_value value = dt_vector_value(vector, slot);
    return dt_value_spell(&value, scratch);
}

/* ---- Moving rows ---- */

/* The slots that hold the rows of a vector that is not flat, in its dictionary or in itself. */
static void list_slots(const dt_vector *vector, const uint32_t *rows, uint32_t count, uint32_t *slots) {
    if (vector->form == DT_FORM_CONSTANT) {
        memset(slots, 0, count * sizeof *slots);
    } else if (!rows) {
        memcpy(slots, vector->indices, count * sizeof *slots);
    } else {
        for (uint32_t i = 0; i < count; i++) slots[i] = vector->indices[rows[i]];
    }
}

static void gather_slots(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *slots, uint32_t count) {
    switch (dt_type_layout(to->type)) {
    case DT_LAYOUT_WORD: {
        uint64_t *restrict out = to->words + at;
        const uint64_t *in = from->words;
        for (uint32_t i = 0; i < count; i++) out[i] = in[slots[i]];
        break;
    }
    case DT_LAYOUT_VIEW: {
        dt_text *restrict out = to->texts + at;
        const dt_text *in = from->texts;
        for (uint32_t i = 0; i < count; i++) out[i] = in[slots[i]];
        break;
    }
    }
}

static void move_slots(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *slots, uint32_t count) {
    size_t width = dt_type_width(to->type);
    if (slots) {
        gather_slots(to, at, from, slots, count);
    } else {
        memcpy((char *)to->values + at * width, from->values, count * width);
    }
    if (!from->validity) return;
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t missing = 0;
        for (uint32_t i = first; i < DT_MIN(count, first + 64); i++) {
            missing |= (uint64_t)!dt_bit(from->validity, slots ? slots[i] : i) << (i - first);
        }
        for (; missing; missing &= missing - 1) clear_valid_bit(to, at + first + dt_lowest_bit(missing));
    }
}

static DT_NO_INLINE void move_encoded_rows(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *rows,
                                           uint32_t count) {
    uint32_t slots[DT_MAX_BATCH_ROWS];
    assert(count <= DT_MAX_BATCH_ROWS);
    list_slots(from, rows, count, slots);
    move_slots(to, at, from->dictionary ? from->dictionary : from, slots, count);
}

/* Returns the heap that the moved views point into. */
static dt_heap *move_rows(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *rows, uint32_t count) {
    if (from->form == DT_FORM_FLAT) {
        move_slots(to, at, from, rows, count);
    } else {
        move_encoded_rows(to, at, from, rows, count);
    }
    return from->dictionary ? from->dictionary->heap : from->heap;
}

dt_vector *dt_vector_gather(dt_vector *vector, const uint32_t *rows, uint32_t count) {
    if (vector->form == DT_FORM_FLAT && !rows) return dt_vector_retain(vector);
    dt_vector *flat = dt_vector_new(vector->memory, vector->type, count);
    if (flat) flat->heap = dt_heap_retain(move_rows(flat, 0, vector, rows, count));
    return flat;
}

dt_vector *dt_vector_pick(dt_vector *vector, const uint32_t *rows, uint32_t count) {
    if (vector->form == DT_FORM_CONSTANT || !rows) return dt_vector_retain(vector);
    dt_vector *picked = new_vector(vector->memory, vector->type, DT_FORM_DICTIONARY, count, count * sizeof *rows);
    if (!picked) return NULL;
    if (vector->dictionary) {
        list_slots(vector, rows, count, picked->indices);
    } else {
        memcpy(picked->indices, rows, count * sizeof *rows);
    }
    picked->dictionary = dt_vector_retain(vector->dictionary ? vector->dictionary : vector);
    return picked;
}

bool dt_vector_copy(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *rows, uint32_t count) {
    assert(to->form == DT_FORM_FLAT && at + count <= to->capacity);
    if (!move_rows(to, at, from, rows, count) || !dt_type_is_view(to->type)) return true;
    for (dt_text *text = to->texts + at, *end = text + count; text < end; text++) {
        if (dt_text_is_inline(text)) continue;
        if (!(to->heap || dt_vector_own_heap(to)) || !dt_heap_adopt(to->heap, text)) return false;
    }
    return true;
}
