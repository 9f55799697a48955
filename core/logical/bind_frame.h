/* bind_frame.h: from a window's frame as it was written to the one that the operator takes. */
#ifndef DT_LOGICAL_BIND_FRAME_H
#define DT_LOGICAL_BIND_FRAME_H

#include "logical/bind.h"

static inline int64_t dt_bounded_offset(int64_t offset) { return DT_MIN(DT_MAX(offset, -DT_UNBOUNDED), DT_UNBOUNDED); }

/* `order` has the window's order keys, bound. A range that needs a `day` comes with the first of them. */
dt_status dt_bind_frame(dt_binding *binding, const dt_syntax_window *window, const dt_expr *const *order,
                        dt_frame *frame, dt_error *error);

#endif
