/* feed.h: what the sources of a host's rows share: learning their columns, and fitting each batch to them by name.
 *
 * Columns come from the `schema` option and from the first batch. A later batch that has more, or wider ones, makes a
 * repeatable feed look at all of its rows and the job start over. It fails any other. */
#ifndef DT_OPS_SOURCE_FEED_H
#define DT_OPS_SOURCE_FEED_H

#include "sched/mailbox.h"
#include "sched/source.h"

typedef struct dt_feed dt_feed;

/* One pass over the rows. */
typedef struct dt_feed_cursor {
    dt_letter letter; /* For a feed that asks through the mailbox. */
    uint64_t offset;  /* Of the next row. */
} dt_feed_cursor;

typedef struct dt_feed_class {
    const char *name; /* For `explain` and errors. */
    /* Called by each `describe`, before any fetch. May be NULL. */
    dt_poll (*open)(dt_feed *feed);
    /* Hands over the batch at the cursor, which may be empty, with its `schema`. */
    dt_poll (*fetch)(dt_feed *feed, dt_feed_cursor *cursor, dt_fuel *fuel, dt_batch **out);
    /* The scan wants no more. May be NULL. */
    void (*stop)(dt_feed *feed);
    /* Frees what the feed adds to this struct. May be NULL. */
    void (*clear)(dt_feed *feed);
} dt_feed_class;

struct dt_feed {
    dt_source source;
    const dt_feed_class *methods;
    dt_slice declaration;
    dt_arena arena;
    dt_schema known; /* Becomes the source's schema at the next `describe`. */
    uint32_t declared_count;
    bool parsed, open;
    dt_feed_cursor survey; /* The pass that `describe` makes. */
    bool survey_ended;
    bool outgrown;   /* The first batch did not tell all. */
    dt_batch *first; /* Seen by `describe`, and kept for the scan. */
};

/* Allocates a zeroed struct of `size` bytes that starts with a dt_feed. `declaration` outlives it. */
void *dt_feed_new(dt_context *context, const dt_feed_class *methods, size_t size, dt_slice declaration);
/* Makes room for rows as large as the largest of a host's batch. */
void dt_announce_outsize_rows(dt_context *context, const dt_batch *batch);

#endif
