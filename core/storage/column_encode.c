/* column_encode.c: the light encodings. Each costs less time than writing and reading the bytes that it saves, which
 * is why numbers are packed to whole bytes and not to bits. A NULL takes one bit and no value. */
/* Optimise: kernel */
#include "storage/column_encode.h"

#include "base/digits.h"
#include "column/keys.h"
#include "types/decimal.h"

#define DECIMAL_SAMPLES 8
#define LEAST_DICTIONARY_TEXT 8   /* Shorter text is written faster than it is looked up. */
#define LONGEST_COMPARED_TEXT 128 /* Longer texts are equal when they are the same memory. */

/* The values of a column that are not NULL. */
typedef struct value_list {
    const dt_vector *vector; /* Flat or constant. */
    const uint32_t *slots;   /* NULL means the first `count`. */
    uint32_t count;
} value_list;

static inline uint32_t slot_at(value_list values, uint32_t i) { return values.slots ? values.slots[i] : i; }

/* ---- Words ---- */

static char *put_raw_words(char *out, const uint64_t *words, uint32_t count) {
    *out++ = sizeof *words;
    memcpy(out, words, count * sizeof *words);
    return out + count * sizeof *words;
}

/* Writes the distances from `base`, the largest of which is `range`, in as few bytes as that needs. */
static char *put_distances(char *out, const uint64_t *words, uint32_t count, uint64_t base, uint64_t range) {
    size_t width = range ? dt_highest_bit(range) / 8 + 1 : 0;
    if (width == sizeof *words) return put_raw_words(out, words, count);
    *out = (char)width;
    dt_store64(out + 1, base);
    out += 1 + sizeof base;
    for (uint32_t i = 0; width && i < count; i++) dt_store64(out + i * width, words[i] - base);
    return out + count * width;
}

static char *put_packed_words(char *out, const uint64_t *words, uint32_t count) {
    int64_t least = count ? (int64_t)words[0] : 0, greatest = least;
    for (uint32_t i = 0; i < count; i++) {
        least = DT_MIN(least, (int64_t)words[i]);
        greatest = DT_MAX(greatest, (int64_t)words[i]);
    }
    return put_distances(out, words, count, (uint64_t)least, (uint64_t)greatest - (uint64_t)least);
}

/* Gives a float's digits at that scale. Returns zero if they lead back to exactly its bits. */
static inline uint64_t decimal_error(uint64_t bits, double scale, uint64_t *digits) {
    uint64_t rounded = dt_float_bits(dt_float_from_bits(bits) * scale + DT_ROUNDER);
    *digits = rounded - dt_float_bits(DT_ROUNDER);
    uint64_t out_of_range = (rounded ^ dt_float_bits(DT_ROUNDER)) >> 52;
    return out_of_range | (dt_float_bits(dt_float_from_decimal(*digits, scale)) ^ bits);
}

/* Raises `decimals` until every `stride`th float fits, or past DT_MAX_DECIMALS. */
static unsigned count_decimals(const uint64_t *floats, uint32_t count, uint32_t stride, unsigned decimals) {
    uint64_t digits;
    for (uint32_t i = 0; i < count; i += stride) {
        while (decimal_error(floats[i], dt_float_powers_of_ten[decimals], &digits)) {
            if (++decimals > DT_MAX_DECIMALS) return decimals;
        }
    }
    return decimals;
}

static bool to_decimals(const uint64_t *floats, uint32_t count, unsigned decimals, uint64_t *digits) {
    double scale = dt_float_powers_of_ten[decimals];
    uint64_t errors = 0;
    for (uint32_t i = 0; i < count; i++) errors |= decimal_error(floats[i], scale, &digits[i]);
    return !errors;
}

/* Floats that came from text are mostly short decimals, whose digits pack far better than their bits. A sample
 * suggests how many decimals there are, and if it misleads, all of the values are asked. */
static char *put_floats(char *out, const uint64_t *floats, uint32_t count, uint8_t *encoding) {
    uint64_t digits[DT_MAX_BATCH_ROWS];
    unsigned decimals = 0;
    const uint32_t strides[] = {count / DECIMAL_SAMPLES + 1, 1};
    for (size_t i = 0; i < DT_COUNT_OF(strides); i++) {
        decimals = count_decimals(floats, count, strides[i], decimals);
        if (decimals > DT_MAX_DECIMALS) break;
        if (!to_decimals(floats, count, decimals, digits)) continue;
        *encoding = (uint8_t)(DT_ENCODING_DECIMAL + decimals);
        return put_packed_words(out, digits, count);
    }
    return put_packed_words(out, floats, count);
}

