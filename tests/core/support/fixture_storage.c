/* fixture_storage.c: sets up and checks a fixture's storage. */
#include "support/fixture_storage.h"

#include "storage/spill_file.h"

static void tear_down(fixture *f) {
    fixture_storage *storage = f->context.storage->context;
    while (dt_spill_file_shrink(f->context.spill_file, &(dt_fuel){DT_QUANTUM_FUEL})) continue;
    ck_assert_msg(dt_memory_storage_open_count(storage->files) == 0, "a file or an extent is still in use");
    dt_spill_file_free(f->context.spill_file);
    dt_memory_storage_free(storage->files);
}

fixture_storage *fixture_add_storage(fixture *f) {
    fixture_storage *storage = dt_arena_alloc(&f->arena, 1, sizeof *storage);
    ck_assert_ptr_nonnull(storage);
    storage->files = dt_memory_storage_new(NULL);
    f->context.storage = faulty_storage_wrap(&storage->faults, storage->files);
    f->context.spill_file = dt_spill_file_new(f->context.memory);
    ck_assert(storage->files && f->context.spill_file);
    f->tear_down = tear_down;
    return storage;
}
