/* exchange.h: moves rows from producer tasks to the partitions that consumer tasks read.
 * There is one writer interface and one reader interface; the transport is hidden behind them. The rows of one
 * producer reach a partition in their order. Both ends count rows, and a mismatch fails the job. */
#ifndef DT_SHUFFLE_EXCHANGE_H
#define DT_SHUFFLE_EXCHANGE_H

#include "column/keys.h"
#include "sched/operator.h"

typedef enum dt_transport { DT_TRANSPORT_CHANNEL, DT_TRANSPORT_FILE } dt_transport;

typedef enum dt_placement {
    DT_PLACE_SINGLE,      /* There is one partition. */
    DT_PLACE_HASH,        /* By the engine's own hash of the keys. */
    DT_PLACE_SPARK_HASH,  /* Where Spark puts those keys. */
    DT_PLACE_ROUND_ROBIN, /* Row by row. */
    DT_PLACE_RANGE,       /* By bounds from a sample. The exchange holds its input until they are known. */
    DT_PLACE_BY_PRODUCER, /* Partition i is producer i's, for a consumer that merges them. */
    DT_PLACE_BY_LABEL     /* Partition i takes the batches whose `partition` is i already. */
} dt_placement;

typedef struct dt_exchange_spec {
    dt_transport transport;
    dt_placement placement;
    const dt_schema *schema;
    const dt_sort_key *keys; /* Their directions matter only to a range. */
    uint32_t key_count;
    uint32_t producer_count, partition_count;
    uint32_t read_count; /* How often each partition is read. Above one only with the file transport. */
    bool to_disk;        /* The file transport writes its blocks even when there is room for them. */
    bool encodes;        /* A channel carries encoded blocks, which makes it the stream transport. */
    bool is_retained;    /* The file transport keeps what has been read, so that it can be rewound. */
    bool keeps_labels;   /* With SINGLE and BY_PRODUCER: batches keep their `partition`, as the job's output needs. */
    bool has_outside_sample; /* Of a range: see outside_sample.h. */
    bool takes_turns; /* Each producer starts when the one before it has ended or waits, so it can have the whole share.
                       */
    size_t share;     /* What its queues and part-filled batches may hold, over all of its tasks. */
} dt_exchange_spec;

static inline bool dt_exchange_is_stream(const dt_exchange_spec *spec) {
    return spec->transport == DT_TRANSPORT_CHANNEL && spec->encodes;
}

typedef struct dt_exchange_stats {
    uint64_t rows;
    uint64_t *partition_rows;
    uint64_t *partition_bytes; /* As batches. NULL for a channel. */
    uint64_t files;            /* The producers' outputs that the file transport has kept. */
    uint64_t stream_bytes;     /* The frames that the stream transport has carried. */
    uint64_t deadlocks_broken;
} dt_exchange_stats;

typedef struct dt_exchange dt_exchange;

/* The least `share` that it can work in. */
size_t dt_exchange_least_share(const dt_exchange_spec *spec);
/* Whether a batch from outside the job has its columns, and a label that it has a place for. */
bool dt_exchange_accepts(const dt_exchange_spec *spec, const dt_batch *batch);
/* Copies the spec. NULL when there is no memory. */
dt_exchange *dt_exchange_new(dt_context *context, const dt_exchange_spec *spec);
/* After its operators, which may be freed in any order. Quick at any size. Accepts NULL. */
void dt_exchange_free(dt_exchange *exchange);
const dt_exchange_stats *dt_exchange_stats_of(const dt_exchange *exchange);

/* What a channel's queues hold now, what they may hold, and how many are at their limit. */
typedef struct dt_queue_fill {
    uint64_t bytes, limit;
    uint32_t full_count;
} dt_queue_fill;

dt_queue_fill dt_channel_fill(const dt_exchange *exchange);
uint64_t dt_channel_queued(const dt_exchange *exchange, uint32_t partition);
/* Counted only in a job that keeps a trace. */
uint64_t dt_exchange_rows_read(const dt_exchange *exchange, uint32_t partition);

/* The root of a producer task. On a channel it pulls nothing until a reader has first been pulled, so a join's probe
 * side starts after its build. It stops its input once every partition is abandoned. */
dt_operator *dt_exchange_writer_new(dt_exchange *exchange, uint32_t producer, dt_operator *input);
/* The rows of partitions [first, end), each batch from one partition and labelled with it. The file transport starts
 * once every producer is done, and gives the partitions in order; a channel gives whatever has come. A reader may be
 * made long after the writers have started. Stopping it abandons its partitions. */
dt_operator *dt_exchange_reader_new(dt_exchange *exchange, uint32_t first, uint32_t end);
/* For partitions whose reader will never be made. */
void dt_exchange_abandon(dt_exchange *exchange, uint32_t first, uint32_t end);

/* ---- Lost blocks. A channel cannot be rewound, so a loss there fails its group. ---- */

typedef struct dt_loss {
    bool has_happened; /* A reader has failed to get a block back. */
    bool has_producer; /* Otherwise the block was a copy that a reader had made. */
    uint32_t producer;
} dt_loss;

const dt_loss *dt_exchange_loss(const dt_exchange *exchange);
/* Whether its producers have ended, and reading has taken none of their rows away. */
bool dt_exchange_can_rewind(const dt_exchange *exchange);
/* Once it has no operators: makes every partition unread. A producer that has lost a block loses the rest too, and
 * must write again. */
void dt_exchange_rewind(dt_exchange *exchange);
/* On purpose. False if the producer has no block that is still to be read. A channel's queues are every producer's. */
bool dt_exchange_lose_block(dt_exchange *exchange, uint32_t producer);

#endif
