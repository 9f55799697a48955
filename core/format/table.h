/* table.h: rows as the lines of an aligned table, for the job option `table`. */
#ifndef DT_FORMAT_TABLE_H
#define DT_FORMAT_TABLE_H

#include "base/options.h"
#include "sched/operator.h"

extern const dt_option_rule dt_table_rules[];
extern const dt_schema dt_table_schema; /* One text column, `line`. */

dt_operator *dt_table_new(dt_context *context, const dt_options *options, const dt_schema *schema, dt_operator *input);

#endif
