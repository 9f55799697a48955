/* dovetail.h: groups, joins, sorts and repartitions more data than fits in memory, on one borrowed thread.
 *
 * A dataset is an immutable plan. An engine owns a memory budget. A job runs a dataset on an engine, and works
 * only inside dt_job_step, so the host keeps its own loop.
 *
 * - Whatever can fail returns a dt_status and, when `error` is not NULL, words the failure there.
 * - Strings are a pointer and a size in bytes. As a size passed in, SIZE_MAX means "up to the terminating zero".
 * - A NULL handle is DT_MISUSE, or is ignored where there is no status. Handles may be freed in any order.
 * - `out` is never NULL. The handle that it gets is the caller's to free, and is NULL after a failure.
 * - A struct that starts with `struct_size` can grow: zero it, then set that field to its sizeof.
 * - An engine and all that came from it belong to one thread at a time. Two engines share nothing. */
#ifndef DOVETAIL_H
#define DOVETAIL_H

#include <stddef.h>
#include <stdint.h>

#ifndef DT_API
#if defined(__GNUC__) && !defined(_WIN32)
#define DT_API __attribute__((visibility("default")))
#else
#define DT_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, as "major.minor.patch". */
DT_API const char *dt_version(void);

/* ---- Statuses and errors ---- */

typedef int32_t dt_status;
enum {
    DT_OK = 0,
    DT_AGAIN = 1,     /* Not now: nothing was taken or given. */
    DT_DONE = 2,      /* There is no more. */
    DT_RESTARTED = 3, /* The job started over: drop the rows polled so far. */
    /* Failures are negative. */
    DT_MISUSE = -1,
    DT_BAD_OPTION = -2,
    DT_BAD_EXPRESSION = -3,
    DT_BAD_DATA = -4,
    DT_OVERFLOW = -5,
    DT_IO_ERROR = -6,
    DT_CORRUPT = -7,
    DT_NO_MEMORY = -8,
    DT_CANCELLED = -9,
    DT_HOST_ERROR = -10,
    DT_INTERNAL_ERROR = -11
};

typedef struct dt_error {
    dt_status code;
    char message[1020]; /* Zero-terminated. */
} dt_error;

/* "ok", "bad_option" and so on. */
DT_API const char *dt_status_name(dt_status status);

/* ---- What a host may supply ---- */

/* `allocate` returns memory aligned to at least 8 bytes, or NULL. */
typedef struct dt_allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size);
} dt_allocator;

enum {
    DT_OPEN_READ = 0,    /* An existing file. The path "-" is standard input. */
    DT_OPEN_REPLACE = 1, /* New content, which takes the path's place on `commit`. "-" is standard output. */
    DT_OPEN_SCRATCH = 2  /* A nameless file to write and read, in the folder at the path, or anywhere if empty. */
};

typedef struct dt_file_info {
    uint64_t size;
    int64_t modified_ns;
    int32_t is_stream; /* A pipe or the like: it has no size, and offsets only go forward. */
    uint64_t identity; /* Differs for another file in its place, as an inode number does. May be left 0. */
} dt_file_info;

typedef dt_status (*dt_path_visitor)(void *visitor_context, const char *path, size_t path_size);

/* Files. A method that returns a status may answer DT_AGAIN, and is then called later with the same arguments.
 * No method keeps a pointer that it was given. A method that fails words the failure, with the path. */
