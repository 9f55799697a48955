/* Real files, under a job with a checkpoint that writes a file or a folder. The power is lost after each of its writes,
 * syncs, renames and removals in turn; and each of those that can fail does so in turn. */
#define _GNU_SOURCE
#include "../job/jobs.h"

#if defined(__linux__) && defined(__GLIBC__)
#include "simulated_disk.h"

#include <ftw.h>

enum { ROWS = 12000, LONGEST_LISTING = 4096, MOST_IMAGES = 1024 };

/* Beyond 16 files, a folder is synced in another way. */
static const struct {
    int keys;
    bool is_folder, replaces;
} cases[] = {{3, false, false}, {3, false, true}, {3, true, false}, {3, true, true}, {17, true, true}};

static struct {
    char home[32];
    int keys;
    bool is_folder, has_succeeded;
    char old_output[LONGEST_LISTING], new_output[LONGEST_LISTING];
    uint64_t seen[MOST_IMAGES];
    int seen_count, warnings, resumed[DISK_LUCKS];
} trial;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

/* Each file's path and content, in order. A file that is not text counts by its size. */
static void list_tree(const char *path, FILE *listing) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_not_dots, alphasort);
    for (int i = 0; i < count; free(entries[i++])) {
        char below[1024];
        snprintf(below, sizeof below, "%s/%s", path, entries[i]->d_name);
        list_tree(below, listing);
    }
    if (count >= 0) free(entries);
    FILE *file = count < 0 ? fopen(path, "rb") : NULL;
    if (!file) return;
    char content[256] = {0};
    fread(content, 1, sizeof content - 1, file);
    fseek(file, 0, SEEK_END);
    fprintf(listing, "%s:%s", path, content);
    if (ftell(file) != (long)strlen(content)) fprintf(listing, "(%ld)", ftell(file));
    fclose(file);
}

static const char *listing_of(const char *path) {
    static char text[4 * LONGEST_LISTING];
    text[0] = 0;
    FILE *listing = fmemopen(text, sizeof text, "w");
    list_tree(path, listing);
    fclose(listing);
    return text;
}

/* Key k has the ids k, k + keys, and so on below `rows`. Keys are letters, which sort as their folders do. */
static void expect_sums(char *listing, int rows) {
    char *at = listing + sprintf(listing, trial.is_folder ? "out/.dovetail:" : "out:k,total\n");
    for (int key = 0; key < trial.keys; key++) {
        long total = 0;
        for (int id = key; id < rows; id += trial.keys) total += id;
        if (trial.is_folder) at += sprintf(at, "out/k=%c/part-0.csv:k,total\n", 'g' + key);
        at += sprintf(at, "%c,%ld\n", 'g' + key, total);
    }
}

static void write_input(const char *path, int rows) {
    FILE *file = fopen(path, "w");
    fputs("k,id\n", file);
    for (int id = 0; id < rows; id++) fprintf(file, "%c,%d\n", 'g' + id % trial.keys, id);
    fclose(file);
}

static void count_warning(void *context, int32_t level, const char *message, size_t size) {
    (void)context, (void)message, (void)size;
    trial.warnings += level == DT_LOG_WARNING;
}

/* In the working folder. Says whether it took any rows from the checkpoint. */
static dt_status run_job(const char *input, bool *has_resumed) {
    dt_host host = {sizeof host, .log = count_warning};
    dt_engine *engine = engine_with("checkpoint=kept;map_tasks=2;reduce_tasks=2;compression=none", &host);
    dt_dataset *rows = apply("repartition", "count=2", apply("read", input, NULL, NULL), NULL);
    rows = apply("sort", "key=k", apply("aggregate", "key=k;expr=sum(id) as total", rows, NULL), NULL);
    dt_job *job = job_of(engine, rows, trial.is_folder ? "write=out;partition_by=k" : "write=out");
    dt_status status = DT_OK;
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) status = dt_job_step(job, 1000, &why, NULL);
    const char *json;
    size_t size;
    dt_job_status(job, &json, &size, NULL);
    if (has_resumed) *has_resumed = strstr(json, "\"reused\":1") || strstr(json, "\"reused\":2");
    dt_job_free(job);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    return status;
}

static void check_that_the_job_now_succeeds(bool *has_resumed) {
    ck_assert_int_eq(run_job("path=../new.csv", has_resumed), DT_OK);
    ck_assert_str_eq(listing_of("out"), trial.new_output);
    ck_assert_str_eq(listing_of("kept"), "");
}

