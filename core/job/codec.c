/* codec.c: a host's batches as bytes, and back. A batch is two blocks: its column names, as one row of text, and then
 * its rows. docs/formats.md specifies them. Each call handles one frame, which bounds its time and memory. */
#include "base/utf8.h"
#include "job/engine.h"
#include "storage/block.h"

#define NAMES_TAG UINT32_C(0xfffffffc)
#define EXACT_NAMES_TAG UINT32_C(0xfffffffb) /* Of a batch whose job has `exact_decimals`. */

struct dt_codec {
    dt_context context;
    dt_error failure;
    dt_block_encoder *encoder;
    dt_block_decoder *decoder;
    dt_batch *names; /* While they are being encoded, or until their rows have been decoded. */
    bool has_sent_names;
    size_t filled, frame_size; /* Of the frame being received. Its size is 0 until its header is in. */
    char frame[DT_FRAME_BYTES];
};

dt_status dt_codec_new(dt_engine *engine, dt_codec **out, dt_error *error) {
    *out = NULL;
    if (!engine) return dt_fail(error, DT_MISUSE, "a codec needs an engine");
    dt_codec *codec = dt_alloc(engine->memory, sizeof *codec);
    if (!codec) return dt_fail_memory(engine->memory, error);
    memset(codec, 0, offsetof(dt_codec, frame));
    /* Bytes through a pipe cost less than packing them, and a reader in another language has less to know. */
    codec->context =
        (dt_context){.memory = engine->memory, .error = &codec->failure, .compression = DT_COMPRESSION_NONE};
    *out = codec;
    return DT_OK;
}

void dt_codec_free(dt_codec *codec) {
    if (!codec) return;
    dt_block_encoder_free(codec->encoder);
    dt_block_decoder_free(codec->decoder);
    dt_batch_free(codec->names);
    dt_free(codec);
}

static dt_status report(const dt_codec *codec, dt_error *error) {
    if (error) *error = codec->failure;
    return codec->failure.code;
}

/* ---- Encoding ---- */

static dt_batch *list_names(dt_memory *memory, const dt_batch *batch) {
    const dt_schema *schema = batch->schema;
    dt_batch *names = dt_batch_new(memory, schema->count, 1);
    for (uint32_t i = 0; names && i < schema->count; i++) {
        names->columns[i] = dt_vector_new(memory, DT_TEXT, 1);
        if (names->columns[i] && dt_vector_set_text(names->columns[i], 0, schema->fields[i].name)) continue;
        dt_batch_free(names);
        return NULL;
    }
    if (names) names->partition = batch->exact_decimals ? EXACT_NAMES_TAG : NAMES_TAG;
    return names;
}

dt_status dt_codec_encode(dt_codec *codec, const dt_batch *batch, const void **bytes, size_t *size, dt_error *error) {
    if (!codec || !batch || codec->decoder)
        return dt_fail(error, DT_MISUSE, "encoding needs a batch and a codec of its own");
    if (codec->failure.code != DT_OK) return report(codec, error);
    dt_memory *memory = codec->context.memory;
    if (!codec->encoder) codec->encoder = dt_block_encoder_new(&codec->context);
    if (!codec->has_sent_names && !codec->names) codec->names = list_names(memory, batch);
    const dt_batch *block = codec->has_sent_names ? batch : codec->names;
    if (!codec->encoder || !block) return dt_fail_memory(memory, error);

    dt_poll poll = dt_block_encode(codec->encoder, block, codec->frame, size, &(dt_fuel){INT64_MAX});
    *bytes = codec->frame;
    if (poll != DT_POLL_DONE) return report(codec, error);
    dt_batch_free(codec->names);
    codec->names = NULL;
    codec->has_sent_names = !codec->has_sent_names;
    return codec->has_sent_names ? DT_OK : DT_DONE;
}

/* ---- Decoding ---- */

static bool lists_names(const dt_batch *block) {
    if ((block->partition != NAMES_TAG && block->partition != EXACT_NAMES_TAG) || block->row_count != 1) return false;
    for (uint32_t i = 0; i < block->column_count; i++) {
        if (block->columns[i]->type != DT_TEXT) return false;
        dt_slice name = dt_text_slice(&block->columns[i]->texts[0]);
        if (!dt_utf8_is_valid(name.data, name.size)) return false;
    }
    return true;
}

static dt_status name_columns(dt_batch *rows, const dt_batch *names, dt_error *error) {
    if (rows->column_count != names->column_count) {
        return dt_fail(error, DT_CORRUPT, "a batch has %u names for its %u columns", (unsigned)names->column_count,
                       (unsigned)rows->column_count);
    }
    dt_schema schema = {dt_alloc(rows->memory, sizeof(dt_field) * rows->column_count + 1), rows->column_count};
    for (uint32_t i = 0; schema.fields && i < schema.count; i++) {
        schema.fields[i] = (dt_field){dt_text_slice(&names->columns[i]->texts[0]), .type = rows->columns[i]->type};
    }
    if (schema.fields) rows->schema = dt_schema_clone(rows->memory, &schema);
    dt_free(schema.fields);
    rows->exact_decimals = names->partition == EXACT_NAMES_TAG;
    return rows->schema ? DT_OK : dt_fail_memory(rows->memory, error);
}

/* Gives a batch when the frame completes one. */
static dt_batch *decode_frame(dt_codec *codec) {
    dt_slice frame = {codec->frame, codec->frame_size};
    dt_batch *block = NULL, *names = codec->names;
    codec->filled = codec->frame_size = 0;
    if (dt_block_decode(codec->decoder, frame, &block, &(dt_fuel){INT64_MAX}) != DT_POLL_DONE) return NULL;
    if (!names) {
        codec->names = block;
        if (!lists_names(block)) dt_fail(&codec->failure, DT_CORRUPT, "a batch does not start with its names");
        return NULL;
    }
    dt_status status = name_columns(block, names, &codec->failure);
    dt_batch_free(names);
    codec->names = NULL;
    if (status == DT_OK) return block;
    dt_batch_free(block);
    return NULL;
}

dt_status dt_codec_decode(dt_codec *codec, const void *bytes, size_t size, size_t *used, dt_batch **out,
                          dt_error *error) {
    *out = NULL;
    *used = 0;
    if (!codec || codec->encoder) return dt_fail(error, DT_MISUSE, "decoding needs a codec of its own");
    if (codec->failure.code != DT_OK) return report(codec, error);
    if (!codec->decoder) codec->decoder = dt_block_decoder_new(&codec->context);
    if (!codec->decoder) return dt_fail_memory(codec->context.memory, error);

    size_t wanted = codec->frame_size ? codec->frame_size : DT_FRAME_HEADER_BYTES;
    *used = DT_MIN(size, wanted - codec->filled);
    if (*used) memcpy(codec->frame + codec->filled, bytes, *used);
    codec->filled += *used;
    if (codec->filled < wanted) return DT_AGAIN;
    if (codec->frame_size) {
        *out = decode_frame(codec);
    } else {
        dt_frame_size(codec->frame, &codec->frame_size, &codec->failure);
    }
    return codec->failure.code != DT_OK ? report(codec, error) : *out ? DT_OK : DT_AGAIN;
}
