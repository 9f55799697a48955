/* worker.c: the input is all that a worker process says to its driver, through a pipe. Its first byte chooses the
 * verb. A worker takes turns, so each message is held back until the job waits for it. */
#define _GNU_SOURCE
#include "fuzz/trial.h"

#include "dispatchers/message.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAGIC "DTW\1"

static const struct {
    const char *name, *key_argument, *schema;
} verbs[] = {
    {"map", NULL, "k int64, s text, j json, d date"}, {"map", NULL, NULL},         {"filter_by", NULL, NULL},
    {"map_partitions", NULL, "*, n float64"},         {"map_groups", "key", NULL}, {"reduce", "key", NULL},
    {"cogroup", "on", "s text, t timestamp"},
};

/* Up to where the next one seems to start. */
static size_t size_of_message(dt_slice replies) {
    const char *next = memmem(replies.data + 1, replies.size - 1, MAGIC, strlen(MAGIC));
    return next ? (size_t)(next - replies.data) : replies.size;
}

static void plan_call(trial *t, size_t verb) {
    read_table(t);
    add_text(t->arguments, "handle", "1");
    if (verbs[verb].key_argument) add_text(t->arguments, verbs[verb].key_argument, "k");
    if (verbs[verb].schema) add_text(t->arguments, "schema", verbs[verb].schema);
    apply(t, verbs[verb].name);
    if (!t->dataset) abort();
}

void fuzz_worker(trial *t, dt_slice input) {
    if (input.size == 0) return;
    int ends[2], requests = open("/dev/null", O_WRONLY);
    if (requests < 0 || pipe2(ends, O_NONBLOCK) != 0) abort();
    char pipes[32];
    snprintf(pipes, sizeof pipes, "%d,%d", requests, ends[0]);
    add_text(t->engine_options, "udf.dispatcher", "process");
    add_text(t->engine_options, "udf.pipes", pipes);
    add_text(t->engine_options, "partitions", "1");
    plan_call(t, (uint8_t)input.data[0] % DT_COUNT_OF(verbs));
    start_job(t);

    dt_slice replies = {input.data + 1, input.size - 1};
    for (int32_t steps = 0, why = DT_STEP_MORE; steps < MOST_STEPS && why != DT_STEP_ENDED; steps++) {
        why = step_job(t);
        if (why != DT_STEP_INPUT || ends[1] < 0) continue;
        ssize_t sent = replies.size ? write(ends[1], replies.data, size_of_message(replies)) : 0;
        if (sent > 0) {
            replies = (dt_slice){replies.data + sent, replies.size - (size_t)sent};
        } else {
            close(ends[1]);
            ends[1] = -1;
        }
    }
    if (ends[1] >= 0) close(ends[1]);
    close(ends[0]);
    close(requests);
}

/* ---- First inputs ---- */

static dt_batch *results_of(trial *t, const char *columns) {
    read_table(t);
    add_text(t->arguments, "expr", columns);
    apply(t, "select");
    start_job(t);
    dt_batch *batch;
    while (dt_job_poll(t->job, &batch, NULL) == DT_AGAIN) dt_job_step(t->job, 0, NULL, NULL);
    if (!batch) abort();
    return batch;
}

static void put_reply(FILE *seed, dt_engine *engine, char kind, const char *text, const dt_batch *batch) {
    dt_header header = {MAGIC, (uint8_t)kind, batch != NULL, .call = 1, .text_size = (uint32_t)strlen(text)};
    fwrite(&header, sizeof header, 1, seed);
    fputs(text, seed);
    dt_codec *codec;
    dt_codec_new(engine, &codec, NULL);
    for (dt_status status = batch ? DT_OK : DT_DONE; status == DT_OK;) {
        const void *bytes;
        size_t size;
        status = dt_codec_encode(codec, batch, &bytes, &size, NULL);
        fwrite(bytes, 1, size, seed);
    }
    dt_codec_free(codec);
}

void save_worker_seeds(const char *folder) {
    static const char *const columns[] = {"*", "k", "s", "b as keep"}, *const turns[] = {"d", "md", "wwd", "wme"};
    for (size_t i = 0; i < DT_COUNT_OF(verbs) * DT_COUNT_OF(columns) * DT_COUNT_OF(turns); i++) {
        trial t;
        trial_open(&t);
        size_t choice = i / DT_COUNT_OF(verbs), size;
        dt_batch *batch = results_of(&t, columns[choice % DT_COUNT_OF(columns)]);
        char *bytes;
        FILE *seed = open_memstream(&bytes, &size);
        fputc((int)(i % DT_COUNT_OF(verbs)), seed);
        for (const char *kind = turns[choice / DT_COUNT_OF(columns)]; *kind; kind++) {
            bool has_rows = *kind == DT_MESSAGE_MORE || *kind == DT_MESSAGE_DONE;
            put_reply(seed, t.engine, *kind, *kind == DT_MESSAGE_ERROR ? "it failed" : "", has_rows ? batch : NULL);
        }
        fclose(seed);
        save_seed(folder, (dt_slice){bytes, size});
        free(bytes);
        dt_batch_free(batch);
        trial_close(&t);
    }
}
