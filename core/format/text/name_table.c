/* name_table.c: linear probing, at most half full. Slots hold the hash, so growing reads no names. */
/* Optimise: rows */
#include "format/text/name_table.h"

#include "base/hash.h"

static uint64_t tag_of(dt_slice name) { return dt_hash_bytes(0, name.data, name.size) >> 32 << 32; }

struct dt_name *dt_name_table_find(const dt_name_table *names, dt_slice name) {
    if (names->count == 0) return NULL;
    uint64_t tag = tag_of(name);
    for (uint32_t at = dt_hash_reduce(tag, names->slot_count); names->slots[at]; at = (at + 1) % names->slot_count) {
        struct dt_name *entry = &names->entries[(uint32_t)names->slots[at] - 1];
        if ((names->slots[at] ^ tag) >> 32 == 0 && dt_slice_equals(entry->name, name)) return entry;
    }
    return NULL;
}

static void place(uint64_t *slots, uint32_t slot_count, uint64_t slot) {
    uint32_t at = dt_hash_reduce(slot, slot_count);
    while (slots[at]) at = (at + 1) & (slot_count - 1);
    slots[at] = slot;
}

static bool grow(dt_name_table *names) {
    uint32_t slot_count = DT_MAX(2 * names->slot_count, 32U);
    struct dt_name *entries = dt_resize(names->memory, names->entries, slot_count / 2 * sizeof *entries);
    if (!entries) return false;
    names->entries = entries;
    uint64_t *slots = dt_alloc_zeroed(names->memory, slot_count * sizeof *slots);
    if (!slots) return false;
    for (uint32_t at = 0; at < names->slot_count; at++) {
        if (names->slots[at]) place(slots, slot_count, names->slots[at]);
    }
    dt_free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    return true;
}

bool dt_name_table_add(dt_name_table *names, dt_slice name, uint32_t number) {
    if (names->count == names->slot_count / 2 && !grow(names)) return false;
    names->entries[names->count++] = (struct dt_name){name, number};
    place(names->slots, names->slot_count, tag_of(name) | names->count);
    return true;
}

void dt_name_table_clear(dt_name_table *names) {
    dt_free(names->entries);
    dt_free(names->slots);
    *names = (dt_name_table){.memory = names->memory};
}
