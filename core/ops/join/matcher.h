/* matcher.h: one pass of a join, in which the rows of one side go past a table of the other's.
 *
 * A join's output is its pairs of matching rows, and then each side's lone rows: those that it keeps without a partner.
 * The table's lone rows are known when a pass ends. A probe row is known to be one only if the table has the whole
 * of its side, or if a sweep says so. */
#ifndef DT_OPS_JOIN_MATCHER_H
#define DT_OPS_JOIN_MATCHER_H

#include "ops/join/output.h"
#include "ops/join/sweep.h"

typedef enum dt_lone_rows { DT_LONE_NONE, DT_LONE_UNMATCHED, DT_LONE_MATCHED } dt_lone_rows;
dt_lone_rows dt_join_lone_rows(dt_join_kind kind, int side);

/* Where one side's rows come from: the first of these that is set. */
typedef struct dt_join_feed {
    dt_operator *input;
    dt_spool_cursor *cursor;
    dt_spool *spool;
    dt_join_sweep *sweep;
} dt_join_feed;

/* Hands over the next batch, flat. */
dt_poll dt_join_feed_next(const dt_join_feed *feed, dt_context *context, dt_fuel *fuel, dt_batch **out);

/* The pairs in hand. Of those before `tested`, the matches have been moved to the front. */
typedef struct dt_pair_list {
    uint32_t emitted, kept, tested, count; /* In ascending order. */
    uint32_t rows[DT_MAX_BATCH_ROWS], ids[DT_MAX_BATCH_ROWS];
} dt_pair_list;

/* The probe batch in hand, which is swept until none of its rows has a candidate left. */
typedef struct dt_probe {
    dt_batch *batch;
    uint32_t narrowed; /* The rows whose candidates are known to meet the first inequality, if there is one. */
    uint32_t row;      /* Where the sweep is. */
    uint32_t depth;    /* How many candidates it takes for each row. */
    bool needs_another_sweep, owes_lone_rows;
    uint32_t candidates[DT_MAX_BATCH_ROWS]; /* The id of each row's next. */
    bool matched[DT_MAX_BATCH_ROWS];
    const bool *is_never_lone; /* Of a batch that meets other chunks too. Otherwise NULL. */
} dt_probe;

/* Start with {0}. It must not move. */
typedef struct dt_matcher {
    dt_join_spec spec;
    dt_arena arena;
    dt_join_layout output, condition;
    dt_join_table table; /* The caller opens and fills it before each pass. */

    enum { DT_PASS_INDEXING, DT_PASS_PROBING, DT_PASS_LISTING_TABLE } state;
    bool gives_pairs;
    dt_lone_rows table_lone_rows, probe_lone_rows;
    uint32_t matched_count; /* Of the table's rows, when it has lone ones. */
    uint64_t bisected_rows; /* Of the probe side, in this pass. */
    uint32_t listed_segments;
    dt_probe probe;
    dt_pair_list pairs;
    dt_selecting selecting;
} dt_matcher;

/* False when there is no memory. */
bool dt_matcher_init(dt_matcher *matcher, dt_context *context, const dt_join_spec *spec);
void dt_matcher_clear(dt_matcher *matcher);

/* Starts a pass, which gives the table's lone rows, and also the pairs and the probe side's lone rows if asked to.
 * False when there is no memory. */
bool dt_matcher_start(dt_matcher *matcher, bool with_pairs, bool with_probe_rows);
/* The next batch of the pass. After DONE the table is empty, and `probe` has been read only as far as was needed. */
dt_poll dt_matcher_next(dt_matcher *matcher, const dt_join_feed *probe, dt_fuel *fuel, dt_batch **out);

#endif