static DT_NO_INLINE char *put_words(char *out, value_list values, bool light, uint8_t *encoding) {
    uint64_t gathered[DT_MAX_BATCH_ROWS];
    const uint64_t *words = values.vector->words;
    if (values.slots) {
        for (uint32_t i = 0; i < values.count; i++) gathered[i] = words[values.slots[i]];
        words = gathered;
    }
    if (!light) return put_raw_words(out, words, values.count);
    if (values.vector->type == DT_FLOAT64) return put_floats(out, words, values.count, encoding);
    return put_packed_words(out, words, values.count);
}

/* ---- Text ---- */

typedef struct text_sizes {
    uint64_t each[DT_MAX_BATCH_ROWS];
    uint64_t total;
    uint32_t least, greatest; /* Bounds, which no size need reach. */
} text_sizes;

/* The bounds come from the bits that all sizes share, which is quicker than comparing and nearly as tight. */
static void measure_texts(value_list values, text_sizes *sizes) {
    const dt_text *texts = values.vector->texts;
    uint64_t total = 0;
    uint32_t in_all = values.count ? UINT32_MAX : 0, in_any = 0;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t size = texts[slot_at(values, i)].size;
        sizes->each[i] = size;
        total += size;
        in_all &= size;
        in_any |= size;
    }
    sizes->total = total;
    sizes->least = in_all;
    sizes->greatest = in_any;
}

static inline uint64_t hash_entry(const dt_text *text) {
    if (text->size > LONGEST_COMPARED_TEXT) return dt_hash_step(0, (uintptr_t)text->data);
    return dt_hash_step_text(0, text);
}

static inline bool is_same_entry(const dt_text *a, const dt_text *b) {
    if (a->size > LONGEST_COMPARED_TEXT) return a->size == b->size && a->data == b->data;
    return dt_text_equals(a, b);
}

/* Lists the slots of the distinct texts, and each value's index among them. Returns how many there are, or 0 as soon
 * as they seem too many to pay, unless it must `persist`. */
static uint32_t find_entries(value_list values, bool persist, uint32_t *entries, uint64_t *indices) {
    const dt_text *texts = values.vector->texts;
    uint16_t table[2 * DT_MAX_BATCH_ROWS]; /* An index plus one. */
    uint32_t mask = (UINT32_C(4) << dt_highest_bit(values.count - 1)) - 1, count = 0;
    memset(table, 0, (mask + 1) * sizeof *table);
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t slot = slot_at(values, i), at = (uint32_t)(hash_entry(&texts[slot]) >> 32) & mask;
        while (table[at] && !is_same_entry(&texts[slot], &texts[entries[table[at] - 1]])) at = (at + 1) & mask;
        if (!table[at]) {
            if (count > 16 + i * 3 / 4 && !persist) return 0;
            entries[count++] = slot;
            table[at] = (uint16_t)count;
        }
        indices[i] = table[at] - 1U;
    }
    return persist || count <= values.count / 2 ? count : 0;
}

static char *put_short_texts(char *out, value_list values) {
    const dt_text *texts = values.vector->texts;
    for (uint32_t i = 0; i < values.count; i++) {
        const dt_text *text = &texts[slot_at(values, i)];
        size_t size = text->size;
        memcpy(out, text->bytes, DT_TEXT_INLINE);
        out += size;
    }
    return out;
}

/* Writes the short texts, and lists the long ones. */
static char *put_mixed_texts(char *out, value_list values, dt_long_texts *long_texts) {
    const dt_text *texts = values.vector->texts;
    uint32_t long_count = 0;
    uint64_t long_bytes = 0;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t slot = slot_at(values, i), size = texts[slot].size, is_long = size > DT_TEXT_INLINE;
        uint32_t long_size = size & (0 - is_long); /* Mixed lengths would make a branch a coin toss. */
        memcpy(out, texts[slot].bytes, DT_TEXT_INLINE);
        out += size - long_size;
        long_texts->slots[long_count] = slot;
        long_count += is_long;
        long_bytes += long_size;
    }
    long_texts->views = texts;
    long_texts->count = long_count;
    long_texts->bytes = long_bytes;
    return out;
}

