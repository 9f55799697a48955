/* outside_sample.h: a range exchange whose other producers are on other engines. They all take their bounds from one
 * sample that they are given, so they agree on them, and none holds its rows. */
#ifndef DT_SHUFFLE_OUTSIDE_SAMPLE_H
#define DT_SHUFFLE_OUTSIDE_SAMPLE_H

#include "shuffle/exchange.h"

/* Gives the rows of `input`, once the exchange, which has one producer and `has_outside_sample`, has its bounds.
 * `sample` has the same columns. */
dt_operator *dt_outside_sample_new(dt_exchange *exchange, dt_operator *input, dt_operator *sample);

#endif