typedef struct dt_storage {
    uint32_t struct_size;
    void *context;
    dt_status (*open)(void *context, const char *path, size_t path_size, int32_t mode, void **file, dt_file_info *info,
                      dt_error *error);
    /* Both may move fewer bytes than asked. A read of none is the end of the file. */
    dt_status (*read)(void *context, void *file, uint64_t offset, void *bytes, size_t size, size_t *moved,
                      dt_error *error);
    dt_status (*write)(void *context, void *file, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                       dt_error *error);
    /* Makes new content durable, and then visible at its path all at once. */
    dt_status (*commit)(void *context, void *file, dt_error *error);
    /* Leaves no trace of a scratch file, or of new content that was not committed. */
    void (*close)(void *context, void *file);
    /* The methods from here on may be NULL. */
    /* Visits the files that match a glob, in any order, and stops with the visitor's first failure. */
    dt_status (*list)(void *context, const char *pattern, size_t pattern_size, dt_path_visitor visit,
                      void *visitor_context, dt_error *error);
    /* Gives back the end of a scratch file. */
    void (*truncate)(void *context, void *file, uint64_t size);
    /* Says which bytes will be read soon. */
    void (*prefetch)(void *context, void *file, uint64_t offset, size_t size);
    /* Sleeps until a call that answered DT_AGAIN is worth repeating, or the time is up. */
    void (*wait)(void *context, uint32_t timeout_us);
    /* These four, for `partition_by`, go together. The first starts a new folder that nobody sees yet, and refuses a
     * path that holds anything but an empty folder or one that was made this way. */
    dt_status (*open_folder)(void *context, const char *path, size_t path_size, void **folder, dt_error *error);
    /* A new file, to be written, committed and closed. `name` is like "key=value/part-0.csv". */
    dt_status (*open_in_folder)(void *context, void *folder, const char *name, size_t name_size, void **file,
                                dt_error *error);
    /* Puts the folder in the path's place all at once. Each call does a slice of that, and the last answers DT_DONE. */
    dt_status (*commit_folder)(void *context, void *folder, dt_error *error);
    /* Leaves no trace of a folder that was not committed. Its files are closed first. */
    void (*close_folder)(void *context, void *folder);
    /* For `checkpoint`, which needs `list` too. Makes a folder and those above it, unless it is there. */
    dt_status (*make_folder)(void *context, const char *path, size_t path_size, dt_error *error);
    /* Removes a file, if it can. Whoever has it open goes on reading it. */
    void (*remove)(void *context, const char *path, size_t path_size);
} dt_storage;

enum { DT_LOG_WARNING = 1, DT_LOG_INFO = 2 };

/* A member left NULL gets the system's own; with no `log`, warnings appear only in the status. The structs are copied,
 * but each `context` must last until the engine and all that came from it are freed. */
typedef struct dt_host {
    uint32_t struct_size;
    void *context;
    const dt_allocator *allocator;
    const dt_storage *storage;
    uint64_t (*clock_ns)(void *context); /* Never goes back. */
    void (*log)(void *context, int32_t level, const char *message, size_t message_size);
} dt_host;

/* ---- Options ---- */

/* Keys with values, in order. Adding a key again makes a list where one is expected, and otherwise overrides.
 * Text is accepted for any kind of value ("64MB", "true", "7"). Keys and values are checked by the call that takes
 * the options, which also reports an addition that ran out of memory. That call copies what it needs. */
typedef struct dt_options dt_options;

/* `allocator` may be NULL. Returns NULL when there is no memory. */
DT_API dt_options *dt_options_new(const dt_allocator *allocator);
DT_API void dt_options_free(dt_options *options);
DT_API void dt_options_add_null(dt_options *options, const char *key, size_t key_size);
DT_API void dt_options_add_bool(dt_options *options, const char *key, size_t key_size, int32_t value);
DT_API void dt_options_add_int64(dt_options *options, const char *key, size_t key_size, int64_t value);
DT_API void dt_options_add_float64(dt_options *options, const char *key, size_t key_size, double value);
DT_API void dt_options_add_text(dt_options *options, const char *key, size_t key_size, const char *text, size_t size);
/* Adds nested options and returns them to be filled. They belong to their parent. */
DT_API dt_options *dt_options_add_group(dt_options *options, const char *key, size_t key_size);

/* For whoever is given options: the text under a key, or NULL; and its number, or `otherwise`.
 * Keys and texts have a terminating zero, and `size` may be NULL. */
DT_API const char *dt_options_get_text(const dt_options *options, const char *key, size_t key_size, size_t *size);
DT_API int64_t dt_options_get_int64(const dt_options *options, const char *key, size_t key_size, int64_t otherwise);
DT_API double dt_options_get_float64(const dt_options *options, const char *key, size_t key_size, double otherwise);
/* The key of each entry in turn, from 0, and then NULL. */
DT_API const char *dt_options_key(const dt_options *options, uint32_t position, size_t *size);

/* ---- Engines ---- */

typedef struct dt_engine dt_engine;

/* Takes engine options, and job options as defaults. `options` and `host` may be NULL. */
DT_API dt_status dt_engine_new(const dt_options *options, const dt_host *host, dt_engine **out, dt_error *error);
/* Changes the options that are given. Jobs that exist keep their job options. */
DT_API dt_status dt_engine_configure(dt_engine *engine, const dt_options *options, dt_error *error);
/* The files as the engine sees them, for the host to use between steps. They last as long as the engine. */
DT_API const dt_storage *dt_engine_storage(dt_engine *engine);
DT_API void dt_engine_free(dt_engine *engine);

