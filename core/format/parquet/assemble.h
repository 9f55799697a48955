/* assemble.h: makes the values of a nested column from the entries of its leaves. It can pause inside a value. */
#ifndef DT_FORMAT_PARQUET_ASSEMBLE_H
#define DT_FORMAT_PARQUET_ASSEMBLE_H

#include "format/parquet/leaf.h"
#include "format/parquet/schema.h"

typedef struct dt_assembler {
    dt_piece piece;
    size_t enough, longest; /* Bytes of the values in a piece. */
    const dt_leaf *failed;  /* The leaf that it last asked for entries. */

    dt_context *context;
    const dt_schema_node *root;
    dt_leaf *leaves;
    const uint32_t *read_before;
    dt_vector *vector; /* The next piece, */
    uint32_t count;    /* with so many values, */
    size_t bytes;
    dt_string value; /* and the start of another. */
    size_t expected; /* How large that may grow before the budget is asked. */
    uint32_t depth;
    struct dt_assembly_frame {
        const dt_schema_node *node, *child, *end; /* The child is the next to add. */
        dt_leaf *first_leaf;
        size_t start; /* Of its elements, in `value`. */
    } frames[];
} dt_assembler;

/* `leaves` are those that the scan reads, and `read_before` says for each leaf of the file, and for their end, how many
 * of those come before it. A member with no leaf among them is NULL. Returns NULL when there is no memory. */
dt_assembler *dt_assembler_new(dt_context *context, const dt_schema_node *root, dt_leaf *leaves,
                               const uint32_t *read_before);
/* READY when the piece has a value at `at`. It assembles at most `wanted` for that. DONE if a leaf ends too soon. */
dt_poll dt_assembler_fill(dt_assembler *self, uint32_t wanted, dt_fuel *fuel);
void dt_assembler_free(dt_assembler *self); /* Accepts NULL. */

#endif