static void set_up(int choice) {
    memset(&trial, 0, sizeof trial);
    trial.keys = cases[choice].keys;
    trial.is_folder = cases[choice].is_folder;
    snprintf(trial.home, sizeof trial.home, "/tmp/dovetail-XXXXXX");
    ck_assert_int_eq(chdir(mkdtemp(trial.home)), 0);
    write_input("old.csv", 100);
    write_input("new.csv", ROWS);
    if (cases[choice].replaces) expect_sums(trial.old_output, 100);
    expect_sums(trial.new_output, ROWS);
}

static void enter_fresh_disk(void) {
    ck_assert_int_eq(chdir(trial.home), 0);
    remove_tree("disk");
    ck_assert(mkdir("disk", 0777) == 0 && chdir("disk") == 0);
    if (*trial.old_output) ck_assert_int_eq(run_job("path=../old.csv", NULL), DT_OK);
    rmdir("kept");
    ck_assert_str_eq(listing_of("out"), trial.old_output);
    disk_watch(".");
}

/* Most calls change nothing that would last. */
static bool is_new_image(int luck) {
    uint64_t digest = disk_digest(disk.inodes, luck) * 4 + (luck ? 2 : 0) + trial.has_succeeded;
    for (int i = 0; i < trial.seen_count; i++) {
        if (trial.seen[i] == digest) return false;
    }
    ck_assert_int_lt(trial.seen_count, MOST_IMAGES);
    trial.seen[trial.seen_count++] = digest;
    return true;
}

static void lose_power(void) {
    for (int luck = 0; luck < DISK_LUCKS; luck++) {
        if (!is_new_image(luck)) continue;
        disk_restore(disk.inodes, luck, "../restarted");
        ck_assert_int_eq(chdir("../restarted"), 0);
        const char *output = listing_of("out");
        if (trial.has_succeeded || strcmp(output, trial.old_output) != 0) ck_assert_str_eq(output, trial.new_output);
        bool has_resumed = false;
        check_that_the_job_now_succeeds(&has_resumed);
        trial.resumed[luck] += has_resumed;
        ck_assert_int_eq(chdir("../disk"), 0);
        remove_tree("../restarted");
    }
}

START_TEST(whenever_the_power_is_lost_the_output_is_whole_and_the_job_resumes) {
    set_up(_i);
    enter_fresh_disk();
    disk.after_change = lose_power;
    ck_assert_int_eq(run_job("path=../new.csv", NULL), DT_OK);
    disk.is_watching = false;
    trial.has_succeeded = true;
    lose_power();
    ck_assert_msg(trial.resumed[0] >= 4, "with no luck, only %d restarts found a finished task", trial.resumed[0]);
    ck_assert_int_eq(trial.warnings, 0);
    disk_forget();
    remove_tree(trial.home);
}
END_TEST

START_TEST(whichever_write_sync_or_rename_fails_the_output_is_whole) {
    set_up(_i / 2);
    int failures = 0, late_failures = 0;
    for (int call = 1, calls = 1; call <= calls; call++) {
        enter_fresh_disk();
        disk.failing_call = call;
        disk.keeps_failing = _i % 2;
        dt_status status = run_job("path=../new.csv", NULL);
        calls = call + (disk.calls >= call);
        disk_forget();
        bool is_replaced = status == DT_OK || strcmp(listing_of("out"), trial.old_output) != 0;
        if (is_replaced) ck_assert_str_eq(listing_of("out"), trial.new_output);
        if (status != DT_OK) ck_assert_int_eq(status, DT_IO_ERROR);
        failures += status != DT_OK;
        late_failures += status != DT_OK && is_replaced;
        ck_assert_ptr_null(strstr(listing_of("."), ".dovetail-"));
        check_that_the_job_now_succeeds(NULL);
    }
    ck_assert_int_gt(failures, 15);
    ck_assert_int_eq(late_failures, 1); /* The sync that follows the rename. */
    remove_tree(trial.home);
}
END_TEST

static void add_tests(TCase *tests) {
    int count = sizeof cases / sizeof *cases;
    tcase_add_loop_test(tests, whenever_the_power_is_lost_the_output_is_whole_and_the_job_resumes, 0, count);
    tcase_add_loop_test(tests, whichever_write_sync_or_rename_fails_the_output_is_whole, 0, 2 * count - 1);
}
#else
START_TEST(the_power_is_lost) { skip_test("the simulated disk needs Linux and glibc"); }
END_TEST

static void add_tests(TCase *tests) { tcase_add_test(tests, the_power_is_lost); }
#endif

Suite *test_suite(void) {
    TCase *tests = tcase_create("power");
    add_tests(tests);
    Suite *suite = suite_create("power");
    suite_add_tcase(suite, tests);
    return suite;
}
