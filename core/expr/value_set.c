/* value_set.c: the constants lie in arrays of their own, and a slot has only a constant's number and some bits of its
 * hash. So a text costs 18 bytes besides its characters, which stay where they were written. */
/* Optimise: rows */
#include "expr/value_set.h"

#include "column/keys.h"
#include "expr/functions/numeric.h"
#include "types/ticks.h"

#include <float.h>

enum { NUMBER_BITS = 26, NUMBER_MASK = (1 << NUMBER_BITS) - 1, SLOTS_CLEARED_AT_ONCE = 32768 };

struct dt_value_set {
    dt_arena *arena;
    dt_type type;
    uint32_t size, slot_count, cleared_count;
    bool has_null;
    const char
        *viewed_by;  /* The function that the constants have been through, and a subject must go through. Or NULL. */
    uint64_t digest; /* Of the constants, in their order. */
    uint32_t *slots; /* Linear probing. 0, or the low bits of a hash above a constant's number plus one. */
    uint64_t *words; /* The constants. Of a text, its address, */
    uint32_t *sizes; /* and its size. Otherwise NULL. */
};

static uint32_t tag_of(uint64_t hash) { return (uint32_t)hash << NUMBER_BITS; }
static uint64_t hash_of_word(uint64_t word) { return dt_hash_finish(dt_hash_step(0, word)); }
static uint64_t hash_of_text(const dt_text *text) { return dt_hash_finish(dt_hash_step_text(0, text)); }

static dt_slice text_at(const dt_value_set *set, uint32_t number) {
    return (dt_slice){(const char *)(uintptr_t)set->words[number],
                      set->sizes[number]}; // NOLINT(performance-no-int-to-ptr)
}

/* The slot that has the key, or the free one where it belongs. The key is `text`, or `word` if that is NULL. */
static DT_ALWAYS_INLINE uint32_t *find_slot(const dt_value_set *set, uint64_t hash, uint64_t word,
                                            const dt_text *text) {
    for (uint32_t at = dt_hash_reduce(hash, set->slot_count);; at = at ? at - 1 : set->slot_count - 1) {
        uint32_t *slot = &set->slots[at], number = (*slot ^ tag_of(hash)) - 1;
        if (!*slot) return slot;
        if (number >= NUMBER_MASK) continue;
        if (text ? dt_slice_equals(text_at(set, number), dt_text_slice(text)) : set->words[number] == word) return slot;
    }
}

/* The number of the constant that a row's subject equals, plus one, or 0. */
static DT_ALWAYS_INLINE uint32_t find_subject(const dt_value_set *set, const dt_call *call, uint32_t row) {
    if (set->sizes) {
        const dt_text *text = dt_call_view(call, 0, row);
        return *find_slot(set, hash_of_text(text), 0, text) & NUMBER_MASK;
    }
    uint64_t word =
        set->type == DT_FLOAT64 ? dt_float_key(dt_call_float(call, 0, row)) : (uint64_t)dt_call_int(call, 0, row);
    return *find_slot(set, hash_of_word(word), word, NULL) & NUMBER_MASK;
}

/* ---- Building ---- */

dt_value_set *dt_value_set_new(dt_arena *arena, dt_type type, size_t capacity) {
    dt_value_set *set = capacity < NUMBER_MASK ? dt_arena_alloc(arena, 1, sizeof *set) : NULL;
    if (!set) return NULL;
    set->arena = arena;
    set->type = type;
    /* Sparse while small, so that few probes collide. */
    set->slot_count = (uint32_t)DT_MAX(capacity + capacity / 2, DT_MIN(16 * capacity, 4096)) + 1;
    set->slots = dt_arena_alloc_raw(arena, set->slot_count, sizeof *set->slots);
    set->words = dt_arena_alloc_raw(arena, capacity, sizeof *set->words);
    if (dt_type_is_view(type) && !(set->sizes = dt_arena_alloc_raw(arena, capacity, sizeof *set->sizes))) return NULL;
    return set->slots && set->words ? set : NULL;
}

