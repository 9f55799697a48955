/* range.h: range placement, by bounds that come from a sample of every producer's rows. */
#ifndef DT_SHUFFLE_RANGE_H
#define DT_SHUFFLE_RANGE_H

#include "shuffle/exchange.h"

typedef struct dt_range dt_range;

/* `key_columns` are the positions of the spec's keys. Both outlive the range. */
dt_range *dt_range_new(dt_context *context, const dt_exchange_spec *spec, const uint32_t *key_columns);
void dt_range_free(dt_range *range); /* Accepts NULL. */

/* Samples one producer's input and holds it, spillably; then gives it again, once the bounds are known. */
dt_operator *dt_range_hold_new(dt_range *range, uint32_t producer, dt_operator *input);
/* Places the rows of a flat batch that has come out of such an operator. A key equal to a bound goes low. False when
 * there is no memory. */
bool dt_range_place(const dt_range *range, const dt_batch *batch, uint32_t *parts, dt_fuel *fuel);

#endif
