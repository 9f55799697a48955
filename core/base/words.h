/* words.h: a message of 8-byte words and texts, for another engine of the same release. */
#ifndef DT_BASE_WORDS_H
#define DT_BASE_WORDS_H

#include "base/string.h"

static inline void dt_put_word(dt_string *message, uint64_t word) {
    dt_string_append(message, (dt_slice){(const char *)&word, sizeof word});
}

static inline void dt_put_slice(dt_string *message, dt_slice text) {
    dt_put_word(message, text.size);
    dt_string_append(message, text);
}

/* Running out of bytes, or a word out of range, is sticky: all that is taken from then on is zero or empty. */
typedef struct dt_word_reader {
    dt_slice rest;
    bool failed;
} dt_word_reader;

static inline uint64_t dt_take_word(dt_word_reader *reader, uint64_t most) {
    reader->failed = reader->failed || reader->rest.size < sizeof(uint64_t) || dt_load64(reader->rest.data) > most;
    if (reader->failed) return 0;
    uint64_t word = dt_load64(reader->rest.data);
    reader->rest = (dt_slice){reader->rest.data + sizeof word, reader->rest.size - sizeof word};
    return word;
}

static inline dt_slice dt_take_slice(dt_word_reader *reader) {
    size_t size = (size_t)dt_take_word(reader, reader->rest.size - sizeof(uint64_t));
    dt_slice text = {reader->rest.data, size};
    reader->rest = (dt_slice){text.data + size, reader->rest.size - size};
    return text;
}

#endif
