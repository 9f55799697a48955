/* summary.c: a table counts each value by its hash, which gives `distinct` and `top` exactly while it has room. When it
 * is full, every count goes down by one and the zeros leave (Misra and Gries), so the frequent values stay. `distinct`
 * then comes from a HyperLogLog. Only three values are ever kept: the least, the greatest and the most frequent. */
/* Optimise: rows */
#include "ops/reshape/summary.h"

#include <math.h>

#include "base/utf8.h"
#include "column/decimal.h"
#include "column/keys.h"
#include "types/convert.h"

enum { MOST_COUNTED = 2048, FIRST_SLOTS = 16, REGISTER_BITS = 14, REGISTERS = 1 << REGISTER_BITS, KEPT_BYTES = 256 };
enum { LEAST, GREATEST, TOP, PICKS };

/* Where a value stands in the order: a word by its rank, and a view by its first KEPT_BYTES. */
typedef struct place {
    uint64_t rank;
    dt_slice bytes;
} place;

/* A value that is kept. It borrows from the present batch until that ends. */
typedef struct pick {
    place place;
    bool is_borrowed;
    uint32_t row;
    char key[KEPT_BYTES], label[KEPT_BYTES + sizeof "..."];
    size_t label_size;
} pick;

typedef struct tally {
    uint64_t hash, count; /* A count of 0 is an empty slot. */
} tally;

struct dt_summary {
    dt_memory *memory;
    uint64_t count, nulls, top_count;
    dt_int128 digits; /* The sum, of exact words. */
    double sum;       /* Of other numbers. */
    pick picks[PICKS];
    tally *slots;
    uint32_t slot_count, counted;
    uint8_t *registers; /* NULL until the table has been full. */
};

#define COLUMN(name, kind)                                                                                             \
    { {(name), sizeof(name) - 1}, .type = (kind) }
static const dt_field fields[] = {COLUMN("column", DT_TEXT),   COLUMN("type", DT_TEXT),      COLUMN("count", DT_INT64),
                                  COLUMN("nulls", DT_INT64),   COLUMN("distinct", DT_INT64), COLUMN("min", DT_TEXT),
                                  COLUMN("max", DT_TEXT),      COLUMN("mean", DT_FLOAT64),   COLUMN("top", DT_TEXT),
                                  COLUMN("estimated", DT_BOOL)};
const dt_schema dt_summary_schema = {(dt_field *)fields, DT_COUNT_OF(fields)};

/* ---- Counting ---- */

static DT_ALWAYS_INLINE tally *find_slot(const dt_summary *s, uint64_t hash) {
    uint32_t mask = s->slot_count - 1, at = (uint32_t)hash & mask;
    while (s->slots[at].count && s->slots[at].hash != hash) at = (at + 1) & mask;
    return &s->slots[at];
}

static DT_ALWAYS_INLINE void note_in_registers(dt_summary *s, uint64_t hash) {
    hash = dt_hash_finish(hash); /* Once more, or evenly spaced numbers would skew the estimate. */
    uint8_t *most = &s->registers[hash >> (64 - REGISTER_BITS)];
    uint8_t zeros = (uint8_t)(__builtin_clzll(hash << REGISTER_BITS | UINT64_C(1) << (REGISTER_BITS - 1)) + 1);
    *most = DT_MAX(*most, zeros);
}

/* Doubles the table, or at its greatest size lowers every count. */
static DT_NO_INLINE bool make_room(dt_summary *s, dt_fuel *fuel) {
    tally *old = s->slots, *old_end = old + s->slot_count;
    bool lowers = s->counted == MOST_COUNTED, starts_estimate = lowers && !s->registers;
    uint32_t slot_count = lowers ? s->slot_count : 2 * s->slot_count;
    if (starts_estimate && !(s->registers = dt_alloc_zeroed(s->memory, REGISTERS))) return false;
    tally *slots = dt_alloc_zeroed(s->memory, slot_count * sizeof *slots);
    if (!slots) return false;
    s->slots = slots;
    s->slot_count = slot_count;
    s->counted = 0;
    s->top_count -= lowers && s->top_count;
    for (const tally *each = old; each < old_end; each++) {
        if (starts_estimate && each->count) note_in_registers(s, each->hash);
        if (each->count <= lowers) continue;
        *find_slot(s, each->hash) = (tally){each->hash, each->count - lowers};
        s->counted++;
    }
    dt_free(old);
    dt_burn(fuel, UINT64_C(4) * slot_count);
    return true;
}

