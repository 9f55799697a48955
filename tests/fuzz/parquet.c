/* parquet.c: targets that replace one part of a sample file, so that the fuzzer need not keep the other in step.
 * An input's first byte chooses the sample, and whether the job has a filter and the storage delays. */
#include "fuzz/trial.h"

#include <stdio.h>
#include <stdlib.h>

enum { SAMPLE_COUNT = 3, MOST_BYTES = 16 * 1024, TRAILER_BYTES = 8 };

typedef struct sample {
    char bytes[MOST_BYTES];
    size_t size, footer_start;
} sample;

static const sample *sample_for(uint8_t choices) {
    static const char *const paths[SAMPLE_COUNT] = {"tests/samples/dictionary-small.parquet",
                                                    "tests/samples/plain-small.parquet",
                                                    "tests/samples/delta-small.parquet"};
    static sample samples[SAMPLE_COUNT];
    sample *chosen = &samples[choices / 4 % SAMPLE_COUNT];
    if (chosen->size) return chosen;
    FILE *file = fopen(paths[chosen - samples], "rb");
    if (!file) abort();
    chosen->size = fread(chosen->bytes, 1, MOST_BYTES, file);
    chosen->footer_start = chosen->size - TRAILER_BYTES - dt_load32(chosen->bytes + chosen->size - TRAILER_BYTES);
    fclose(file);
    return chosen;
}

static void run(trial *t, uint8_t choices, dt_slice content) {
    read_file(t, "in.parquet", content);
    if (choices & 1) {
        add_text(t->arguments, "expr", "(id > 13 or id is null) and word like 'the%' and real <> 1 and money < 9");
        apply(t, "filter");
    }
    t->storage.delays = choices & 2;
    run_job(t);
}

void fuzz_parquet_footer(trial *t, dt_slice input) {
    static char file[2 * MOST_BYTES + TRAILER_BYTES];
    if (!input.size || input.size > MOST_BYTES) return;
    const sample *original = sample_for((uint8_t)*input.data);
    size_t size = input.size - 1, end = original->footer_start + size;
    memcpy(file, original->bytes, original->footer_start);
    memcpy(file + original->footer_start, input.data + 1, size);
    dt_store32(file + end, (uint32_t)size);
    memcpy(file + end + 4, original->bytes, 4);
    run(t, (uint8_t)*input.data, (dt_slice){file, end + TRAILER_BYTES});
}

/* The page index lies among the pages. */
void fuzz_parquet_pages(trial *t, dt_slice input) {
    if (!input.size) return;
    sample file = *sample_for((uint8_t)*input.data);
    memcpy(file.bytes, input.data + 1, DT_MIN(input.size - 1, file.footer_start));
    run(t, (uint8_t)*input.data, (dt_slice){file.bytes, file.size});
}

static void save_parts(const char *folder, bool of_footer) {
    for (unsigned choices = 0; choices < 4 * SAMPLE_COUNT; choices += 1 + choices % 2 * 2) {
        const sample *original = sample_for((uint8_t)choices);
        char seed[MOST_BYTES + 1] = {(char)choices};
        size_t size = of_footer ? original->size - TRAILER_BYTES - original->footer_start : original->footer_start;
        memcpy(seed + 1, original->bytes + (of_footer ? original->footer_start : 0), size);
        save_seed(folder, (dt_slice){seed, size + 1});
    }
}

void save_parquet_footer_seeds(const char *folder) { save_parts(folder, true); }
void save_parquet_page_seeds(const char *folder) { save_parts(folder, false); }