/* ---- Batches ---- */

enum {
    DT_NULL = 0, /* A column with no values. */
    DT_BOOL = 1,
    DT_INT64 = 2,
    DT_FLOAT64 = 3,
    DT_DATE = 4,      /* Days since 1970-01-01. */
    DT_TIMESTAMP = 5, /* Microseconds since then, in UTC. */
    DT_TEXT = 6,
    DT_BYTES = 7,
    DT_JSON = 8,
    DT_DECIMAL64 = 9,   /* Of up to 18 digits. */
    DT_DECIMAL128 = 10, /* Of 19 to 38. */
    DT_LIST = 11,
    DT_STRUCT = 12,
    DT_MAP = 13,
    DT_INTERVAL = 14,    /* Months and microseconds. */
    DT_TIME = 15,        /* Microseconds since midnight. */
    DT_TIMESTAMP_NS = 16 /* Nanoseconds since 1970-01-01, in UTC. */
};

/* "int64", "decimal", "list" and so on. */
DT_API const char *dt_type_name(int32_t type);

/* Rows by column. A batch counts against its engine's budget until it is freed. */
typedef struct dt_batch dt_batch;

DT_API uint32_t dt_batch_row_count(const dt_batch *batch);
DT_API uint32_t dt_batch_column_count(const dt_batch *batch);
DT_API uint32_t dt_batch_partition(const dt_batch *batch);
/* With a column or row out of range, or a column of another type, these return NULL or 0. */
DT_API const char *dt_batch_column_name(const dt_batch *batch, uint32_t column, size_t *size);
DT_API int32_t dt_batch_column_type(const dt_batch *batch, uint32_t column);
/* The type with its parameters, as a schema has it: "decimal(12,2)". The result is in the batch or in `scratch`. */
DT_API const char *dt_batch_spell_type(const dt_batch *batch, uint32_t column, char scratch[64], size_t *size);
/* Bit `row % 8` of byte `row / 8` is set where there is a value. NULL when every row has one. */
DT_API const uint8_t *dt_batch_validity(const dt_batch *batch, uint32_t column);
/* The values of a bool, int64, date, time or timestamp column, or the digits of a DT_DECIMAL64: 1250 for 12.50. */
DT_API const int64_t *dt_batch_int64s(const dt_batch *batch, uint32_t column);
/* Of a float64 column, or the nearest to each decimal. Those are made when first asked for, so NULL may mean no memory.
 */
DT_API const double *dt_batch_float64s(const dt_batch *batch, uint32_t column);
/* Of a decimal column: how many digits it may have, and how many of them follow the point. */
DT_API uint32_t dt_batch_precision(const dt_batch *batch, uint32_t column);
DT_API uint32_t dt_batch_scale(const dt_batch *batch, uint32_t column);
/* Writes `count` decimals from the row `first` on as a script gets them: the float64 that prints as the same value, or
 * 0 for a NULL. NaN says to use dt_batch_spell: no float64 does, or the job has `exact_decimals`. With a scale of 0
 * the numbers are within 2^53. Returns how many are NaN. */
DT_API uint32_t dt_batch_numbers(const dt_batch *batch, uint32_t column, uint32_t first, uint32_t count, double *out);
/* One value of a text, bytes or json column. It has no terminating zero. */
DT_API const char *dt_batch_text(const dt_batch *batch, uint32_t column, uint32_t row, size_t *size);
/* Spells any value as a cast to text would. The result is in the batch or in `scratch`; NULL for a NULL. A list, struct
 * or map is JSON, which the batch keeps; NULL when there is no memory for that. */
DT_API const char *dt_batch_spell(const dt_batch *batch, uint32_t column, uint32_t row, char scratch[64], size_t *size);
DT_API void dt_batch_free(dt_batch *batch);

/* One value of any type, or one element of a list, struct or map. It points into its batch and into itself. */
typedef struct dt_datum {
    int32_t type;   /* DT_NULL for a NULL. */
    uint32_t scale; /* Of a decimal. */
    int64_t
        integer;  /* As in dt_batch_int64s; the microseconds of an interval; the low 64 bits of a decimal's digits. */
    int64_t high; /* The months of an interval; the high 64 bits of a decimal's digits. */
    double real;  /* A float64, or a decimal as dt_batch_numbers gives it. */
    const char *text; /* As dt_batch_spell gives it, for all but a bool, a float64, a list, a struct and a map. */
    size_t size;
    const char *name; /* Of a struct's field. */
    size_t name_size;
    uint64_t internal[12];
} dt_datum;

