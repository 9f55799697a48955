/* export.h: what the two halves of dt_batch_to_arrow share.
 *
 * The copy comes from malloc and refers to nothing of the engine's, so it outlives the engine and any thread may
 * release it. Every struct owns its own blocks, because a consumer may move a child out of its parent. */
#ifndef DT_COLUMN_ARROW_EXPORT_H
#define DT_COLUMN_ARROW_EXPORT_H

#include "column/schema.h"

/* Fills in a zeroed struct, which must be released even if there was no memory for all of it. */
bool dt_arrow_export_schema(const dt_schema *schema, struct ArrowSchema *out);

#endif
