/* encoding.c: names and byte order marks, and feeding the platform's decoder a piece at a time. */
#include "format/text/encoding.h"

#include "base/utf8.h"

/* UTF-32's come first, since one of them starts as UTF-16's does. */
static const struct {
    dt_slice bytes;
    const char *encoding;
} byte_order_marks[DT_LAST_BYTE_ORDER_MARK] = {{{"\xff\xfe\0\0", 4}, "utf-32le"},
                                               {{"\0\0\xfe\xff", 4}, "utf-32be"},
                                               {{"\xef\xbb\xbf", 3}, NULL},
                                               {{"\xff\xfe", 2}, "utf-16le"},
                                               {{"\xfe\xff", 2}, "utf-16be"}};

dt_byte_order_mark dt_find_byte_order_mark(dt_slice head, size_t *size) {
    for (unsigned mark = 1; mark <= DT_LAST_BYTE_ORDER_MARK; mark++) {
        *size = byte_order_marks[mark - 1].bytes.size;
        if (head.size >= *size && memcmp(head.data, byte_order_marks[mark - 1].bytes.data, *size) == 0)
            return (dt_byte_order_mark)mark;
    }
    *size = 0;
    return 0;
}

const char *dt_encoding_of(dt_byte_order_mark mark, const char *declared) {
    return mark ? byte_order_marks[mark - 1].encoding : declared;
}

/* Whether two names differ only in their hyphens and underscores. `bare` has none. */
static bool is_spelling_of(const char *name, const char *bare) {
    for (; *name; name++) {
        if (*name != '-' && *name != '_' && *name != *bare++) return false;
    }
    return !*bare;
}

static dt_status open_decoder(dt_context *context, const char *encoding, dt_decoder **decoder) {
    /* To iconv an empty name is the locale's, and what follows a slash can make it drop characters. */
    dt_status status = DT_BAD_OPTION;
    /* On the web these names stand for Windows' larger sets, which iconv knows by other names. */
    static const char *const supersets[][2] = {{"shift_jis", "cp932"}, {"euc-kr", "cp949"}};
    for (size_t i = 0; i < DT_COUNT_OF(supersets); i++) {
        if (strcmp(encoding, supersets[i][0]) == 0)
            status = context->decoders->open(context->memory, supersets[i][1], decoder);
    }
    if (status == DT_BAD_OPTION && *encoding && !strchr(encoding, '/'))
        status = context->decoders->open(context->memory, encoding, decoder);
    if (status != DT_BAD_OPTION) return status == DT_OK ? status : dt_fail_memory(context->memory, context->error);
    return dt_fail(context->error, status,
                   "read: this system knows no encoding %s; name one such as \"windows-1252\" or \"shift_jis\", or "
                   "convert the file to UTF-8",
                   dt_quote(dt_slice_of(encoding)).text);
}

dt_status dt_encoding_named(dt_slice name, dt_context *context, dt_arena *arena, const char **encoding) {
    /* The names that platforms read in different ways. A file that claims Latin-1 is Windows-1252, as on the web. */
    static const char *const aliases[][2] = {{"auto", NULL},
                                             {"utf8", NULL},
                                             {"utf8sig", NULL},
                                             {"ascii", NULL},
                                             {"utf16", "utf-16le"},
                                             {"utf16le", "utf-16le"},
                                             {"utf16be", "utf-16be"},
                                             {"windows1252", "windows-1252"},
                                             {"latin1", "windows-1252"},
                                             {"iso88591", "windows-1252"},
                                             {"shiftjis", "shift_jis"},
                                             {"sjis", "shift_jis"},
                                             {"cp932", "shift_jis"},
                                             {"windows31j", "shift_jis"},
                                             {"euckr", "euc-kr"},
                                             {"windows949", "euc-kr"},
                                             {"gb2312", "gbk"},
                                             {"cp936", "gbk"},
                                             {"cp950", "big5"}};
    char *lower = dt_arena_alloc(arena, name.size + 1, 1);
    if (!lower) return dt_fail_memory(arena->memory, context->error);
    for (size_t i = 0; i < name.size; i++) lower[i] = dt_ascii_lower(name.data[i]);
    *encoding = lower;
    for (size_t i = 0; i < DT_COUNT_OF(aliases); i++) {
        if (is_spelling_of(lower, aliases[i][0])) *encoding = aliases[i][1];
    }
    dt_decoder *decoder = NULL;
    dt_status status = *encoding ? open_decoder(context, *encoding, &decoder) : DT_OK;
    if (decoder) context->decoders->close(decoder);
    return status;
}

struct dt_transcoder {
    dt_byte_stream *stream;
    dt_decoder *decoder;
    bool stream_has_ended, has_ended;
    size_t start, end; /* Of the bytes that wait to be decoded. */
    char bytes[DT_TRANSCODER_BYTES];
};

dt_transcoder *dt_transcoder_new(dt_byte_stream *stream, const char *encoding, dt_slice head) {
    dt_transcoder *transcoder = dt_alloc_zeroed(stream->context->memory, sizeof *transcoder);
    if (!transcoder) {
        dt_poll_no_memory(stream->context);
        return NULL;
    }
    transcoder->stream = stream;
    transcoder->end = head.size;
    memcpy(transcoder->bytes, head.data, head.size);
    if (open_decoder(stream->context, encoding, &transcoder->decoder) == DT_OK) return transcoder;
    dt_free(transcoder);
    return NULL;
}

static dt_poll read_more_bytes(dt_transcoder *t, dt_fuel *fuel) {
    t->end -= t->start;
    memmove(t->bytes, t->bytes + t->start, t->end);
    t->start = 0;
    size_t moved;
    dt_poll poll = dt_byte_stream_read(t->stream, t->bytes + t->end, sizeof t->bytes - t->end, &moved, fuel);
    if (poll == DT_POLL_READY) t->end += moved;
    t->stream_has_ended = poll == DT_POLL_DONE;
    return t->stream_has_ended ? DT_POLL_READY : poll;
}

dt_poll dt_transcoder_read(dt_transcoder *t, char *text, size_t room, size_t *moved, dt_fuel *fuel) {
    for (*moved = 0; *moved == 0;) {
        if (t->has_ended) return DT_POLL_DONE;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        size_t used, size = DT_MIN(t->end - t->start, (room - DT_DECODING_SLACK) / DT_DECODING_GROWTH);
        bool is_last = t->stream_has_ended && size == t->end - t->start;
        *moved = t->stream->context->decoders->decode(t->decoder, t->bytes + t->start, size, is_last, &used, text);
        dt_burn(fuel, 200 + 6 * used);
        t->start += used;
        t->has_ended = is_last && used == size;
        dt_poll poll = used || *moved || t->stream_has_ended ? DT_POLL_READY : read_more_bytes(t, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_READY;
}

void dt_transcoder_free(dt_transcoder *transcoder) {
    if (transcoder) transcoder->stream->context->decoders->close(transcoder->decoder);
    dt_free(transcoder);
}
