/* tracker.h: where the file transport keeps each partition's rows.
 *
 * It is a tree of groups, each a run of neighbouring partitions. The root's children are what the producers write to:
 * each has one piece, a spool, for each producer. With few enough partitions each group is one partition. Otherwise a
 * group is mixed: its rows carry their partition in one more column, and it is split into children when first read. */
#ifndef DT_SHUFFLE_TRACKER_H
#define DT_SHUFFLE_TRACKER_H

#include "storage/spool.h"

typedef struct dt_group dt_group;
struct dt_group {
    uint32_t first, end;
    uint32_t live_count; /* Its partitions that will still be read. With none, it holds nothing. */
    bool is_mixed;
    uint32_t piece_count;
    dt_spool **pieces; /* NULL until it has rows; so is each piece. */
    uint32_t child_count, child_width;
    dt_group *children;
};

/* Gives a group at most `most` children of `piece_count` pieces. A partition is live while its `reads_left` is not 0.
 */
bool dt_group_branch(dt_group *group, dt_memory *memory, uint32_t most, uint32_t piece_count,
                     const uint32_t *reads_left);
static inline uint32_t dt_group_child_of(const dt_group *group, uint32_t partition) {
    return (partition - group->first) / group->child_width;
}
/* Appends to a piece. Takes the batch, even when there is no memory. */
bool dt_group_store(dt_group *group, dt_context *context, uint32_t piece, dt_batch *batch, dt_fuel *fuel);
void dt_group_free_pieces(dt_group *group);
void dt_group_free_children(dt_group *group);
void dt_group_clear(dt_group *group);

/* One pass over a group's pieces. Start with the first three fields. */
typedef struct dt_group_scan {
    dt_group *group;
    bool keeps;          /* Leave the rows for another reader. */
    bool resident_first; /* Start with the pieces that are in memory, rather than go producer by producer. */
    uint32_t piece;
    bool in_piece;
    dt_spool_cursor *cursor;
    size_t prefetched_bytes; /* Announced to storage and not yet read. */
} dt_group_scan;

dt_poll dt_group_scan_next(dt_group_scan *scan, dt_context *context, dt_fuel *fuel, dt_batch **out);
void dt_group_scan_clear(dt_group_scan *scan);

#endif
