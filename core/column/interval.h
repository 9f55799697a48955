/* interval.h: the slots of an interval column. */
#ifndef DT_COLUMN_INTERVAL_H
#define DT_COLUMN_INTERVAL_H

#include "column/vector.h"
#include "types/interval.h"

/* Zero for a NULL. */
static inline dt_interval dt_vector_interval(const dt_vector *vector, uint32_t slot) {
    return dt_interval_unpack(dt_text_slice(&vector->texts[slot]));
}

/* For an interval that is in range. It needs no heap. */
static inline void dt_vector_set_interval(dt_vector *vector, uint32_t slot, dt_interval interval) {
    dt_text *view = &vector->texts[slot];
    view->size = (uint32_t)dt_interval_pack(interval, view->bytes).size;
}

#endif