DT_API void dt_batch_datum(const dt_batch *batch, uint32_t column, uint32_t row, dt_datum *out);
/* Gives the next element of a list, struct or map, or returns 0. A map has a key and then its value for each entry. */
DT_API int32_t dt_datum_next(dt_datum *datum, dt_datum *element);

/* Makes batches from the host's rows. */
typedef struct dt_builder dt_builder;

/* `schema` is like "word text, n int64". When it is empty, or has a * among its columns, others are added as they are
 * named and typed by their values. A call that fails drops the current row, and leaves the builder usable. */
DT_API dt_status dt_builder_new(dt_engine *engine, const char *schema, size_t schema_size, dt_builder **out,
                                dt_error *error);
DT_API dt_status dt_builder_column(dt_builder *builder, const char *name, size_t name_size, uint32_t *column,
                                   dt_error *error);
/* For the builder of a function's results: shows it a batch that the function is given. A result column with the name
 * of an input column then takes that column's values back in the forms that scripts get. */
DT_API dt_status dt_builder_note_input(dt_builder *builder, const dt_batch *input, dt_error *error);
/* These set a value of the current row, where a column that is not set is NULL. `type` says what the value is. An
 * integer is a bool, an int64, a date, a time, a timestamp of either kind, or an interval in microseconds. A text is
 * text, bytes or json, or spells a decimal, a date, a time, a timestamp or an interval. */
DT_API dt_status dt_builder_set_null(dt_builder *builder, uint32_t column, dt_error *error);
DT_API dt_status dt_builder_set_int64(dt_builder *builder, uint32_t column, int32_t type, int64_t value,
                                      dt_error *error);
DT_API dt_status dt_builder_set_float64(dt_builder *builder, uint32_t column, double value, dt_error *error);
DT_API dt_status dt_builder_set_text(dt_builder *builder, uint32_t column, int32_t type, const char *text, size_t size,
                                     dt_error *error);
/* The type that the column's next value or element should have, or DT_NULL if that is not known. */
DT_API int32_t dt_builder_expected_type(const dt_builder *builder, uint32_t column);
/* Starts the list, struct or map that is expected. Until its end, the values that are set are its elements: for a map
 * each key and then its value, and for a struct each field's name and then its value. */
DT_API dt_status dt_builder_begin_nested(dt_builder *builder, uint32_t column, dt_error *error);
/* DT_AGAIN: only dt_builder_note_input gave the column its type, and the value does not have it. Set it as json. */
DT_API dt_status dt_builder_end_nested(dt_builder *builder, dt_error *error);
/* Answers DT_DONE in place of DT_OK when that row filled the batch, which must then be taken. */
DT_API dt_status dt_builder_end_row(dt_builder *builder, dt_error *error);
/* Forgets the values that were set since the last row ended. */
DT_API void dt_builder_drop_row(dt_builder *builder);
/* Hands over the rows that were ended, perhaps none, and starts a new batch. */
DT_API dt_status dt_builder_take(dt_builder *builder, dt_batch **out, dt_error *error);
DT_API void dt_builder_free(dt_builder *builder);

/* Turns batches, with their column names, into bytes for another process, or back. One codec does only one of the two.
 * It works on at most 60 KB in a call, and after a failure can only be freed. docs/formats.md specifies the bytes. */
typedef struct dt_codec dt_codec;

DT_API dt_status dt_codec_new(dt_engine *engine, dt_codec **out, dt_error *error);
/* Gives the next piece of a batch, which is valid until the next call. DT_OK: more follow. DT_DONE: it is the last. */
DT_API dt_status dt_codec_encode(dt_codec *codec, const dt_batch *batch, const void **bytes, size_t *size,
                                 dt_error *error);
/* Takes the first `used` of the bytes. DT_OK: they complete a batch. DT_AGAIN: call again with those that follow. */
DT_API dt_status dt_codec_decode(dt_codec *codec, const void *bytes, size_t size, size_t *used, dt_batch **out,
                                 dt_error *error);
DT_API void dt_codec_free(dt_codec *codec);

/* ---- Datasets ---- */

typedef struct dt_dataset dt_dataset;

