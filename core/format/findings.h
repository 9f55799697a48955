/* findings.h: what a reader has found out about its files, as bytes. With them, every task on a cluster reads the same
 * files in the same way, with the same columns, and none surveys them again. */
#ifndef DT_FORMAT_FINDINGS_H
#define DT_FORMAT_FINDINGS_H

#include "format/pass.h"

void dt_findings_save(const dt_table *table, dt_string *findings);
/* Into a table that has its settings, and no paths or columns yet. */
dt_poll dt_findings_load(dt_table *table, dt_slice findings);

#endif
