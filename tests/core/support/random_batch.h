/* random_batch.h: batches of every type and form, with values of many shapes, and their comparison. */
#ifndef DT_TESTS_SUPPORT_RANDOM_BATCH_H
#define DT_TESTS_SUPPORT_RANDOM_BATCH_H

#include "support/fixture.h"

/* The same arguments give the same batch. Text is arbitrary bytes, whatever its type. */
dt_batch *random_batch(dt_memory *memory, uint64_t seed, uint32_t max_rows);
/* `actual` is flat, and has exactly the bits of `expected`, padding and the slots of NULLs included. */
void assert_same_batch(const dt_batch *actual, const dt_batch *expected);
/* A type with that id, and with parameters if it needs them. */
dt_type sample_type(dt_memory *memory, int32_t id);

#endif