/* Applies a verb to as many of `input` and `other` as it takes. The dataset allocates as `arguments` does.
 * docs/c.md lists the verbs and their keys, and so does dt_describe_verbs.
 *
 * A verb that calls a function (see "Functions") also takes handle, payload, and a name for messages. Its `schema` is
 * like "*, n int64", where * stands for the input's columns. Without one, the function's first batch tells its columns.
 *
 * An expression (expr, key, where) is text, or a group of `text` and one `value` for each ? in it. A list for
 * `in ?` is a group of `value`s. A decimal, a time or an interval is a group of its `type` and its `value` as text. */
DT_API dt_status dt_dataset_new(const char *verb, size_t verb_size, const dt_options *arguments, dt_dataset *input,
                                dt_dataset *other, dt_dataset **out, dt_error *error);
/* The rows of all `producers` after one exchange. Arguments: `key`s, `partitions`, `combine` for aggregates that make
 * one row of each key's, and `sort` for the order of each partition. */
DT_API dt_status dt_dataset_shuffle(const dt_options *arguments, dt_dataset *const *producers, uint32_t count,
                                    dt_dataset **out, dt_error *error);
/* The table of verbs as JSON, to make a binding's methods from. It sizes and writes as dt_dataset_save does. */
DT_API dt_status dt_describe_verbs(char *json, size_t capacity, size_t *size, dt_error *error);
/* Sets `size` to that of the dataset as JSON, and writes it if it fits in `capacity`; otherwise answers DT_AGAIN. */
DT_API dt_status dt_dataset_save(dt_dataset *dataset, char *json, size_t capacity, size_t *size, dt_error *error);
/* Refuses a plan with the host's own rows or functions. `allocator` may be NULL. */
DT_API dt_status dt_dataset_load(const char *json, size_t size, const dt_allocator *allocator, dt_dataset **out,
                                 dt_error *error);
/* Drops the rows that a `cache` dataset has kept. The next job that uses it computes and keeps them again. */
DT_API void dt_dataset_uncache(dt_dataset *dataset);
DT_API void dt_dataset_free(dt_dataset *dataset);

/* A bounded queue of rows that the host pushes and one job reads. */
typedef struct dt_inlet dt_inlet;

/* Options: schema. */
DT_API dt_status dt_inlet_new(dt_engine *engine, const dt_options *options, dt_inlet **out, dt_error *error);
DT_API dt_status dt_inlet_dataset(dt_inlet *inlet, dt_dataset **out, dt_error *error);
/* Takes the batch on DT_OK. DT_AGAIN: the inlet is full. DT_DONE: its job wants no more. */
DT_API dt_status dt_inlet_push(dt_inlet *inlet, dt_batch *batch, dt_error *error);
/* Lends the inlet's own builder for one row, with the same answers. The job takes rows from it by itself. */
DT_API dt_status dt_inlet_next_row(dt_inlet *inlet, dt_builder **builder, dt_error *error);
DT_API void dt_inlet_finish(dt_inlet *inlet);
DT_API void dt_inlet_fail(dt_inlet *inlet, const char *message, size_t message_size);
/* An inlet that was not finished fails its job. */
DT_API void dt_inlet_free(dt_inlet *inlet);

/* ---- Functions ----
 *
 * The core knows a user's function by its handle and payload. A call is one run of it: batches go in, any number of
 * batches come out, and then the call ends. A result is asked for only when there is room for it. Results are matched
 * to columns by name, and converted as a builder would. The job option `payloads`, a group of texts by handle, stands
 * in for the datasets' own, for a host that makes them only when it knows that they are needed. */

enum {
    /* These two start with one batch, and keep nothing from call to call, so calls may run side by side. */
    DT_CALL_ROWS = 1,   /* Gives any rows. */
    DT_CALL_FILTER = 2, /* Gives a bool, `keep`, for each row. */
    /* These start with no rows, and ask for one batch at a time. They may end before their input has. */
    DT_CALL_PARTITION = 3, /* Reads one partition, and gives any rows. */
    /* After its own columns, a batch for these has `key_count` keys and an int64 that numbers the row's group.
     * The numbers rise, and a group may span any number of batches. Two inputs share their numbers. */
    DT_CALL_GROUPS = 4, /* Gives any rows. */
    DT_CALL_REDUCE = 5  /* Gives one row for each group, with the group's keys. */
};

enum { DT_NO_INPUT = -1 };

