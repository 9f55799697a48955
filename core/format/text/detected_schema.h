/* detected_schema.h: what a reader has found out about its files, as bytes. With them, every task on a cluster reads
 * the same files in the same way, with the same columns, and none surveys them again. */
#ifndef DT_FORMAT_TEXT_DETECTED_SCHEMA_H
#define DT_FORMAT_TEXT_DETECTED_SCHEMA_H

#include "format/reader.h"
#include "format/text/pass.h"

void dt_detected_schema_save(const dt_table *table, dt_string *detected_schema);
/* Into a table that has its settings and its files, and no columns yet. */
dt_poll dt_detected_schema_load(dt_table *table, dt_word_reader saved);

#endif
