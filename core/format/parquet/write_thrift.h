/* write_thrift.h: structs in Thrift's compact protocol. Fields come in the order of their ids. */
#ifndef DT_FORMAT_PARQUET_WRITE_THRIFT_H
#define DT_FORMAT_PARQUET_WRITE_THRIFT_H

#include "base/string.h"
#include "format/parquet/parquet.h"

/* In place of a field's id, for an item of a list. */
enum { DT_THRIFT_ITEM = 0 };

/* Start with {.bytes.memory = memory}. The owner may take the bytes away at any time. */
typedef struct dt_thrift_writer {
    dt_string bytes;
    uint64_t last_ids; /* A byte for each open struct, the innermost lowest. */
} dt_thrift_writer;

void dt_thrift_put_i32(dt_thrift_writer *writer, unsigned id, int64_t value);
void dt_thrift_put_i64(dt_thrift_writer *writer, unsigned id, uint64_t value);
void dt_thrift_put_byte(dt_thrift_writer *writer, unsigned id, uint8_t value);
void dt_thrift_put_bool(dt_thrift_writer *writer, unsigned id, bool value);
void dt_thrift_put_binary(dt_thrift_writer *writer, unsigned id, dt_slice value);
/* Its items follow. */
void dt_thrift_put_list(dt_thrift_writer *writer, unsigned id, dt_thrift_type type, uint64_t count);
/* Its fields follow, and then dt_thrift_put_end. */
void dt_thrift_put_struct(dt_thrift_writer *writer, unsigned id);
void dt_thrift_put_end(dt_thrift_writer *writer);

/* Goes on with a struct whose fields up to `id` were written elsewhere. */
static inline void dt_thrift_resume_struct(dt_thrift_writer *writer, unsigned id) {
    writer->last_ids = writer->last_ids << 8 | id;
}
/* Leaves a struct open, for that. */
static inline void dt_thrift_suspend_struct(dt_thrift_writer *writer) { writer->last_ids >>= 8; }

static inline char *dt_put_varint(char *out, uint64_t value) {
    for (; value > 127; value >>= 7) *out++ = (char)(value | 128);
    *out = (char)value;
    return out + 1;
}

static inline char *dt_put_zigzag(char *out, int64_t value) {
    return dt_put_varint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

#endif