typedef struct dt_function_call {
    uint32_t struct_size;
    int32_t shape;  /* DT_CALL_* */
    uint64_t id;    /* Of this call, among all of its engine's. */
    int64_t handle; /* As given to the dataset, as is the payload. */
    uint32_t input_count, key_count;
    uint32_t partition;    /* Of a DT_CALL_PARTITION. */
    uint32_t max_attempts; /* The job's. */
    const char *payload;
    size_t payload_size;
    const char *schema; /* Of its results, for dt_builder_new. Empty when they may have any columns. */
    size_t schema_size;
} dt_function_call;

/* Runs calls. Only `wait` may block. A method that is given rows takes them, even if it fails. A failure is worded in
 * `error` and fails the job, which never calls a function twice for a row: a dispatcher does its own retrying. */
typedef struct dt_dispatcher {
    uint32_t struct_size;
    /* How many calls of one function are worth having in flight. Only the oldest is polled, so results keep their
     * order, and any poll should move the others along. Several functions, tasks and jobs may have calls at once. */
    uint32_t width;
    void *context;
    /* Sets `running` to stand for the call. The strings of `call` last until `end`, but the struct does not. */
    dt_status (*start)(void *context, const dt_function_call *call, dt_batch *rows, void **running, dt_error *error);
    /* Gives the batch that the last poll asked for, or NULL when that input has ended. */
    dt_status (*submit)(void *context, void *running, dt_batch *rows, dt_error *error);
    /* DT_OK hands over the next batch of results, from a builder of this engine. DT_DONE says that the call has ended.
     * DT_AGAIN says that it is at work or, if `wanted_input` is set to 0 or 1, that it needs a batch of that input. */
    dt_status (*poll)(void *context, void *running, dt_batch **out, int32_t *wanted_input, dt_error *error);
    /* Forgets a call that was started, whether or not it has ended. */
    void (*end)(void *context, void *running);
    /* These two may be NULL. The first sleeps until a poll is worth repeating, or the time is up. */
    void (*wait)(void *context, uint32_t timeout_us);
    void (*free)(void *context);
} dt_dispatcher;

/* Fills in `out`, which is zeroed but for its size. `options` are the engine's, and last only for this call. Once
 * `udf.dispatcher` names a host's own factory, any key may start with "udf.", and the factory refuses those that it
 * does not know. `is_worker` says that its `udf.role` is "worker" and not "driver". */
typedef dt_status (*dt_dispatcher_factory)(void *context, dt_engine *engine, const dt_options *options,
                                           int32_t is_worker, dt_dispatcher *out, dt_error *error);

/* The engine option `udf.dispatcher` names the factory to call when a function first has to run. Its dispatcher lasts
 * until the engine ends or a `udf.` option changes. "host" is built in: it turns calls into requests of the job. */
DT_API dt_status dt_engine_register_dispatcher(dt_engine *engine, const char *name, size_t name_size,
                                               dt_dispatcher_factory factory, void *context, dt_error *error);

/* ---- Jobs ---- */

typedef struct dt_job dt_job;

/* Besides job options, `options` says what becomes of the rows, with one of:
 *   stream = true    the default: they are polled, each of them once
 *   collect = true   they are polled, and the job may start over (DT_RESTARTED), which saves it a pass over its files
 *   write = path     with format and the other options of `write`; "-" is standard output
 *   describe = true  nothing runs: the job ends once it is planned, and a poll gives its columns, with no rows
 * With a group `table`, the rows that are polled are the lines of an aligned table, in one text column. */
DT_API dt_status dt_job_new(dt_engine *engine, dt_dataset *dataset, const dt_options *options, dt_job **out,
                            dt_error *error);

enum {
    DT_STEP_MORE = 0,   /* It can go on: the budget is spent, or there are rows or a request to take first. */
    DT_STEP_INPUT = 1,  /* It waits for a request's answer, an inlet, a pipe or storage. */
    DT_STEP_OUTPUT = 2, /* It waits for its rows to be polled. */
    DT_STEP_ENDED = 3,  /* It is done, failed or cancelled. Its last rows may remain to be polled. */
    DT_STEP_QUEUED = 4  /* It waits for other jobs to make room. Step those, and then this one again. */
};

/* Works for `budget_us`, or up to 1 ms longer, and says in `why` (DT_STEP_*) why it stopped. Once the job has
 * ended, returns how: DT_OK, or its failure. */
