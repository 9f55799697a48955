/* fixture_storage.h: gives a fixture files in memory and a spill file. */
#ifndef DT_TESTS_SUPPORT_FIXTURE_STORAGE_H
#define DT_TESTS_SUPPORT_FIXTURE_STORAGE_H

#include "support/faulty_storage.h"
#include "support/fixture.h"
#include "support/memory_storage.h"

typedef struct fixture_storage {
    faulty_storage faults; /* What the context sees. It starts with none. */
    dt_storage *files;     /* For dt_memory_storage_put and dt_memory_storage_get. */
} fixture_storage;

/* Takes the fixture's `tear_down`, so fixture_free frees it all, and fails the test if an extent or a file is still in
 * use. */
fixture_storage *fixture_add_storage(fixture *f);

#endif
