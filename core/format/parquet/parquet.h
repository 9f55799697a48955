/* parquet.h: what reading and writing Parquet share. The numbers are those of the format's parquet.thrift. */
#ifndef DT_FORMAT_PARQUET_PARQUET_H
#define DT_FORMAT_PARQUET_PARQUET_H

#include "base/compiler.h"

/* A file starts and ends with this. Before the last are the footer, and its size in four bytes. */
#define DT_PARQUET_MAGIC "PAR1"
enum { DT_PARQUET_MAGIC_BYTES = 4, DT_PARQUET_TRAILER_BYTES = 8 };

typedef enum dt_parquet_physical {
    DT_PARQUET_BOOLEAN,
    DT_PARQUET_INT32,
    DT_PARQUET_INT64,
    DT_PARQUET_INT96,
    DT_PARQUET_FLOAT,
    DT_PARQUET_DOUBLE,
    DT_PARQUET_BYTE_ARRAY,
    DT_PARQUET_FIXED_LEN_BYTE_ARRAY
} dt_parquet_physical;

typedef enum dt_parquet_repetition {
    DT_PARQUET_REQUIRED,
    DT_PARQUET_OPTIONAL,
    DT_PARQUET_REPEATED
} dt_parquet_repetition;

/* The fields of the union LogicalType. */
typedef enum dt_parquet_logical {
    DT_LOGICAL_NONE,
    DT_LOGICAL_STRING,
    DT_LOGICAL_MAP,
    DT_LOGICAL_LIST,
    DT_LOGICAL_ENUM,
    DT_LOGICAL_DECIMAL,
    DT_LOGICAL_DATE,
    DT_LOGICAL_TIME,
    DT_LOGICAL_TIMESTAMP,
    DT_LOGICAL_INTERVAL, /* Reserved there: a file says it with the converted type alone. */
    DT_LOGICAL_INTEGER,
    DT_LOGICAL_UNKNOWN, /* Always NULL. */
    DT_LOGICAL_JSON,
    DT_LOGICAL_BSON,
    DT_LOGICAL_UUID,
    DT_LOGICAL_FLOAT16
} dt_parquet_logical;

/* The fields of the union TimeUnit. */
typedef enum dt_parquet_unit { DT_PARQUET_MILLIS = 1, DT_PARQUET_MICROS, DT_PARQUET_NANOS } dt_parquet_unit;

/* What older writers have in place of a logical type. */
typedef enum dt_parquet_converted {
    DT_CONVERTED_UTF8,
    DT_CONVERTED_MAP,
    DT_CONVERTED_MAP_KEY_VALUE,
    DT_CONVERTED_LIST,
    DT_CONVERTED_ENUM,
    DT_CONVERTED_DECIMAL,
    DT_CONVERTED_DATE,
    DT_CONVERTED_TIME_MILLIS,
    DT_CONVERTED_TIME_MICROS,
    DT_CONVERTED_TIMESTAMP_MILLIS,
    DT_CONVERTED_TIMESTAMP_MICROS,
    DT_CONVERTED_UINT_8,
    DT_CONVERTED_UINT_16,
    DT_CONVERTED_UINT_32,
    DT_CONVERTED_UINT_64,
    DT_CONVERTED_INT_8,
    DT_CONVERTED_INT_16,
    DT_CONVERTED_INT_32,
    DT_CONVERTED_INT_64,
    DT_CONVERTED_JSON,
    DT_CONVERTED_BSON,
    DT_CONVERTED_INTERVAL
} dt_parquet_converted;

typedef enum dt_parquet_encoding {
    DT_PARQUET_PLAIN,
    DT_PARQUET_PLAIN_DICTIONARY = 2,
    DT_PARQUET_RLE,
    DT_PARQUET_BIT_PACKED,
    DT_PARQUET_DELTA_BINARY_PACKED,
    DT_PARQUET_DELTA_LENGTH_BYTE_ARRAY,
    DT_PARQUET_DELTA_BYTE_ARRAY,
    DT_PARQUET_RLE_DICTIONARY,
    DT_PARQUET_BYTE_STREAM_SPLIT
} dt_parquet_encoding;

typedef enum dt_parquet_codec {
    DT_PARQUET_UNCOMPRESSED,
    DT_PARQUET_SNAPPY,
    DT_PARQUET_GZIP,
    DT_PARQUET_LZO,
    DT_PARQUET_BROTLI,
    DT_PARQUET_LZ4, /* In Hadoop's framing, or from some writers a bare block or an LZ4 frame. */
    DT_PARQUET_ZSTD,
    DT_PARQUET_LZ4_RAW
} dt_parquet_codec;

typedef enum dt_parquet_page_type {
    DT_PARQUET_DATA_PAGE,
    DT_PARQUET_INDEX_PAGE,
    DT_PARQUET_DICTIONARY_PAGE,
    DT_PARQUET_DATA_PAGE_V2
} dt_parquet_page_type;

/* The types of Thrift's compact protocol, in which the footer, the page headers and the page index are written. */
typedef enum dt_thrift_type {
    DT_THRIFT_STOP,
    DT_THRIFT_TRUE,
    DT_THRIFT_FALSE,
    DT_THRIFT_BYTE,
    DT_THRIFT_I16,
    DT_THRIFT_I32,
    DT_THRIFT_I64,
    DT_THRIFT_DOUBLE,
    DT_THRIFT_BINARY,
    DT_THRIFT_LIST,
    DT_THRIFT_SET,
    DT_THRIFT_MAP,
    DT_THRIFT_STRUCT,
    DT_THRIFT_UUID
} dt_thrift_type;

/* How a file stores one leaf of its schema. A converted type is given as the logical type that it stands for.
 * A column's inference has one for each leaf of its type, depth first, as `stored_as`. What does not apply is zero, and
 * there is no padding, so equal types have equal bytes. */
typedef struct dt_parquet_type {
    uint32_t length;           /* Of a FIXED_LEN_BYTE_ARRAY. */
    uint16_t precision, scale; /* Of a decimal. */
    uint8_t physical;          /* A dt_parquet_physical. */
    uint8_t logical;           /* A dt_parquet_logical. */
    uint8_t unit;              /* A dt_parquet_unit, of a time or a timestamp. */
    bool is_utc;               /* Of those too. */
    uint8_t bits;              /* Of an integer. */
    bool is_unsigned;
    uint16_t type_id; /* Of the type that it is read as. */
} dt_parquet_type;

#endif
