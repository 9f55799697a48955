/* trial.h: one job on one of the fuzzer's inputs. Any input may be refused. None may crash, leak, hang or be called an
 * internal error. */
#ifndef DT_TESTS_FUZZ_TRIAL_H
#define DT_TESTS_FUZZ_TRIAL_H

#include "support/faulty_storage.h"
#include "support/memory_storage.h"

typedef struct trial {
    dt_storage *files;
    faulty_storage storage; /* Around `files`. */
    dt_options *engine_options, *job_options;
    dt_options *arguments; /* For the next verb. */
    dt_dataset *dataset;
    dt_engine *engine;
    dt_job *job;
} trial;

void trial_open(trial *t);
void trial_close(trial *t);

void add_text(dt_options *options, const char *key, const char *text);
/* Puts a verb on top of the dataset, with the arguments that were added since the last. */
void apply(trial *t, const char *verb);
void read_file(trial *t, const char *path, dt_slice content);
/* Reads "in.csv", which has a column of each type. */
void read_table(trial *t);

void start_job(trial *t);
/* One quantum, after which its rows are dropped. Returns DT_STEP_*. */
int32_t step_job(trial *t);
/* Starts the job, and steps it to its end or for long enough. */
void run_job(trial *t);

enum { MOST_STEPS = 300 };

/* Writes a first input into a corpus. */
void save_seed(const char *folder, dt_slice content);

void fuzz_snappy(trial *t, dt_slice input);
void fuzz_lz4(trial *t, dt_slice input);
void fuzz_zstd(trial *t, dt_slice input);
void save_snappy_seeds(const char *folder);
void save_lz4_seeds(const char *folder);
void save_zstd_seeds(const char *folder);
void fuzz_parquet_footer(trial *t, dt_slice input);
void fuzz_parquet_pages(trial *t, dt_slice input);
void save_parquet_footer_seeds(const char *folder);
void save_parquet_page_seeds(const char *folder);
void fuzz_checkpoint(trial *t, dt_slice input);
void save_checkpoint_seeds(const char *folder);
void fuzz_regex(trial *t, dt_slice input);
void save_regex_seeds(const char *folder);
void fuzz_worker(trial *t, dt_slice input);
void save_worker_seeds(const char *folder);

#endif
