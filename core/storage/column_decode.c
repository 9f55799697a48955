/* column_decode.c: the values are decoded into the first slots of the vector, and then spread out between the NULLs.
 * Whatever the bytes are, the vector keeps the invariants of vector.h, or the column is refused. */
/* Optimise: kernel */
#include "storage/column_decode.h"

#include "base/digits.h"
#include "types/decimal.h"

#define RUN_BYTES (32 * DT_KIB) /* Small enough for the gaps in pages. */

_Static_assert(sizeof(dt_text_run) <= DT_TEXT_INLINE, "a run's description fits in any long text");

/* NULL when the payload is too short. */
static const char *take(dt_slice *payload, size_t size) {
    if (size > payload->size) return NULL;
    payload->data += size;
    payload->size -= size;
    return payload->data - size;
}

/* ---- Words ---- */

static bool take_words(dt_slice *payload, uint64_t *words, uint32_t count) {
    const char *first = take(payload, 1);
    size_t width = first ? (uint8_t)*first : SIZE_MAX;
    if (width > sizeof *words) return false;
    bool raw = width == sizeof *words;
    const char *bytes = take(payload, (raw ? 0 : sizeof *words) + count * width);
    if (!bytes) return false;
    if (raw) {
        memcpy(words, bytes, count * width);
        return true;
    }
    uint64_t base = dt_load64(bytes), mask = (UINT64_C(1) << 8 * width) - 1;
    bytes += sizeof base;
    for (uint32_t i = 0; i < count; i++) words[i] = base + (dt_load64(bytes + i * width) & mask);
    return true;
}

static uint64_t union_of_bits(const uint64_t *words, uint32_t count) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < count; i++) bits |= words[i];
    return bits;
}

static dt_status take_word_values(dt_slice *payload, dt_vector *vector, uint32_t count, unsigned encoding) {
    uint64_t *words = vector->words;
    if (!take_words(payload, words, count)) return DT_CORRUPT;
    if (vector->type == DT_BOOL && union_of_bits(words, count) > 1) return DT_CORRUPT;
    if (encoding == DT_ENCODING_PLAIN) return DT_OK;
    unsigned decimals = encoding - DT_ENCODING_DECIMAL;
    if (vector->type != DT_FLOAT64 || decimals > DT_MAX_DECIMALS) return DT_CORRUPT;
    double scale = dt_float_powers_of_ten[decimals];
    for (uint32_t i = 0; i < count; i++) words[i] = dt_float_bits(dt_float_from_decimal(words[i], scale));
    return DT_OK;
}

/* ---- Text ---- */

typedef uint64_t word_pair __attribute__((vector_size(16)));

/* Makes the views, in which a long text has only its size so far. Says whether there is such a text.
 * A view is cut from the sixteen bytes that start four before its text, which at worst are a part of the sizes. */
static bool take_short_texts(dt_slice *payload, dt_text *texts, const uint64_t *sizes, uint32_t count, bool *has_long) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *bytes = payload->data - offsetof(dt_text, bytes);
    size_t at = 0, available = payload->size;
    uint64_t total = 0;
    if (union_of_bits(sizes, count) > INT32_MAX) return false;
    for (uint32_t i = 0; i < count; i++) {
        size_t short_size = (size_t)sizes[i] & (0 - (size_t)(sizes[i] <= DT_TEXT_INLINE));
        word_pair view, mask;
        memcpy(&view, bytes + at, sizeof view);
        memcpy(&mask, (const char *)ones_then_zeros + DT_TEXT_INLINE - short_size, sizeof mask);
        view &= mask;
        memcpy(&texts[i], &view, sizeof view);
        texts[i].size = (uint32_t)sizes[i];
        total += sizes[i];
        at += short_size;
        if (at > available) return false;
    }
    *has_long = total > at;
    take(payload, at);
    return true;
}