/* How often the value has come, as far as the table knows. 0 when there is no memory. */
static DT_ALWAYS_INLINE uint64_t count_value(dt_summary *s, uint64_t hash, dt_fuel *fuel) {
    tally *slot = find_slot(s, hash);
    if (slot->count) return ++slot->count;
    while (2 * s->counted == s->slot_count) {
        if (!make_room(s, fuel)) return 0;
        slot = find_slot(s, hash);
    }
    if (s->registers) note_in_registers(s, hash);
    *slot = (tally){hash, 1};
    s->counted++;
    return 1;
}

/* Ertl's estimator, in which a series for the empty registers removes the bias of small counts. */
static int64_t count_distinct(const dt_summary *s) {
    if (!s->registers) return s->counted;
    uint32_t counts[64] = {0};
    for (uint32_t i = 0; i < REGISTERS; i++) counts[s->registers[i]]++;
    double empty = (double)counts[0] / REGISTERS, sum = counts[0];
    for (uint32_t i = 1; i < DT_COUNT_OF(counts); i++) {
        double weight = (double)(UINT64_C(1) << i);
        empty *= empty;
        sum += counts[i] / weight + REGISTERS * empty * weight / 2;
    }
    double estimate = (double)REGISTERS * REGISTERS / (2 * log(2) * sum);
    return (int64_t)DT_MIN(DT_MAX(estimate + 0.5, MOST_COUNTED + 1), (double)s->count);
}

/* ---- Values ---- */

static DT_ALWAYS_INLINE bool is_before(place a, place b, bool is_view) {
    if (!is_view) return a.rank < b.rank;
    int order = memcmp(a.bytes.data, b.bytes.data, DT_MIN(a.bytes.size, b.bytes.size));
    return order ? order < 0 : a.bytes.size < b.bytes.size;
}

static DT_ALWAYS_INLINE void borrow(pick *p, place at, uint32_t row) {
    p->place = at;
    p->row = row;
    p->is_borrowed = true;
}

static DT_ALWAYS_INLINE bool add_keys(dt_summary *s, const dt_vector *keys, uint32_t count, bool is_view,
                                      dt_fuel *fuel) {
    uint64_t start = dt_hash_start(DT_FIRST_OPERATOR_SEED);
    for (uint32_t row = 0; row < count; row++) {
        if (!dt_vector_has_value(keys, row)) {
            s->nulls++;
            continue;
        }
        place at = {0};
        if (is_view) at.bytes = (dt_slice){dt_text_data(&keys->texts[row]), DT_MIN(keys->texts[row].size, KEPT_BYTES)};
        if (!is_view) at.rank = dt_word_rank(keys->type, keys->words[row]);
        uint64_t hash = is_view ? dt_hash_step_text(start, &keys->texts[row]) : dt_hash_step(start, at.rank);
        uint64_t times = count_value(s, dt_hash_finish(hash), fuel);
        if (!times) return false;
        bool is_first = s->count++ == 0;
        if (is_first || is_before(at, s->picks[LEAST].place, is_view)) borrow(&s->picks[LEAST], at, row);
        if (is_first || is_before(s->picks[GREATEST].place, at, is_view)) borrow(&s->picks[GREATEST], at, row);
        if (times < s->top_count || (times == s->top_count && !is_before(at, s->picks[TOP].place, is_view))) continue;
        s->top_count = times;
        borrow(&s->picks[TOP], at, row);
    }
    dt_burn(fuel, count * (is_view ? UINT64_C(40) : 20) + (keys->heap ? keys->heap->bytes / 8 : 0));
    return true;
}