bool dt_value_set_clear_some(dt_value_set *set) {
    uint32_t count = DT_MIN(set->slot_count - set->cleared_count, (uint32_t)SLOTS_CLEARED_AT_ONCE);
    memset(set->slots + set->cleared_count, 0, count * sizeof *set->slots);
    set->cleared_count += count;
    return set->cleared_count == set->slot_count;
}

typedef enum fit { FITS, NEVER_EQUAL, NEEDS_COMPARISON } fit;

/* Up to 15 digits, only the decimal that a float is spelled as converts to that float. */
static fit convert_to_digits(dt_value *value, dt_type type, char room[DT_PACKED_MAX]) {
    if (value->type == DT_FLOAT64 && dt_decimal_precision(type) > DBL_DIG) return NEEDS_COMPARISON;
    dt_int128 digits;
    if (dt_decimal_from_value(value, type, &digits) != DT_DECIMAL_EXACT) return NEVER_EQUAL;
    *value = dt_decimal_value(type, digits, room);
    return FITS;
}

/* Turns a value into the one of `type` that equals it. */
static fit convert_exactly(dt_value *value, dt_type type, char room[DT_PACKED_MAX]) {
    if (dt_type_is_text(type)) return dt_type_is_text(value->type) && value->type != DT_JSON ? FITS : NEEDS_COMPARISON;
    if (value->type == DT_TEXT && !dt_value_read(value, type, room)) return NEEDS_COMPARISON;
    if (value->type == type) return FITS;
    int64_t integer = value->integer;
    bool exact;
    if (value->type == DT_FLOAT64 && type == DT_INT64) {
        exact = dt_float_is_int(value->real, &value->integer);
    } else if (dt_type_is_number(value->type) && dt_type_is_exact(type)) {
        return convert_to_digits(value, type, room);
    } else if (dt_type_is_decimal(value->type) && type == DT_FLOAT64) {
        value->real = dt_decimal_to_float(dt_value_digits(value), dt_decimal_scale(value->type));
        exact = true;
    } else if (value->type == DT_INT64 && type == DT_FLOAT64) {
        value->real = (double)integer;
        exact = dt_compare_int_float(integer, value->real) == 0;
    } else if (dt_type_is_datetime(value->type) && dt_type_is_datetime(type)) {
        exact = dt_datetime_convert(integer, value->type, type, &value->integer) == DT_TIMESTAMP_EXACT;
    } else {
        return NEEDS_COMPARISON;
    }
    return exact ? FITS : NEVER_EQUAL;
}

/* For a type whose equal values may differ in their bytes. JSON is viewed as the first constant has it compared. */
static fit convert_to_key(dt_value_set *set, dt_value *value, char room[DT_PACKED_MAX]) {
    bool is_json = set->type == DT_JSON, is_number = is_json && dt_type_is_exact(value->type);
    bool is_content = is_json && value->type == DT_TEXT && !dt_text_reads_as_json(value->text);
    const char *view = is_number ? "number key" : is_content ? "json content" : "value key";
    if (!is_json && value->type == DT_TEXT) dt_value_read(value, set->type, room);
    if ((!is_number && !is_content && value->type != set->type) ||
        (set->viewed_by && strcmp(set->viewed_by, view) != 0))
        return NEEDS_COMPARISON;
    if (!is_content) {
        dt_string key = {.memory = set->arena->memory};
        if (is_number) dt_key_append_number(&key, dt_value_spell(value, (char[DT_SPELLING_MAX]){0}));
        bool has_key = (is_number || dt_key_append(&key, value)) && !key.failed;
        value->text = has_key ? dt_arena_copy(set->arena, dt_string_slice(&key)) : (dt_slice){0};
        dt_string_clear(&key);
        if (!value->text.data) return NEEDS_COMPARISON;
    }
    set->viewed_by = view;
    return FITS;
}