static DT_NO_INLINE char *put_texts(char *out, value_list values, bool light, uint8_t *encoding,
                                    dt_long_texts *long_texts, dt_fuel *fuel) {
    text_sizes sizes;
    uint32_t entries[DT_MAX_BATCH_ROWS];
    uint64_t indices[DT_MAX_BATCH_ROWS];
    measure_texts(values, &sizes);
    /* Rows that share their text must still share it when they are read back, or they might not fit in memory. */
    const dt_heap *heap = values.vector->heap;
    bool shares_text = heap && sizes.total > heap->bytes + (uint64_t)values.count * DT_TEXT_INLINE;
    bool may_pay = light && sizes.total >= (uint64_t)values.count * LEAST_DICTIONARY_TEXT;
    uint32_t entry_count =
        values.count > 1 && (shares_text || may_pay) ? find_entries(values, shares_text, entries, indices) : 0;
    if (entry_count) {
        dt_burn(fuel, 20 * values.count);
        *encoding = DT_ENCODING_DICTIONARY;
        dt_store32(out, entry_count);
        out = put_distances(out + sizeof entry_count, indices, values.count, 0, entry_count - 1);
        values = (value_list){values.vector, entries, entry_count};
        measure_texts(values, &sizes);
    }
    out = put_distances(out, sizes.each, values.count, sizes.least, sizes.greatest - sizes.least);
    if (values.vector->heap) return put_mixed_texts(out, values, long_texts);
    return put_short_texts(out, values);
}

/* ---- Columns ---- */

/* Sees through the selection and the vector's form. */
static value_list list_rows(const dt_batch *batch, const dt_vector *vector, uint32_t *slots) {
    value_list rows = {vector, batch->selection, batch->row_count};
    if (vector->form == DT_FORM_FLAT) return rows;
    if (vector->form == DT_FORM_CONSTANT) {
        memset(slots, 0, rows.count * sizeof *slots);
        return (value_list){vector, slots, rows.count};
    }
    for (uint32_t i = 0; i < rows.count; i++) slots[i] = vector->indices[slot_at(rows, i)];
    return (value_list){vector->dictionary, slots, rows.count};
}

/* Writes the validity bitmap, and leaves the NULLs out of the list. `slots` may be the list's own. */
static value_list drop_nulls(value_list rows, uint32_t *slots, char *bitmap) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < rows.count; first += 64) {
        uint64_t bits = 0;
        for (uint32_t i = first; i < DT_MIN(first + 64, rows.count); i++) {
            uint32_t slot = slot_at(rows, i);
            bool has_value = dt_bit(rows.vector->validity, slot);
            bits |= (uint64_t)has_value << i % 64;
            slots[count] = slot;
            count += has_value;
        }
        dt_store64(bitmap + first / 8, bits);
    }
    return (value_list){rows.vector, slots, count};
}

static char *put_parameters(char *out, dt_type type) {
    if (dt_type_is_decimal(type)) {
        out[0] = (char)dt_decimal_precision(type);
        out[1] = (char)dt_decimal_scale(type);
        return out + 2;
    }
    if (!dt_type_is_nested(type)) return out;
    dt_slice name = dt_type_nested(type)->name;
    dt_store32(out, (uint32_t)name.size);
    memcpy(out + 2, name.data, name.size);
    return out + 2 + name.size;
}

char *dt_encode_column(char *out, const dt_batch *batch, uint32_t column, bool light, dt_long_texts *long_texts,
                       dt_fuel *fuel) {
    uint32_t slots[DT_MAX_BATCH_ROWS];
    value_list values = list_rows(batch, batch->columns[column], slots);
    dt_column_header header = {.type = (uint8_t)dt_type_id(values.vector->type)};
    char *at = put_parameters(out + sizeof header, values.vector->type);
    if (values.vector->validity) values = drop_nulls(values, slots, at);
    header.has_nulls = values.count < batch->row_count;
    if (header.has_nulls) at += (batch->row_count + 7) / 8;
    long_texts->count = 0;
    long_texts->bytes = 0;
    dt_burn(fuel, 100 + 4 * batch->row_count);
    switch (dt_type_layout(header.type)) {
    case DT_LAYOUT_WORD: at = put_words(at, values, light, &header.encoding); break;
    case DT_LAYOUT_VIEW: at = put_texts(at, values, light, &header.encoding, long_texts, fuel); break;
    }
    memcpy(out, &header, sizeof header);
    return at;
}
