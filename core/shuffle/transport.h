/* transport.h: the inside of an exchange. exchange.c places, counts and abandons; a transport keeps the rows. */
#ifndef DT_SHUFFLE_TRANSPORT_H
#define DT_SHUFFLE_TRANSPORT_H

#include "sched/scheduler.h"
#include "shuffle/exchange.h"

typedef struct dt_producer {
    dt_task *task; /* NULL until its writer is pulled, and after that is gone. */
    bool ended;    /* Its one end marker: all of its rows are with the transport. */
} dt_producer;

/* A transport's own reader starts with this. */
typedef struct dt_exchange_reader dt_exchange_reader;
struct dt_exchange_reader {
    dt_operator op;
    dt_exchange *exchange;
    dt_task *task;
    dt_exchange_reader *previous, *next;
    uint32_t first, end; /* The partitions that it has not finished. */
    uint64_t rows;       /* Read from those. */
    dt_batch *received;  /* What is left of a batch with more rows than may be handed on at once. */
};

/* A batch on its way from a writer to the transport. */
typedef struct dt_shipment {
    dt_batch *batch; /* The transport may replace it, or take it and leave NULL. */
    uint32_t *parts; /* Each row's partition, and the batch is flat. NULL when all go to `partition`. */
    uint32_t partition;
    uint32_t sent; /* How many rows the transport has copied. */
} dt_shipment;

typedef struct dt_transport_class {
    size_t exchange_size, reader_size;
    size_t (*least_share)(const dt_exchange_spec *spec);
    bool (*init)(dt_exchange *exchange);
    void (*clear)(dt_exchange *exchange); /* Copes with a failed `init`. */

    /* READY when the producer may send more. */
    dt_poll (*make_room)(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel);
    /* Takes at least one more row. False when there is no memory. */
    bool (*send)(dt_exchange *exchange, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel);
    /* READY once the producer's end marker may follow. */
    dt_poll (*finish)(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel);
    bool (*unstall)(dt_exchange *exchange, uint32_t producer, dt_stall stall); /* May be NULL. */

    void (*open_reader)(dt_exchange_reader *reader); /* Both may be NULL. */
    void (*close_reader)(dt_exchange_reader *reader);
    /* The next batch, and the partition that it is from. */
    dt_poll (*receive)(dt_exchange_reader *reader, dt_fuel *fuel, dt_batch **out, uint32_t *partition);
    /* Nobody will read this partition again. */
    void (*drop)(dt_exchange *exchange, uint32_t partition);

    void (*rewind)(dt_exchange *exchange); /* NULL unless it keeps its rows. */
    bool (*lose_block)(dt_exchange *exchange, uint32_t producer);
} dt_transport_class;

extern const dt_transport_class dt_channel_transport, dt_file_transport;

/* A transport's own exchange starts with this. */
struct dt_exchange {
    const dt_transport_class *transport;
    dt_context *context;
    dt_exchange_spec spec;
    dt_exchange_stats stats;
    uint32_t *key_columns;
    struct dt_range *range;
    dt_producer *producers;
    uint32_t ended_count;
    dt_exchange_reader *readers;
    uint32_t *reads_left; /* For each partition. It is live while this is not zero. */
    uint64_t *rows_read;  /* For each partition. NULL without a trace. */
    uint32_t live_count;
    bool started, was_read;
    bool is_rewritten; /* A producer's output has been replaced. Sizes and a range's bounds stay as they were. */
    dt_loss loss;
};

/* Whether rows of one batch may go to different partitions. */
static inline bool dt_exchange_places_rows(const dt_exchange_spec *spec) {
    return spec->partition_count > 1 && spec->placement != DT_PLACE_BY_PRODUCER && spec->placement != DT_PLACE_BY_LABEL;
}

static inline bool dt_exchange_has_ended(const dt_exchange *exchange) {
    return exchange->ended_count == exchange->spec.producer_count;
}

/* The reader has seen all of its partitions before `end`: checks its count against the writers', and lets them go. */
dt_poll dt_exchange_reader_advance(dt_exchange_reader *reader, uint32_t end, dt_fuel *fuel);

#endif
