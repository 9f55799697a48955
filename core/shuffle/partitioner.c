/* partitioner.c: hash and round-robin placement.
 * Spark's hash is MurmurHash3 x86 32 except in the tail of a text, where each leftover byte is sign-extended and mixed
 * as a whole word. */
/* Optimise: kernel */
#include "shuffle/partitioner.h"

#include "base/simd.h"
#include "types/decimal.h"
#include "types/interval.h"

enum { SPARK_SEED = 42, EXCHANGE_SEED = 0 };

static inline uint32_t rotate_left(uint32_t bits, unsigned by) { return bits << by | bits >> (32 - by); }

static inline uint32_t murmur_mix(uint32_t hash, uint32_t word) {
    hash ^= rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    return rotate_left(hash, 13) * 5 + 0xe6546b64U;
}

static inline uint32_t murmur_finish(uint32_t hash, uint32_t size) {
    hash ^= size;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

static inline uint32_t murmur_long(uint32_t seed, uint64_t word) {
    return murmur_finish(murmur_mix(murmur_mix(seed, (uint32_t)word), (uint32_t)(word >> 32)), 8);
}

static inline uint32_t murmur_bytes(uint32_t hash, dt_slice bytes) {
    size_t at = 0;
    for (; bytes.size - at >= 4; at += 4) hash = murmur_mix(hash, dt_load32(bytes.data + at));
    for (; at < bytes.size; at++) hash = murmur_mix(hash, (uint32_t)(int32_t)(int8_t)bytes.data[at]);
    return murmur_finish(hash, (uint32_t)bytes.size);
}

/* Java's BigInteger.toByteArray: big-endian, in as few bytes as keep the sign. */
static uint32_t murmur_digits(uint32_t hash, dt_int128 digits) {
    int8_t bytes[16];
    dt_store64(bytes, __builtin_bswap64((uint64_t)digits.high));
    dt_store64(bytes + 8, __builtin_bswap64(digits.low));
    size_t skipped = 0;
    while (skipped + 1 < sizeof bytes && bytes[skipped] == -(bytes[skipped + 1] < 0)) skipped++;
    return murmur_bytes(hash, (dt_slice){(const char *)bytes + skipped, sizeof bytes - skipped});
}

static uint32_t murmur_elements(uint32_t hash, const dt_value *value);

static DT_ALWAYS_INLINE uint32_t murmur_value(uint32_t hash, const dt_value *value, dt_spark_hash as) {
    switch (as) {
    case DT_SPARK_NULL: break;
    case DT_SPARK_INT: return murmur_finish(murmur_mix(hash, (uint32_t)value->word), 4);
    case DT_SPARK_LONG: return murmur_long(hash, value->word);
    case DT_SPARK_DOUBLE: return murmur_long(hash, dt_float_key(value->real));
    case DT_SPARK_DIGITS: return murmur_digits(hash, dt_value_digits(value));
    case DT_SPARK_BYTES: return murmur_bytes(hash, value->text);
    case DT_SPARK_TIME: return murmur_long(hash, value->word * DT_NANOS_PER_MICRO);
    case DT_SPARK_TIMESTAMP: return murmur_long(hash, (uint64_t)dt_floor_divide(value->integer, DT_NANOS_PER_MICRO));
    case DT_SPARK_DAY_TIME: return murmur_long(hash, (uint64_t)dt_interval_key(dt_interval_unpack(value->text)).micros);
    case DT_SPARK_ELEMENTS: return murmur_elements(hash, value);
    }
    return hash;
}

/* As with a row's columns, each element's hash seeds the next, and a NULL leaves it as it is. */
static uint32_t murmur_elements(uint32_t hash, const dt_value *value) {
    dt_elements elements = dt_elements_of(value->type, value->text);
    for (dt_value element; dt_elements_next(&elements, &element);) {
        if (!element.is_null) hash = murmur_value(hash, &element, dt_type_describe(element.type)->spark_hash);
    }
    return hash;
}

static DT_ALWAYS_INLINE void spark_hash_column(const dt_vector *vector, uint32_t count, uint32_t *restrict hashes,
                                               dt_spark_hash as, bool is_view) {
    for (uint32_t row = 0; row < count; row++) {
        if (!dt_vector_has_value(vector, row)) continue;
        dt_value value = is_view ? (dt_value){vector->type, .text = dt_text_slice(&vector->texts[row])}
                                 : (dt_value){vector->type, .word = vector->words[row]};
        hashes[row] = murmur_value(hashes[row], &value, as);
    }
}

#ifdef DT_HAS_AVX2
/* Has no branch, so that a loop of them is vectorised. */
static DT_ALWAYS_INLINE uint32_t murmur_inline_text(uint32_t hash, const dt_text *text) {
    uint32_t size = text->size, first = dt_load32(text->bytes), second = dt_load32(text->bytes + 4),
             third = dt_load32(text->bytes + 8);
    uint32_t tail = size >= 8 ? third : size >= 4 ? second : first;
    hash = size >= 4 ? murmur_mix(hash, first) : hash;
    hash = size >= 8 ? murmur_mix(hash, second) : hash;
    hash = size >= 12 ? murmur_mix(hash, third) : hash;
    for (uint32_t at = 0; at < 3; at++) {
        hash = size % 4 > at ? murmur_mix(hash, (uint32_t)((int32_t)(tail << (24 - 8 * at)) >> 24)) : hash;
    }
    return murmur_finish(hash, size);
}

/* Eight rows at a time, for the commonest keys. False for a column of another kind. */
DT_TARGET_AVX2 static bool spark_hash_avx2(const dt_vector *vector, size_t count, uint32_t *restrict hashes) {
    if (vector->validity || vector->heap) return false;
    if (vector->type == DT_INT64) {
        for (size_t row = 0; row < count; row++) hashes[row] = murmur_long(hashes[row], vector->words[row]);
    } else if (vector->type == DT_TEXT) {
        for (size_t row = 0; row < count; row++) hashes[row] = murmur_inline_text(hashes[row], &vector->texts[row]);
    }
    return vector->type == DT_INT64 || vector->type == DT_TEXT;
}
#endif

void dt_spark_hash_rows(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t *hashes,
                        dt_simd simd) {
    (void)simd;
    uint32_t rows = batch->row_count;
    for (uint32_t row = 0; row < rows; row++) hashes[row] = SPARK_SEED;
    for (uint32_t i = 0; i < count; i++) {
        const dt_vector *vector = batch->columns[positions[i]];
#ifdef DT_HAS_AVX2
        if (simd == DT_SIMD_AVX2 && spark_hash_avx2(vector, rows, hashes)) continue;
#endif
        dt_spark_hash as = dt_type_describe(vector->type)->spark_hash;
        switch (as) { /* The commonest get loops of their own. */
        case DT_SPARK_INT: spark_hash_column(vector, rows, hashes, DT_SPARK_INT, false); break;
        case DT_SPARK_LONG: spark_hash_column(vector, rows, hashes, DT_SPARK_LONG, false); break;
        case DT_SPARK_BYTES: spark_hash_column(vector, rows, hashes, DT_SPARK_BYTES, true); break;
        default: spark_hash_column(vector, rows, hashes, as, dt_type_is_view(vector->type)); break;
        }
    }
}

void dt_place_by_spark_hash(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t partition_count,
                            uint32_t *parts, dt_simd simd) {
    dt_spark_hash_rows(batch, positions, count, parts, simd);
    /* The remainder by multiplication. For a negative hash it is the mirror of that of its complement. */
    uint64_t inverse = UINT64_MAX / partition_count + 1;
    for (uint32_t row = 0, rows = batch->row_count; row < rows; row++) {
        uint32_t sign = 0 - (parts[row] >> 31);
        uint64_t fraction = (inverse * (parts[row] ^ sign) >> 32) + 1;
        parts[row] = ((uint32_t)(fraction * partition_count >> 32) ^ sign) + (partition_count & sign);
    }
}

void dt_place_by_hash(const dt_batch *batch, const uint32_t *positions, uint32_t count, uint32_t partition_count,
                      uint32_t *parts) {
    uint64_t hashes[DT_MAX_BATCH_ROWS];
    dt_hash_rows(batch, positions, count, EXCHANGE_SEED, hashes);
    for (uint32_t row = 0, rows = batch->row_count; row < rows; row++) {
        parts[row] = dt_hash_reduce(hashes[row], partition_count);
    }
}

void dt_place_in_turn(const dt_batch *batch, uint32_t *next, uint32_t partition_count, uint32_t *parts) {
    uint32_t partition = *next;
    for (uint32_t row = 0, rows = batch->row_count; row < rows; row++) {
        parts[row] = partition;
        if (++partition == partition_count) partition = 0;
    }
    *next = partition;
}
