/* output.h: the file or the folder that a job writes. */
#ifndef DT_TESTS_SIM_OUTPUT_H
#define DT_TESTS_SIM_OUTPUT_H

#include "sim/scenario.h"

/* Now and then makes a job that writes a file write a folder for each value of a column instead. */
void draw_partitioning(recipe *r);

/* Puts something in the output's place, for the job to replace. */
void put_earlier_output(dt_storage *files, const recipe *r);
/* Whether that is still all that is there. True for a job that writes nothing. */
bool has_earlier_output(const dt_storage *files, const recipe *r);
/* Reads what the job wrote, and fails the run unless those are its rows. */
table *check_output(const dt_storage *files, const recipe *r);

#endif
