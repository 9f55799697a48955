/* fold.h: the aggregate of a frame that moves, made with the kernels that merge the states of groups.
 *
 * States are only ever merged, in the order of their rows, and never taken back. So every function that has a state
 * works, and a float total does not drift. A row costs a few merges, however long the frame is. */
#ifndef DT_OPS_WINDOW_FOLD_H
#define DT_OPS_WINDOW_FOLD_H

#include "ops/aggregate/states.h"
#include "ops/window/frames.h"

typedef struct dt_fold dt_fold;

/* For a call that can combine, whose positions are those of `values`. It lies in the arena of the reader's rows. */
dt_fold *dt_fold_new(const dt_aggregate_call *call, dt_row_reader *values, bool slides);
void dt_fold_clear(dt_fold *fold); /* Accepts NULL. */

/* Moves to the frame from `begin` to `end`, neither of which goes back. Unless the fold `slides`, a frame with a new
 * beginning shares no row with the last. */
dt_poll dt_fold_move(dt_fold *fold, uint64_t begin, uint64_t end, dt_fuel *fuel);
/* Notes the frame's state for the next result, of at most `capacity`, and adds its long text to `*text_bytes`. */
bool dt_fold_note(dt_fold *fold, uint32_t capacity, size_t *text_bytes);
/* Whether its states are a few words, so that it can slide. */
bool dt_fold_has_words(const dt_fold *fold);
/* After a note, moves to and notes the frames of the list from `first` on, while that needs only the rows in hand.
 * Returns the first that it has not taken. */
uint32_t dt_fold_slide(dt_fold *fold, const dt_frame_list *frames, uint32_t first, dt_fuel *fuel);
/* The results of the states noted since last time. READY or FAILED. */
dt_poll dt_fold_finish(dt_fold *fold, dt_vector **out);

#endif
