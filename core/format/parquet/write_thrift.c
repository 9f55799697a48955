/* write_thrift.c: a field is a byte with its type and the step from the last id, and then its value. */
#include "format/parquet/write_thrift.h"

static void put_varint(dt_thrift_writer *writer, uint64_t value) {
    char bytes[10];
    dt_string_append(&writer->bytes, (dt_slice){bytes, (size_t)(dt_put_varint(bytes, value) - bytes)});
}

static void put_raw(dt_thrift_writer *writer, unsigned byte) {
    dt_string_append(&writer->bytes, (dt_slice){&(char){(char)byte}, 1});
}

static void put_field(dt_thrift_writer *writer, unsigned id, dt_thrift_type type) {
    if (id == DT_THRIFT_ITEM) return;
    unsigned step = id - (uint8_t)writer->last_ids;
    put_raw(writer, (step < 16 ? step << 4 : 0) | type);
    if (step >= 16) put_varint(writer, 2 * (uint64_t)id);
    writer->last_ids += step;
}

void dt_thrift_put_i32(dt_thrift_writer *writer, unsigned id, int64_t value) {
    char bytes[10];
    put_field(writer, id, DT_THRIFT_I32);
    dt_string_append(&writer->bytes, (dt_slice){bytes, (size_t)(dt_put_zigzag(bytes, (int32_t)value) - bytes)});
}

void dt_thrift_put_i64(dt_thrift_writer *writer, unsigned id, uint64_t value) {
    put_field(writer, id, DT_THRIFT_I64);
    put_varint(writer, value << 1);
}

void dt_thrift_put_byte(dt_thrift_writer *writer, unsigned id, uint8_t value) {
    put_field(writer, id, DT_THRIFT_BYTE);
    put_raw(writer, value);
}

void dt_thrift_put_bool(dt_thrift_writer *writer, unsigned id, bool value) {
    dt_thrift_type type = value ? DT_THRIFT_TRUE : DT_THRIFT_FALSE;
    put_field(writer, id, type);
    if (id == DT_THRIFT_ITEM) put_raw(writer, type);
}

void dt_thrift_put_binary(dt_thrift_writer *writer, unsigned id, dt_slice value) {
    put_field(writer, id, DT_THRIFT_BINARY);
    put_varint(writer, value.size);
    dt_string_append(&writer->bytes, value);
}

void dt_thrift_put_list(dt_thrift_writer *writer, unsigned id, dt_thrift_type type, uint64_t count) {
    put_field(writer, id, DT_THRIFT_LIST);
    put_raw(writer, (unsigned)DT_MIN(count, 15U) << 4 | type);
    if (count >= 15) put_varint(writer, count);
}

void dt_thrift_put_struct(dt_thrift_writer *writer, unsigned id) {
    put_field(writer, id, DT_THRIFT_STRUCT);
    dt_thrift_resume_struct(writer, 0);
}

void dt_thrift_put_end(dt_thrift_writer *writer) {
    put_raw(writer, DT_THRIFT_STOP);
    dt_thrift_suspend_struct(writer);
}
