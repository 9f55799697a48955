/* zone.c: from UTC to the clocks of a time zone, and back. */
/* Optimise: rows */
#include "base/hash.h"
#include "expr/binder.h"
#include "expr/functions/interval.h"

enum { FROM_UTC, TO_UTC };
enum { COLUMN_BUCKETS = 512, OPENING_FUEL = 30000 };

typedef struct named_zone {
    struct named_zone *next;
    dt_slice name;
    dt_zone zone;
} named_zone;

/* The zones that one call has met. They last as long as its expression. */
typedef struct zone_table {
    const dt_zone_class *platform;
    dt_arena *arena;
    uint32_t bucket_count;
    named_zone *buckets[];
} zone_table;

static dt_status find_zone(zone_table *table, dt_slice name, named_zone **out, dt_error *error) {
    named_zone **bucket = &table->buckets[dt_hash_reduce(dt_hash_bytes(0, name.data, name.size), table->bucket_count)];
    for (*out = *bucket; *out; *out = (*out)->next)
        if (dt_slice_equals((*out)->name, name)) return DT_OK;
    named_zone opened = {.next = *bucket};
    dt_status status = dt_zone_open(table->platform, table->arena, name, &opened.zone, error);
    if (status != DT_OK) return status;
    opened.zone.work = OPENING_FUEL;
    opened.name = dt_arena_copy(table->arena, name);
    *out = opened.name.data ? dt_arena_alloc(table->arena, 1, sizeof **out) : NULL;
    if (!*out) return dt_fail_memory(table->arena->memory, error);
    **out = opened;
    *bucket = *out;
    return DT_OK;
}

/* A constant zone is opened now, so that a wrong name is refused before any row is read. */
static bool prepare_zones(dt_binder *binder, dt_expr *call) {
    const dt_expr *name = call->operands[1];
    uint32_t bucket_count = name->kind == DT_EXPR_CONSTANT ? 1 : COLUMN_BUCKETS;
    zone_table *table = dt_arena_alloc(binder->arena, 1, sizeof *table + bucket_count * sizeof *table->buckets);
    if (!table) return dt_bind_no_memory(binder);
    *table = (zone_table){binder->binding->context->zones, binder->arena, bucket_count};
    call->prepared = table;
    if (name->kind != DT_EXPR_CONSTANT) return true;
    dt_error problem;
    dt_status status = find_zone(table, name->value.text, &(named_zone *){0}, &problem);
    if (status == DT_NO_MEMORY) return dt_bind_no_memory(binder);
    return status == DT_OK || dt_bind_fail(binder, "%s", problem.message);
}

static DT_NO_INLINE named_zone *zone_of_row(dt_call *call, uint32_t row) {
    dt_evaluation *evaluation = call->evaluation;
    named_zone *found;
    dt_status status = find_zone((zone_table *)(uintptr_t)call->expr->prepared, dt_call_text(call, 1, row), &found,
                                 evaluation->error); // NOLINT(performance-no-int-to-ptr)
    evaluation->work += status == DT_OK ? 30 : OPENING_FUEL;
    if (status == DT_OK) return found;
    call->count = 0;
    evaluation->status = status == DT_BAD_OPTION ? DT_BAD_DATA : status;
    if (evaluation->error) evaluation->error->code = evaluation->status;
    dt_error_prepend(evaluation->error, "in %s: ", dt_quote(call->expr->label).text);
    return NULL;
}

static void convert(dt_call *call) {
    named_zone *found = NULL;
    bool is_constant = !call->operands[1].mask;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        if ((!found || !is_constant) && !(found = zone_of_row(call, i))) return;
        dt_zone *zone = &found->zone;
        dt_instant at = dt_call_instant(call, 0, i);
        if (!(call->variant == TO_UTC ? dt_zone_to_utc(zone, &at.micros) : dt_zone_from_utc(zone, &at.micros)))
            dt_call_overflow(call, i);
        dt_call_set_instant(call, i, at);
        call->evaluation->work += dt_zone_take_work(zone);
    }
}

const dt_function dt_zone_functions[] = {
    {"from_utc_timestamp", DT_ANY_STAMP, {DT_ANY_STAMP, DT_TEXT}, 0, FROM_UTC, convert, .prepare = prepare_zones},
    {"to_utc_timestamp", DT_ANY_STAMP, {DT_ANY_STAMP, DT_TEXT}, 0, TO_UTC, convert, .prepare = prepare_zones},
    {0},
};
