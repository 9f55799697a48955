/* block_layout.h: what the encoder and the decoder of blocks agree on. See docs/formats.md. */
#ifndef DT_STORAGE_BLOCK_LAYOUT_H
#define DT_STORAGE_BLOCK_LAYOUT_H

#include "storage/block.h"

#define DT_PAYLOAD_BYTES (DT_FRAME_BYTES - DT_FRAME_HEADER_BYTES - DT_FRAME_SLACK)

typedef struct dt_frame_header {
    char magic[3];
    uint8_t version;
    uint16_t stored_size;
    uint16_t inflated_size; /* Zero when the payload is stored as it is. */
    uint64_t checksum;
} dt_frame_header;

typedef struct dt_block_header {
    uint32_t row_count, column_count, partition;
} dt_block_header;

typedef enum dt_column_encoding {
    DT_ENCODING_PLAIN,
    DT_ENCODING_DICTIONARY, /* Of text. */
    DT_ENCODING_DECIMAL     /* Of floats, plus the number of decimals. */
} dt_column_encoding;

#define DT_MAX_DECIMALS 12

/* A decimal's precision and scale follow it, a byte each. So does a nested type's name, after two bytes of size. */
typedef struct dt_column_header {
    uint8_t type, has_nulls, encoding;
} dt_column_header;

/* Added to a float below 2^51, this rounds it to an integer that can be read off the bits of the sum. Unlike a
 * conversion, that vectorises on every CPU. */
#define DT_ROUNDER 0x1.8p52

static inline double dt_float_from_decimal(uint64_t digits, double scale) {
    return (dt_float_from_bits(digits + dt_float_bits(DT_ROUNDER)) - DT_ROUNDER) / scale;
}

/* About the memory of a decoded column, long text aside. */
static inline size_t dt_decoded_column_bytes(dt_type type, uint32_t row_count) {
    return sizeof(dt_vector) + row_count * dt_type_width(type) + row_count / 8;
}

/* Writes the header in front of a payload, and returns the size of the frame. */
size_t dt_frame_seal(char *frame, size_t stored_size, size_t inflated_size);
bool dt_frame_is_intact(const char *frame);

#endif