bool dt_value_set_add(dt_value_set *set, dt_value value) {
    char room[DT_PACKED_MAX];
    fit outcome = value.is_null || set->type == DT_NULL           ? NEVER_EQUAL
                  : dt_type_needs_key(set->type, DT_FOR_EQUALITY) ? convert_to_key(set, &value, room)
                                                                  : convert_exactly(&value, set->type, room);
    if (outcome == NEEDS_COMPARISON) return false;
    bool needs_copy = outcome == FITS && set->sizes && !set->viewed_by && dt_type_describe(set->type)->parse;
    if (needs_copy && !(value.text = dt_arena_copy(set->arena, value.text)).data) return false;
    uint32_t number = set->size++;
    uint64_t word = 0, hash = value.is_null;
    set->has_null |= value.is_null;
    if (set->sizes) set->sizes[number] = 0;
    if (outcome == FITS) {
        dt_text text = set->sizes ? dt_text_view(value.text.data, value.text.size) : (dt_text){0};
        word = set->sizes                ? (uintptr_t)value.text.data
               : set->type == DT_FLOAT64 ? dt_float_key(value.real)
                                         : value.word;
        hash = set->sizes ? hash_of_text(&text) : hash_of_word(word);
        uint32_t *slot = find_slot(set, hash, word, set->sizes ? &text : NULL);
        if (!*slot) *slot = tag_of(hash) | (number + 1);
        if (set->sizes) set->sizes[number] = text.size;
    }
    set->words[number] = word;
    set->digest = dt_hash_step(set->digest + outcome + 1, hash);
    return true;
}

uint32_t dt_value_set_size(const dt_value_set *set) { return set->size; }

/* ---- Membership ---- */

static void test_membership(dt_call *call) {
    const dt_value_set set = *(const dt_value_set *)call->expr->prepared;
    int64_t *out = call->result->ints;
    for (uint32_t i = 0; i < call->count; i++) out[i] = find_subject(&set, call, i) != 0;
    for (uint32_t i = 0; set.has_null && i < call->count; i++)
        if (!out[i]) dt_vector_set_null(call->result, i);
}

static bool sets_are_equal(const void *first, const void *second) {
    const dt_value_set *a = first, *b = second;
    if (a->size != b->size || a->digest != b->digest) return false;
    for (uint32_t i = 0; i < a->size; i++) {
        if (a->sizes ? !dt_slice_equals(text_at(a, i), text_at(b, i)) : a->words[i] != b->words[i]) return false;
    }
    return true;
}

const dt_expr *dt_bind_membership(dt_binder *binder, const dt_expr *subject, const dt_value_set *set) {
    static const dt_function in = {
        "in", DT_BOOL, {DT_ANY}, DT_NEVER_FAILS, .kernel = test_membership, .are_equal = sets_are_equal};
    if (set->viewed_by) subject = dt_bind_unary(binder, set->viewed_by, subject);
    return dt_bind_kernel(binder, &in, DT_BOOL, &subject, 1, set);
}

/* ---- Lookup ---- */

typedef struct lookup_table {
    const dt_value_set *keys;
    const dt_expr *results[];
} lookup_table;

static void look_up(dt_call *call) {
    const lookup_table *table = call->expr->prepared;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        uint32_t found = find_subject(table->keys, call, i);
        dt_call_set_value(call, i, found ? &table->results[found - 1]->value : &(dt_value){.is_null = true});
    }
}

static bool tables_are_equal(const void *first, const void *second) {
    const lookup_table *a = first, *b = second;
    bool are_equal = sets_are_equal(a->keys, b->keys);
    for (uint32_t i = 0; are_equal && i < a->keys->size; i++) are_equal = dt_expr_equals(a->results[i], b->results[i]);
    return are_equal;
}

const dt_expr *dt_bind_lookup(dt_binder *binder, const dt_expr *subject, const dt_value_set *set,
                              const dt_expr *const *results) {
    static const dt_function lookup = {
        "lookup", DT_ANY, {DT_ANY}, DT_NEVER_FAILS, .kernel = look_up, .are_equal = tables_are_equal};
    lookup_table *table = dt_arena_alloc_raw(binder->arena, 1, sizeof *table + set->size * sizeof *results);
    if (!table) return dt_bind_no_memory(binder);
    table->keys = set;
    memcpy(table->results, results, set->size * sizeof *results);
    if (set->viewed_by) subject = dt_bind_unary(binder, set->viewed_by, subject);
    return dt_bind_kernel(binder, &lookup, results[0]->type, &subject, 1, table);
}
