/* record.h: the file in which a checkpoint keeps one producer's rows. docs/formats.md specifies it. */
#ifndef DT_JOB_RECORD_H
#define DT_JOB_RECORD_H

#include "sched/source.h"
#include "shuffle/exchange.h"
#include "storage/file.h"

/* What a file says of itself, at its end. */
typedef struct dt_record {
    uint64_t key;     /* Of the job, the stage and the task. */
    uint64_t lineage; /* Of the records that its rows were made from. */
    uint64_t digest;  /* Of its blocks. */
    uint64_t size;    /* Of those. */
    dt_repairs repairs;
    uint64_t widest_row;
    uint64_t source; /* The catalog position of the source that has the bookmark. */
    dt_bookmark bookmark;
} dt_record;

/* Start with {0}. It is closed whenever it answers READY or FAILED. */
typedef struct dt_record_probe {
    dt_file file;
    size_t filled;
    char bytes[sizeof(dt_record) + 16];
} dt_record_probe;

/* Reads the end of a file. Fails with DT_CORRUPT if that is not a sound record with this key. */
dt_poll dt_record_read(dt_record_probe *probe, dt_context *context, dt_slice path, uint64_t key, dt_record *record,
                       dt_fuel *fuel);

typedef enum dt_record_event {
    DT_RECORD_ROWS_ENDED, /* The listener fills in all but the digest and the size, and then it is written. */
    DT_RECORD_COMMITTED,
    DT_RECORD_REPLAYED,
    DT_RECORD_DAMAGED /* Or gone. The context's error says how. */
} dt_record_event;

typedef struct dt_record_slot dt_record_slot;

/* Outlives the operator that it is given to. */
struct dt_record_slot {
    dt_record record;
    void (*listen)(dt_record_slot *slot, dt_record_event event);
};

/* Both copy the path, and return NULL when there is no memory. */
/* Passes its input on, and writes it to a file that appears, whole, before the operator ends. */
dt_operator *dt_recorder_new(dt_context *context, dt_slice path, dt_record_slot *slot, dt_operator *input);
/* Gives the batches of that record, as they went into the exchange. */
dt_operator *dt_replayer_new(dt_context *context, dt_slice path, dt_record_slot *slot, const dt_exchange_spec *spec);

#endif