/* Points the views of the long texts at room in the heap, and links that room in runs. */
static bool place_long_texts(dt_vector *vector, uint32_t count, dt_text_run *first_run) {
    dt_text *texts = vector->texts;
    dt_heap *heap = dt_vector_own_heap(vector);
    if (!heap) return false;
    uint16_t slots[DT_MAX_BATCH_ROWS];
    uint32_t long_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        slots[long_count] = (uint16_t)i;
        long_count += !dt_text_is_inline(&texts[i]);
    }
    void *link = first_run;
    for (uint32_t first = 0, end; first < long_count; first = end) {
        uint32_t size = texts[slots[first]].size;
        for (end = first + 1; end < long_count && size + texts[slots[end]].size <= RUN_BYTES; end++) {
            size += texts[slots[end]].size;
        }
        char *at = dt_heap_alloc(heap, size);
        if (!at) return false;
        memcpy(link, &(dt_text_run){at, size}, sizeof(dt_text_run));
        link = at;
        for (uint32_t i = first; i < end; at += texts[slots[i++]].size) texts[slots[i]].data = at;
    }
    memset(link, 0, sizeof(dt_text_run));
    return true;
}

static dt_status take_texts(dt_slice *payload, dt_vector *vector, uint32_t count, dt_text_run *run) {
    uint64_t sizes[DT_MAX_BATCH_ROWS];
    bool has_long;
    if (!take_words(payload, sizes, count)) return DT_CORRUPT;
    if (!take_short_texts(payload, vector->texts, sizes, count, &has_long)) return DT_CORRUPT;
    return !has_long || place_long_texts(vector, count, run) ? DT_OK : DT_NO_MEMORY;
}

/* Entries are in the order of their first use, so no index is above its own position, and going backwards the entries
 * can be spread over the slots that they lie in. */
static DT_NO_INLINE dt_status take_dictionary(dt_slice *payload, dt_vector *vector, uint32_t count, dt_text_run *run) {
    uint64_t indices[DT_MAX_BATCH_ROWS];
    const char *header = take(payload, sizeof(uint32_t));
    if (!header || dt_load32(header) > count || !take_words(payload, indices, count)) return DT_CORRUPT;
    uint32_t entry_count = dt_load32(header);
    dt_status status = take_texts(payload, vector, entry_count, run);
    if (status != DT_OK) return status;
    dt_text *texts = vector->texts;
    for (uint32_t i = count; i-- > 0;) {
        if (indices[i] > i || indices[i] >= entry_count) return DT_CORRUPT;
        texts[i] = texts[indices[i]];
    }
    return DT_OK;
}

void dt_restore_prefixes(dt_vector *vector, uint32_t row_count) {
    dt_text *texts = vector->texts;
    for (uint32_t i = 0; i < row_count; i++) dt_store32(texts[i].bytes, dt_load32(dt_text_data(&texts[i])));
}

/* ---- NULLs ---- */

/* Gives the number of rows that have a value. */
static bool take_validity(dt_slice *payload, dt_vector *vector, uint32_t row_count, uint32_t *count) {
    size_t size = (row_count + 7) / 8, words = dt_bitmap_words(row_count);
    const char *bytes = take(payload, size);
    if (!bytes || !row_count) return false;
    uint64_t *validity = dt_vector_own_validity(vector);
    memcpy(validity, bytes, size);
    validity[words - 1] &= UINT64_MAX >> (0 - row_count) % 64;
    *count = 0;
    for (size_t i = 0; i < words; i++) *count += dt_count_bits(validity[i]);
    return true;
}

/* Moves the first `count` values, of `width` words each, to the rows that have one, and zeroes the others. */
static DT_ALWAYS_INLINE void spread(uint64_t *words, size_t width, const uint64_t *validity, uint32_t count,
                                    uint32_t row_count) {
    for (uint32_t row = row_count; row-- > count;) {
        uint64_t has_value = dt_bit(validity, row);
        count -= (uint32_t)has_value;
        for (size_t i = 0; i < width; i++) words[row * width + i] = words[count * width + i] & (0 - has_value);
    }
}

/* ---- Columns ---- */

/* Takes the parameters of a type that has them: two bytes, and for a nested type as many more as those say. */
static bool take_parameters(dt_slice *payload, int32_t id, dt_slice *parameters) {
    *parameters = (dt_slice){payload->data, dt_type_has_parameters(id) ? 2 : 0};
    if (dt_type_is_nested(id)) parameters->size += dt_load32(payload->data) & UINT16_MAX;
    return take(payload, parameters->size) != NULL;
}