DT_API dt_status dt_job_step(dt_job *job, uint32_t budget_us, int32_t *why, dt_error *error);
/* For a host with several jobs on one engine that could all use a step: whose turn it is, by their pools. */
DT_API uint32_t dt_job_choose(dt_job *const *jobs, uint32_t count);
/* Hands over the next batch of rows. Otherwise DT_AGAIN, DT_DONE, DT_RESTARTED or the job's failure.
 * A result with no rows is one empty batch, which tells its columns. */
DT_API dt_status dt_job_poll(dt_job *job, dt_batch **out, dt_error *error);
/* Before a job's first step: has it give a batch with no rows as soon as it is planned, and wait until that is polled.
 * It then keeps those columns, so a late value that does not fit is an error. */
DT_API void dt_job_announce_columns(dt_job *job);
/* For a host with nothing else to do: sleeps until a pipe or storage that the job waits for is ready, or the time is
 * up. Returns 0 at once when the job waits for neither, so that only the host can unblock it. */
DT_API int32_t dt_job_sleep(dt_job *job, uint32_t timeout_us);

enum {
    DT_REQUEST_INPUT = 1, /* The next rows of a `host` dataset. */
    /* The next results of a call. One with a new `call->id` starts a call, and each answer but the last is followed by
     * another request for it. A call that is no longer wanted gets none, so drop those that are left when a job ends.
     */
    DT_REQUEST_CALL = 2,
    DT_REQUEST_STRATEGY = 3, /* The job's mode: see dt_job_question. */
    DT_REQUEST_EXCHANGE = 4  /* The next batch of the exchange whose id is the handle: see dt_job_stages. */
};

typedef struct dt_request {
    uint32_t struct_size;
    int32_t kind; /* DT_REQUEST_* */
    uint64_t id;
    int64_t handle;               /* As given to the dataset. */
    uint64_t offset;              /* The number of the first row that is wanted, from 0. */
    const dt_function_call *call; /* Valid until the next step. */
    dt_batch *rows;               /* For the host to free: those that a call starts with or has asked for, or NULL. */
} dt_request;

/* Hands over the next thing that the job needs from its host, or answers DT_AGAIN. */
DT_API dt_status dt_job_next_request(dt_job *job, dt_request *request);
/* Takes the batch in any case. NULL says that the rows have ended. An answer that is no longer wanted is dropped. */
DT_API dt_status dt_job_answer(dt_job *job, uint64_t request_id, dt_batch *batch, dt_error *error);
/* Answers for a call by asking for a batch of its input 0 or 1. Its next request has that, or none at the input's end.
 */
DT_API void dt_job_ask_for_rows(dt_job *job, uint64_t request_id, uint32_t input);

/* A strategy chooses the mode of a job whose `mode` is auto. The job option `strategy` names one that was added to
 * the engine, or is a number, which comes back as the handle of a DT_REQUEST_STRATEGY. Either way, read the question,
 * and then call dt_job_decide or dt_job_fail. */
typedef void (*dt_strategy)(void *context, dt_job *job);
DT_API dt_status dt_engine_add_strategy(dt_engine *engine, const char *name, size_t name_size, dt_strategy decide,
                                        void *context, dt_error *error);
/* Makes a name stand for such a number. */
DT_API dt_status dt_engine_name_strategy(dt_engine *engine, const char *name, size_t name_size, int64_t handle,
                                         dt_error *error);
/* JSON with the plan, the sizes of its inputs, the options and the tags. Valid until the next call on the job. */
DT_API dt_status dt_job_question(dt_job *job, const char **json, size_t *size, dt_error *error);
/* `mode` is "staged" or "pipelined". */
DT_API dt_status dt_job_decide(dt_job *job, const char *mode, size_t mode_size, const char *reason, size_t reason_size,
                               dt_error *error);

/* Both only mark the job: the next steps free what it holds, and then it ends with DT_CANCELLED or DT_HOST_ERROR. */
DT_API void dt_job_cancel(dt_job *job);
DT_API void dt_job_fail(dt_job *job, const char *message, size_t message_size);

/* For tests and demonstrations of recovery: loses a block that a producer task has written to an exchange, which is
 * found out when the block is wanted. Both count from 0. Returns 0 if it has no block that is still to be read.
 * A pipelined exchange loses what one of its queues holds, whoever wrote that. */
DT_API int32_t dt_job_lose_block(dt_job *job, uint32_t exchange, uint32_t producer);

