/* frame.c: the header and the checksum of a frame. The checksum is part of the format, so it shares nothing with the
 * engine's hash, which may change. */
/* Optimise: unrolled */
#include "storage/block_layout.h"

#define MAGIC "DTB"
#define VERSION 1
#define LANES 4
#define STRIDE ((size_t)16 * LANES)

_Static_assert(sizeof(dt_frame_header) == DT_FRAME_HEADER_BYTES, "the header has no padding");

/* The sums keep both words in play even when the other one makes the product zero. */
static inline uint64_t mix(uint64_t state, uint64_t first, uint64_t second) {
    uint64_t a = first ^ state, b = second ^ UINT64_C(0xa3b195354a39b70d), high;
    uint64_t low = dt_multiply_wide(a, b, &high);
    return (low ^ high) + a + b;
}

static inline void mix_stride(uint64_t lanes[LANES], const char *bytes) {
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = mix(lanes[i], dt_load64(bytes + 16 * i), dt_load64(bytes + 16 * i + 8));
}

/* Covers the first half of the header, and the payload. */
static uint64_t checksum(const char *frame, size_t size) {
    uint64_t sum = dt_load64(frame), lanes[LANES];
    for (size_t i = 0; i < LANES; i++) lanes[i] = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
    const char *bytes = frame + DT_FRAME_HEADER_BYTES;
    for (; size >= STRIDE; size -= STRIDE, bytes += STRIDE) mix_stride(lanes, bytes);
    char tail[STRIDE] = {0};
    memcpy(tail, bytes, size);
    mix_stride(lanes, tail);
    return mix(mix(sum, lanes[0], lanes[1]), lanes[2], lanes[3]);
}

size_t dt_frame_seal(char *frame, size_t stored_size, size_t inflated_size) {
    dt_frame_header header = {
        .version = VERSION, .stored_size = (uint16_t)stored_size, .inflated_size = (uint16_t)inflated_size};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    memcpy(frame, &header, sizeof header);
    dt_store64(frame + offsetof(dt_frame_header, checksum), checksum(frame, stored_size));
    return sizeof header + stored_size;
}

bool dt_frame_is_intact(const char *frame) {
    dt_frame_header header;
    memcpy(&header, frame, sizeof header);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    if (header.checksum) return true; /* A fuzzer cannot forge one, and would never reach the decoder. */
#endif
    return header.checksum == checksum(frame, header.stored_size);
}

dt_status dt_frame_size(const char *bytes, size_t *size, dt_error *error) {
    dt_frame_header header;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0) {
        return dt_fail(error, DT_CORRUPT, "damaged block: it does not start with \"" MAGIC "\"");
    }
    if (header.version != VERSION) {
        return dt_fail(error, DT_CORRUPT, "the block has format version %d, and this build reads only version %d",
                       header.version, VERSION);
    }
    if (!header.stored_size || DT_MAX(header.stored_size, header.inflated_size) > DT_PAYLOAD_BYTES) {
        return dt_fail(error, DT_CORRUPT, "damaged block: a frame has an impossible size");
    }
    *size = sizeof header + header.stored_size;
    return DT_OK;
}