static bool keep(pick *p, const dt_vector *values) {
    if (p->place.bytes.size) memcpy(p->key, p->place.bytes.data, p->place.bytes.size);
    p->place.bytes.data = p->key;
    p->is_borrowed = false;
    dt_string scratch = {.memory = values->memory};
    dt_value value = dt_vector_value(values, p->row);
    dt_slice label = dt_value_label(&value, &scratch);
    size_t size = DT_MIN(label.size, (size_t)KEPT_BYTES);
    while (size && size < label.size && dt_utf8_is_continuation(label.data[size])) size--;
    memcpy(p->label, label.data, size);
    memcpy(p->label + size, "...", sizeof "...");
    p->label_size = size < label.size ? size + strlen("...") : size;
    bool has_memory = !scratch.failed;
    dt_string_clear(&scratch);
    return has_memory;
}

static bool sums_digits(dt_type type) { return dt_type_is_exact(type) && !dt_type_is_view(type); }

static void add_numbers(dt_summary *s, const dt_vector *values, uint32_t count, dt_fuel *fuel) {
    dt_type type = values->type;
    for (uint32_t row = 0; row < count; row++) {
        if (sums_digits(type)) {
            dt_int128_add(s->digits, dt_int128_of(values->ints[row]), &s->digits);
        } else {
            s->sum += type == DT_FLOAT64 ? values->floats[row]
                                         : dt_decimal_to_float(dt_vector_digits(values, row), dt_decimal_scale(type));
        }
    }
    dt_burn(fuel, count * (dt_type_is_view(type) ? UINT64_C(50) : 2));
}

bool dt_summary_add(dt_summary *s, const dt_vector *values, const dt_vector *keys, uint32_t count, dt_fuel *fuel) {
    if (!(dt_type_is_view(keys->type) ? add_keys(s, keys, count, true, fuel) : add_keys(s, keys, count, false, fuel)))
        return false;
    if (dt_type_is_number(values->type)) add_numbers(s, values, count, fuel);
    for (pick *p = s->picks; p < s->picks + PICKS; p++) {
        if (p->is_borrowed) dt_burn(fuel, 200);
        if (p->is_borrowed && !keep(p, values)) return false;
    }
    return true;
}

/* ---- A summary's life ---- */

dt_summary *dt_summary_new(dt_memory *memory) {
    dt_summary *s = dt_alloc_zeroed(memory, sizeof *s);
    if (!s) return NULL;
    s->memory = memory;
    s->slot_count = FIRST_SLOTS;
    if ((s->slots = dt_alloc_zeroed(memory, FIRST_SLOTS * sizeof *s->slots))) return s;
    dt_free(s);
    return NULL;
}

void dt_summary_free(dt_summary *s) {
    if (!s) return;
    dt_free(s->slots);
    dt_free(s->registers);
    dt_free(s);
}

static dt_value label_of(const dt_summary *s, int which) {
    return (dt_value){DT_TEXT, !s->count, .text = {s->picks[which].label, s->picks[which].label_size}};
}

dt_batch *dt_summary_row(const dt_summary *s, const dt_field *column) {
    dt_string type = {.memory = s->memory};
    dt_type_write(&type, column->type);
    double sum = sums_digits(column->type) ? dt_decimal_to_float(s->digits, dt_decimal_scale(column->type)) : s->sum;
    const dt_value values[DT_COUNT_OF(fields)] = {
        {DT_TEXT, .text = column->name},
        {DT_TEXT, .text = dt_string_slice(&type)},
        {DT_INT64, .word = s->count},
        {DT_INT64, .word = s->nulls},
        {DT_INT64, .integer = count_distinct(s)},
        label_of(s, LEAST),
        label_of(s, GREATEST),
        {DT_FLOAT64, !s->count || !dt_type_is_number(column->type), .real = sum / (double)DT_MAX(s->count, 1)},
        label_of(s, TOP),
        {DT_BOOL, .word = s->registers != NULL}};
    dt_batch *row = dt_batch_new_flat(s->memory, &dt_summary_schema, 1);
    bool has_memory = row && !type.failed;
    for (uint32_t i = 0; has_memory && i < DT_COUNT_OF(fields); i++)
        has_memory = dt_vector_set_value(row->columns[i], 0, &values[i]);
    dt_string_clear(&type);
    if (has_memory) row->row_count = 1;
    if (!has_memory) dt_batch_free(row);
    return has_memory ? row : NULL;
}