/* From 0 to 1. Cheap. */
DT_API double dt_job_progress(const dt_job *job);
/* The status as JSON, and the plan as text (DT_AGAIN until there is one). Each has a terminating zero, and is valid
 * until the next call on the job. */
DT_API dt_status dt_job_status(dt_job *job, const char **json, size_t *size, dt_error *error);
DT_API dt_status dt_job_explain(dt_job *job, const char **text, size_t *size, dt_error *error);
/* The same for the event log, in Chrome's trace format, of a job with the option `trace`. */
DT_API dt_status dt_job_trace(dt_job *job, const char **json, size_t *size, dt_error *error);
/* For a host that runs a plan on a cluster. Once a job with `describe` and an empty group `cluster` is done, gives
 *   {"briefing": text, "stages": [{"id", "name", "exchange", "tasks": [[{"exchange", "first", "end"}...]...]}...]}
 * A stage writes its `exchange`, but for the last, and each task reads those ranges of partitions. To run one, start a
 * job of the same dataset, `memory` and options, with `briefing`, `stage` and `task` in the group. Answer its requests
 * with the batches of those partitions, in the order of the tasks that gave them. Unless it is of the last stage, poll
 * its batches, which have their partitions. A `folder` in the group is where the relative paths of `read` start. */
DT_API dt_status dt_job_stages(dt_job *job, const char **json, size_t *size, dt_error *error);
/* Frees a job that is still live all at once. */
DT_API void dt_job_free(dt_job *job);

/* ---- For people to read. Both size and write as dt_dataset_save does. ---- */

/* A job as an HTML page. `parts` has texts: the `page`, `style` and `script` of the folder report/, the job's `status`,
 * and perhaps its `explain`, its `trace` and a `title`. */
DT_API dt_status dt_report_fill(const dt_options *parts, char *html, size_t capacity, size_t *size, dt_error *error);
/* Spells out what could command a terminal: bytes that are not UTF-8, and control characters but for \n and \t. */
DT_API dt_status dt_text_escape(const char *text, size_t text_size, char *escaped, size_t capacity, size_t *size,
                                dt_error *error);

/* ---- JSON, for a host that has no parser of its own ---- */

typedef struct dt_json_token {
    /* DT_NULL, DT_BOOL, DT_INT64, DT_FLOAT64 or DT_TEXT; DT_JSON for an integer beyond int64; or a bracket, as '['. */
    int32_t kind;
    int64_t integer; /* A bool too. */
    double real;
    const char *text; /* A string's content, or the spelling of anything else. */
    size_t size;
} dt_json_token;

/* Reads the token at offset `at` of valid JSON, such as a status or a `json` value, and moves `at` past it. Commas and
 * colons are skipped, and a string is unescaped in place. DT_BAD_DATA: there is no token there. */
DT_API dt_status dt_json_next_token(char *json, size_t size, size_t *at, dt_json_token *token, dt_error *error);

/* ---- Arrow ----
 *
 * The structs are those of Apache Arrow's C Data and C Stream interfaces, under the guards that all users share.
 * A batch is a struct array, with a child for each column. Rows are copied in both directions. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/* Copies the rows from `offset` on, as many as make one batch: add its row count to `offset` until that is the array's
 * length. Releases neither struct. With a NULL `array`, the batch has no rows, and tells the columns. */
DT_API dt_status dt_batch_from_arrow(dt_engine *engine, const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, uint64_t offset, dt_batch **out, dt_error *error);
/* Fills in `schema` and `array`, of which either may be NULL. They come from malloc and not from the budget, outlive
 * the batch and its engine, and may be released from any thread. */
DT_API dt_status dt_batch_to_arrow(const dt_batch *batch, struct ArrowSchema *schema, struct ArrowArray *array,
                                   dt_error *error);
/* Takes the stream in any case. One job of this engine can read the dataset. Its steps call `get_next`, and so last as
 * long as that blocks. */
DT_API dt_status dt_dataset_from_arrow_stream(dt_engine *engine, struct ArrowArrayStream *stream, dt_dataset **out,
                                              dt_error *error);
/* Takes a new job in any case, which must need no answers from its host. The stream's calls block while they step it,
 * and count as uses of its engine, as does its release. Its arrays are those of dt_batch_to_arrow. */
DT_API dt_status dt_job_to_arrow_stream(dt_job *job, struct ArrowArrayStream *out, dt_error *error);

#ifdef __cplusplus
}
#endif

#endif
