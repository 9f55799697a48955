/* name_table.h: a hash table from borrowed names to numbers, so that wide files take linear time. */
#ifndef DT_FORMAT_TEXT_NAME_TABLE_H
#define DT_FORMAT_TEXT_NAME_TABLE_H

#include "base/memory.h"

/* Start with {.memory = memory}. */
typedef struct dt_name_table {
    dt_memory *memory;
    struct dt_name {
        dt_slice name;
        uint32_t number;
    } * entries; /* In the order of their adding. */
    uint32_t count;
    uint64_t *slots; /* The top half of a hash, over an entry's position plus one. */
    uint32_t slot_count;
} dt_name_table;

/* NULL if it is not there. Valid until the next addition. */
struct dt_name *dt_name_table_find(const dt_name_table *names, dt_slice name);
/* The name is not there yet. False when there is no memory. */
bool dt_name_table_add(dt_name_table *names, dt_slice name, uint32_t number);
void dt_name_table_clear(dt_name_table *names); /* It can be used again. */

#endif
