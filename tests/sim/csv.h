/* csv.h: tables as CSV, for the engine to read, and from what it has written. */
#ifndef DT_TESTS_SIM_CSV_H
#define DT_TESTS_SIM_CSV_H

#include "sim/table.h"

/* A header, and the rows from `first` up to `end`. */
const char *write_csv(const table *t, uint32_t first, uint32_t end, size_t *size);
/* Fails the run unless the text has the columns of `model`. */
table *read_csv(const char *text, size_t size, const table *model);

#endif
