/* cache.c: compiled patterns by their text and flags. The one that was used longest ago goes first.
 * They are kept here, and not in the bound expressions, because a DFA grows as it runs and a pattern may vary by row.
 */
#include "base/hash.h"
#include "expr/regex/regex.h"

enum { BUCKET_COUNT = 512, LOOKUP_FUEL = 30, EVICTION_FUEL = 500 };

typedef struct dt_cached_regex {
    struct dt_cached_regex **link, *next; /* In its bucket. */
    struct dt_cached_regex *newer, *older;
    dt_regex *regex;
    size_t bytes, size;
    uint32_t flags;
    char pattern[];
} cached_regex;

static void unlist(dt_regex_cache *cache, const cached_regex *entry) {
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
}

static void list_as_newest(dt_regex_cache *cache, cached_regex *entry) {
    entry->newer = NULL;
    entry->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

static void evict_oldest(dt_regex_cache *cache) {
    cached_regex *entry = cache->oldest;
    unlist(cache, entry);
    *entry->link = entry->next;
    if (entry->next) entry->next->link = entry->link;
    cache->bytes -= entry->bytes;
    dt_regex_free(entry->regex);
    dt_free(entry);
}

/* Only the newest can have grown since the last call. */
static void count_newest(dt_regex_cache *cache) {
    cached_regex *entry = cache->newest;
    if (!entry) return;
    cache->bytes -= entry->bytes;
    entry->bytes = sizeof *entry + entry->size + dt_regex_bytes(entry->regex);
    cache->bytes += entry->bytes;
}

dt_status dt_regex_cache_get(dt_regex_cache *cache, dt_memory *memory, dt_slice pattern, uint32_t flags, dt_regex **out,
                             uint64_t *work, dt_error *error) {
    if (!cache->buckets && !(cache->buckets = dt_alloc_zeroed(memory, BUCKET_COUNT * sizeof *cache->buckets)))
        return dt_fail_memory(memory, error);
    count_newest(cache);
    *work += LOOKUP_FUEL + pattern.size / 2;
    cached_regex **bucket =
        &cache->buckets[dt_hash_reduce(dt_hash_bytes(flags, pattern.data, pattern.size), BUCKET_COUNT)];
    cached_regex *entry = *bucket;
    while (entry && !(entry->flags == flags && dt_slice_equals(pattern, (dt_slice){entry->pattern, entry->size})))
        entry = entry->next;
    if (entry) {
        unlist(cache, entry);
    } else {
        dt_status status = dt_regex_compile(memory, pattern, flags, out, work, error);
        if (status != DT_OK) return status;
        if (!(entry = dt_alloc(memory, sizeof *entry + pattern.size))) {
            dt_regex_free(*out);
            return dt_fail_memory(memory, error);
        }
        *entry = (cached_regex){bucket, *bucket, .regex = *out, .size = pattern.size, .flags = flags};
        memcpy(entry->pattern, pattern.data, pattern.size);
        if (entry->next) entry->next->link = &entry->next;
        *bucket = entry;
    }
    list_as_newest(cache, entry);
    size_t most_bytes = DT_MIN(dt_memory_limit(memory) / 16, 16 * DT_MIB);
    for (; cache->bytes > most_bytes && cache->oldest != entry; *work += EVICTION_FUEL) evict_oldest(cache);
    *out = entry->regex;
    return DT_OK;
}

void dt_regex_cache_clear(dt_regex_cache *cache) {
    while (cache->oldest) evict_oldest(cache);
    dt_free(cache->buckets);
    cache->buckets = NULL;
}
