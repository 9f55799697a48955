/* memory_storage.h: files that live in memory. They are outside any budget.
 * "-" is a name like any other. */
#ifndef DT_SUPPORT_MEMORY_STORAGE_H
#define DT_SUPPORT_MEMORY_STORAGE_H

#include "base/memory.h"

/* `allocator` NULL means malloc. Returns NULL when there is no memory. */
dt_storage *dt_memory_storage_new(const dt_allocator *allocator);
void dt_memory_storage_free(dt_storage *storage); /* After its files are closed. Accepts NULL. */

/* Makes or replaces a file, with a copy of `content`. False when there is no memory. */
bool dt_memory_storage_put(dt_storage *storage, dt_slice path, dt_slice content);
/* A file's content, valid until it is replaced. Its data is NULL when there is no such file. */
dt_slice dt_memory_storage_get(const dt_storage *storage, dt_slice path);
size_t dt_memory_storage_open_count(const dt_storage *storage);
/* The size of all files together, scratch and uncommitted ones included. */
uint64_t dt_memory_storage_bytes(const dt_storage *storage);

#endif
