/* partitioner.c: hash and round-robin placement.
 * Spark's hash is MurmurHash3 x86 32 except in the tail of a text, where each leftover byte is sign-extended and mixed
 * as a whole word. */
/* Optimise: kernel */
#include "shuffle/partitioner.h"

#include "column/decimal.h"

#include "base/simd.h"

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

static inline uint32_t murmur_text(uint32_t hash, const dt_text *text) {
    const char *bytes = dt_text_data(text);
    uint32_t at = 0;
    for (; text->size - at >= 4; at += 4) hash = murmur_mix(hash, dt_load32(bytes + at));
    for (; at < text->size; at++) hash = murmur_mix(hash, (uint32_t)(int32_t)(int8_t)bytes[at]);
    return murmur_finish(hash, text->size);
}

/* Java's BigInteger.toByteArray: big-endian, in as few bytes as keep the sign. */
static uint32_t murmur_digits(uint32_t hash, dt_int128 digits) {
    uint64_t words[2] = {__builtin_bswap64((uint64_t)digits.high), __builtin_bswap64(digits.low)};
    const int8_t *bytes = (const int8_t *)words;
    size_t skipped = 0;
    while (skipped + 1 < sizeof words && bytes[skipped] == -(bytes[skipped + 1] < 0)) skipped++;
    dt_text text = dt_text_view((const char *)bytes + skipped, sizeof words - skipped);
    return murmur_text(hash, &text);
}

static DT_ALWAYS_INLINE void spark_hash_column(const dt_vector *vector, uint32_t count, uint32_t *restrict hashes,
                                               dt_spark_hash as) {
    for (uint32_t row = 0; row < count; row++) {
        if (!dt_vector_has_value(vector, row)) continue;
        uint32_t seed = hashes[row];
        switch (as) {
        case DT_SPARK_NULL: break;
        case DT_SPARK_INT: hashes[row] = murmur_finish(murmur_mix(seed, (uint32_t)vector->words[row]), 4); break;
        case DT_SPARK_LONG: hashes[row] = murmur_long(seed, vector->words[row]); break;
        case DT_SPARK_DOUBLE: hashes[row] = murmur_long(seed, dt_float_key(vector->floats[row])); break;
        case DT_SPARK_DIGITS: hashes[row] = murmur_digits(seed, dt_view_digits(&vector->texts[row])); break;
        case DT_SPARK_BYTES: hashes[row] = murmur_text(seed, &vector->texts[row]); break;
        }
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
        switch (dt_type_describe(vector->type)->spark_hash) {
        case DT_SPARK_NULL: break;
        case DT_SPARK_INT: spark_hash_column(vector, rows, hashes, DT_SPARK_INT); break;
        case DT_SPARK_LONG: spark_hash_column(vector, rows, hashes, DT_SPARK_LONG); break;
        case DT_SPARK_DOUBLE: spark_hash_column(vector, rows, hashes, DT_SPARK_DOUBLE); break;
        case DT_SPARK_DIGITS: spark_hash_column(vector, rows, hashes, DT_SPARK_DIGITS); break;
        case DT_SPARK_BYTES: spark_hash_column(vector, rows, hashes, DT_SPARK_BYTES); break;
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
