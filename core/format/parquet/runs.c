/* runs.c: a run is decoded as far as its bytes are at hand, from any bit. */
/* Optimise: kernel */
#include "format/parquet/runs.h"

#include "base/simd.h"

enum { HEADER_BYTES = DT_VARINT_BYTES + 4, RUN_FUEL = 20, LANES = 8, WIDEST_IN_LANES = 25 };

static inline uint32_t mask_of(unsigned width) { return (uint32_t)((UINT64_C(1) << width) - 1); }

#ifdef DT_HAS_AVX2
/* Eight values take `width` bytes, so one shuffle and one shift serve every eight. */
DT_TARGET_AVX2 static void unpack_in_lanes(const char *in, unsigned bit, unsigned width, uint32_t *out, size_t count) {
    int upper = (int)(bit + 4 * width) / 8;
    __m256i starts =
        _mm256_add_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width)),
                         _mm256_set1_epi32((int)bit));
    __m256i bytes =
        _mm256_sub_epi32(_mm256_srli_epi32(starts, 3), _mm256_setr_epi32(0, 0, 0, 0, upper, upper, upper, upper));
    __m256i order =
        _mm256_add_epi32(_mm256_mullo_epi32(bytes, _mm256_set1_epi32(0x01010101)), _mm256_set1_epi32(0x03020100));
    __m256i shifts = starts & _mm256_set1_epi32(7), mask = _mm256_set1_epi32((int)mask_of(width));
    for (size_t i = 0; i < count; i += LANES, in += width) {
        __m256i packed = _mm256_loadu2_m128i((const void *)(in + upper), (const void *)in);
        _mm256_storeu_si256((void *)(out + i), _mm256_srlv_epi32(_mm256_shuffle_epi8(packed, order), shifts) & mask);
    }
}
#endif

static void unpack(const dt_run_reader *runs, uint32_t *restrict out, size_t count) {
    const char *in = runs->cursor.at;
    size_t bit = runs->bit, width = runs->width;
#ifdef DT_HAS_AVX2
    if (width <= WIDEST_IN_LANES && runs->cursor.store->context->simd == DT_SIMD_AVX2) {
        unpack_in_lanes(in, runs->bit, runs->width, out, count);
        return;
    }
#endif
    uint32_t mask = mask_of(runs->width);
    for (size_t i = 0; i < count; i++, bit += width) out[i] = (uint32_t)(dt_load64(in + bit / 8) >> bit % 8) & mask;
}

static void unpack_levels(const dt_run_reader *runs, uint8_t *restrict out, size_t count) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const char *in = runs->cursor.at;
    size_t bit = runs->bit, width = runs->width;
    uint32_t mask = mask_of(runs->width);
    if (runs->kind == DT_RUN_PACKED_FROM_TOP) {
        for (size_t i = 0; i < count; i++, bit += width)
            out[i] = (uint8_t)(__builtin_bswap32(dt_load32(in + bit / 8)) >> (32 - width - bit % 8) & mask);
    } else if (width == 1) { /* Byte i keeps bit i of eight, and carries it to its top. */
        for (size_t i = 0; i < count; i += 8) {
            uint64_t spread = (dt_load32(in + i / 8) >> bit & 255) * ones & UINT64_C(0x8040201008040201);
            dt_store64(out + i, (spread + 127 * ones) >> 7 & ones);
        }
    } else {
        for (size_t i = 0; i < count; i++, bit += width) out[i] = (uint8_t)(dt_load32(in + bit / 8) >> bit % 8 & mask);
    }
}

static DT_ALWAYS_INLINE dt_poll read_header(dt_run_reader *runs, dt_fuel *fuel) {
    dt_poll poll = dt_fuel_remains(fuel) ? dt_cursor_peek(&runs->cursor, HEADER_BYTES, fuel) : DT_POLL_YIELD;
    if (poll != DT_POLL_READY) return poll;
    dt_burn(fuel, RUN_FUEL);
    const char *at = runs->cursor.at;
    uint64_t header = dt_take_varint(&at);
    bool is_packed = header & 1;
    runs->left = (uint32_t)DT_MIN(header >> 1, is_packed ? UINT32_MAX / 8 : UINT32_MAX) * (is_packed ? 8 : 1);
    runs->kind = is_packed && runs->width ? DT_RUN_PACKED : DT_RUN_REPEATED;
    runs->value = 0;
    if (!is_packed) {
        unsigned size = (runs->width + 7U) / 8;
        runs->value = dt_load32(at) & mask_of(8 * size);
        at += size;
    }
    return dt_cursor_advance(&runs->cursor, at);
}

static DT_ALWAYS_INLINE dt_poll read_runs(dt_run_reader *runs, void *out, bool are_levels, uint32_t count,
                                          uint32_t *done, dt_fuel *fuel) {
    dt_cursor *cursor = &runs->cursor;
    while (*done < count) {
        dt_poll poll = runs->left ? DT_POLL_READY : read_header(runs, fuel);
        if (poll != DT_POLL_READY) return poll;
        size_t some = DT_MIN(count - *done, runs->left);
        uint8_t *levels = (uint8_t *)out + *done;
        uint32_t *values = are_levels ? NULL : (uint32_t *)out + *done, value = runs->value;
        if (runs->kind == DT_RUN_REPEATED) {
            if (are_levels) memset(levels, (int)value, some);
            for (size_t i = 0; !are_levels && i < some; i++) values[i] = value;
        } else if (some) {
            if (runs->bit + some * runs->width > 8 * (uint64_t)dt_cursor_held(cursor)) {
                poll = dt_cursor_need(cursor, (runs->bit + runs->width + 7U) / 8, fuel);
                if (poll != DT_POLL_READY) return poll;
                some = DT_MIN(some, (8 * dt_cursor_held(cursor) - runs->bit) / runs->width);
            }
            if (are_levels) unpack_levels(runs, levels, some);
            if (!are_levels) unpack(runs, values, some);
            size_t bits = runs->bit + some * runs->width;
            cursor->at += bits / 8;
            runs->bit = (uint8_t)(bits % 8);
        }
        runs->left -= (uint32_t)some;
        *done += (uint32_t)some;
    }
    return DT_POLL_READY;
}

dt_poll dt_runs_read(dt_run_reader *runs, uint32_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel) {
    return read_runs(runs, out, false, count, done, fuel);
}

dt_poll dt_runs_read_levels(dt_run_reader *runs, uint8_t *out, uint32_t count, uint32_t *done, dt_fuel *fuel) {
    return read_runs(runs, out, true, count, done, fuel);
}