static dt_status take_type(dt_slice *payload, dt_memory *memory, int32_t id, dt_type *type) {
    dt_slice parameters;
    if (!dt_is_type_id(id) || !take_parameters(payload, id, &parameters)) return DT_CORRUPT;
    *type = id;
    if (dt_type_is_decimal(id)) {
        uint8_t precision = (uint8_t)parameters.data[0], scale = (uint8_t)parameters.data[1];
        *type = dt_decimal_is_valid(precision, scale) ? dt_decimal_type(precision, scale) : DT_NULL;
    } else if (dt_type_is_nested(id)) {
        dt_status status = dt_type_parse(memory, (dt_slice){parameters.data + 2, parameters.size - 2}, type, NULL);
        if (status != DT_OK) return status == DT_NO_MEMORY ? status : DT_CORRUPT;
    }
    return dt_type_id(*type) == id ? DT_OK : DT_CORRUPT;
}

dt_status dt_decode_column(dt_slice *payload, dt_memory *memory, uint32_t row_count, dt_vector **out,
                           dt_text_run *run) {
    dt_column_header header;
    const char *bytes = take(payload, sizeof header);
    if (!bytes) return DT_CORRUPT;
    memcpy(&header, bytes, sizeof header);
    dt_type type;
    dt_status status = header.has_nulls > 1 ? DT_CORRUPT : take_type(payload, memory, header.type, &type);
    if (status != DT_OK) return status;
    dt_vector *vector = *out = dt_vector_new(memory, type, row_count);
    if (!vector) return DT_NO_MEMORY;
    uint32_t count = row_count;
    if (header.has_nulls && !take_validity(payload, vector, row_count, &count)) return DT_CORRUPT;

    status = DT_CORRUPT;
    switch (dt_type_layout(header.type)) {
    case DT_LAYOUT_WORD:
        status = take_word_values(payload, vector, count, header.encoding);
        if (status == DT_OK) spread(vector->words, 1, vector->validity, count, row_count);
        break;
    case DT_LAYOUT_VIEW:
        if (header.encoding == DT_ENCODING_PLAIN) status = take_texts(payload, vector, count, run);
        if (header.encoding == DT_ENCODING_DICTIONARY) status = take_dictionary(payload, vector, count, run);
        if (status == DT_OK) spread(vector->words, 2, vector->validity, count, row_count);
        break;
    }
    return status;
}

/* ---- A column that is not wanted ---- */

static bool skip_words(dt_slice *payload, uint32_t count) {
    const char *first = take(payload, 1);
    size_t width = first ? (uint8_t)*first : SIZE_MAX;
    return width <= sizeof(uint64_t) && take(payload, (width < sizeof(uint64_t)) * sizeof(uint64_t) + count * width);
}

bool dt_skip_column(dt_slice *payload, uint32_t row_count, uint64_t *long_text_bytes) {
    const dt_column_header *header = (const dt_column_header *)take(payload, sizeof *header);
    if (!header || !dt_is_type_id(header->type) || !take_parameters(payload, header->type, &(dt_slice){0}))
        return false;
    const char *validity = take(payload, header->has_nulls ? (row_count + 7) / 8 : 0);
    if (!validity) return false;
    uint32_t count = header->has_nulls ? 0 : row_count;
    for (uint32_t row = 0; header->has_nulls && row < row_count; row += 64)
        count += dt_count_bits(dt_load64(validity + row / 8) & UINT64_MAX >> (64 - DT_MIN(row_count - row, 64U)));
    switch (dt_type_layout(header->type)) {
    case DT_LAYOUT_WORD: return skip_words(payload, count);
    case DT_LAYOUT_VIEW: break;
    }
    if (header->encoding == DT_ENCODING_DICTIONARY) {
        const char *entries = take(payload, sizeof(uint32_t));
        if (!entries || dt_load32(entries) > count || !skip_words(payload, count)) return false;
        count = dt_load32(entries);
    }
    uint64_t sizes[DT_MAX_BATCH_ROWS], total = 0, short_total = 0;
    if (!take_words(payload, sizes, count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        total += sizes[i];
        short_total += sizes[i] <= DT_TEXT_INLINE ? sizes[i] : 0;
    }
    *long_text_bytes = total - short_total;
    return take(payload, (size_t)short_total) != NULL;
}
