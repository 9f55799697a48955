/* pairing.c: the verbs with two inputs. The reference finds a row's matches by bisecting the other side. */
#include "sim/scenario.h"

enum { MOST_KEYS = 2, LEFT = 0, RIGHT = 1 };

/* The first position of `order` whose keys are not below `key`, or with `past`, are above it. */
static uint32_t bisect(const table *keys, const uint32_t *order, const value *key, bool past) {
    uint32_t low = 0, high = keys->row_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_rows(row_at(keys, order[middle]), key, keys->column_count) < (past ? 1 : 0)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

typedef struct join {
    const char *how;
    const table *sides[2];
    const formula *keys[2][MOST_KEYS];
    uint32_t key_count;
    bool appears_once; /* The keys are given by `on`. */
    struct inequality {
        const formula *operands[2];
        const char *sign;
    } inequalities[2];
    uint32_t inequality_count;
    bool is_asof;
    table *output;
} join;

static bool is(const join *j, const char *kinds) { return strstr(kinds, j->how) != NULL; }

/* The left column that a right one is merged into, or -1. */
static int partner_of(const join *j, uint32_t right_position) {
    for (uint32_t i = 0; j->appears_once && i < j->key_count; i++) {
        if (j->keys[RIGHT][i]->position == right_position) return (int)j->keys[LEFT][i]->position;
    }
    return -1;
}

static void name_columns(join *j) {
    const table *right = j->sides[RIGHT];
    j->output = table_like(j->sides[LEFT]);
    j->output->is_ordered = false;
    for (uint32_t i = 0; i < right->column_count && !is(j, "semi anti"); i++) {
        if (partner_of(j, i) >= 0) continue;
        const char *name = right->columns[i].name;
        for (bool clashes = find_column(j->output, name) >= 0; clashes;) {
            name = format("%s_right", name);
            clashes = find_column(j->output, name) >= 0 || find_column(right, name) >= 0;
        }
        add_column(j->output, name, right->columns[i].type);
    }
}

static void add_pair(join *j, const value *left, const value *right) {
    value *row = add_row(j->output, NULL);
    uint32_t at = j->sides[LEFT]->column_count;
    if (left) memcpy(row, left, at * sizeof *row);
    for (uint32_t i = 0; right && i < j->sides[RIGHT]->column_count; i++) {
        int partner = partner_of(j, i);
        row[partner >= 0 ? (uint32_t)partner : at++] = right[i];
    }
}

static bool meets_condition(const join *j, const value *left, const value *right) {
    for (const struct inequality *each = j->inequalities; each < j->inequalities + j->inequality_count; each++) {
        value a = evaluate(each->operands[LEFT], left), b = evaluate(each->operands[RIGHT], right);
        int order = a.type && b.type ? compare_values(a, b) : 0;
        if (!a.type || !b.type || !strchr(each->sign, order < 0 ? '<' : order > 0 ? '>' : '=')) return false;
    }
    return true;
}

/* Narrows the positions of `order` to that of an as-of join's one candidate. False if no order settles a tie. */
static bool keep_nearest(const join *j, const value *left, const uint32_t *order, uint32_t *first, uint32_t *end) {
    const table *right = j->sides[RIGHT];
    const formula *time = j->inequalities[0].operands[RIGHT];
    bool is_backward = j->inequalities[0].sign[0] == '>', is_tied = false;
    uint32_t best = *end;
    for (uint32_t at = *first; at < *end; at++) {
        const value *row = row_at(right, order[at]);
        if (!meets_condition(j, left, row)) continue;
        int later = best == *end ? 0 : compare_values(evaluate(time, row), evaluate(time, row_at(right, order[best])));
        bool ties = best != *end && later == 0;
        if (best != *end && (ties ? order[at] > order[best] : later > 0) != is_backward) {
            is_tied |= ties;
        } else {
            best = at;
            is_tied = ties;
        }
    }
    *first = best;
    if (best < *end) *end = best + 1;
    return right->is_ordered || !is_tied;
}

static bool has_null(const value *values, uint32_t count) {
    return count > 0 && (values->type == DT_NULL || has_null(values + 1, count - 1));
}

/* False when more than `most_pairs` match, or far more must be looked at. */
static bool join_rows(join *j, uint64_t most_pairs) {
    const table *left = j->sides[LEFT], *right = j->sides[RIGHT];
    const table *left_keys = evaluate_all(left, j->keys[LEFT], j->key_count);
    const table *right_keys = evaluate_all(right, j->keys[RIGHT], j->key_count);
    const uint32_t *order = sorted_order(right_keys, NULL);
    bool *right_matched = scratch(right->row_count);
    uint64_t pairs = 0, looks = 0;
    for (uint32_t row = 0; row < left->row_count; row++) {
        const value *key = row_at(left_keys, row);
        uint32_t end = has_null(key, j->key_count) ? 0 : bisect(right_keys, order, key, true);
        uint32_t at = end ? bisect(right_keys, order, key, false) : 0;
        if (j->is_asof &&
            ((looks += end - at) > 50 * most_pairs || !keep_nearest(j, row_at(left, row), order, &at, &end)))
            return false;
        bool matched = false;
        for (; at < end; at++) {
            if (++looks > 50 * most_pairs) return false;
            if (!meets_condition(j, row_at(left, row), row_at(right, order[at]))) continue;
            if (++pairs > most_pairs) return false;
            matched = right_matched[order[at]] = true;
            if (is(j, "semi anti")) break;
            add_pair(j, row_at(left, row), row_at(right, order[at]));
        }
        if (is(j, matched ? "semi" : "left full anti")) add_pair(j, row_at(left, row), NULL);
    }
    for (uint32_t row = 0; row < right->row_count && is(j, "right full"); row++) {
        if (!right_matched[row]) add_pair(j, NULL, row_at(right, row));
    }
    return true;
}

static bool is_column(const table *t, const formula *f) { return find_column(t, f->text) >= 0; }

static void draw_join_keys(dice *d, join *j, settings *arguments) {
    const table *left = j->sides[LEFT], *right = j->sides[RIGHT];
    j->appears_once = !one_in(d, 4);
    for (uint32_t i = 0; i < j->key_count; i++) {
        const formula *key = j->keys[LEFT][i] = any_formula(d, left);
        int namesake = find_column(right, key->text);
        if (namesake >= 0 && right->columns[namesake].type == key->type && !one_in(d, 4)) {
            j->keys[RIGHT][i] = column_formula(right, (uint32_t)namesake);
            if (i > 0 && strcmp(key->text, j->keys[LEFT][0]->text) == 0) j->appears_once = false;
        } else {
            bool mixes_numbers = (key->type == DT_INT64 || key->type == DT_FLOAT64) && one_in(d, 6);
            j->keys[RIGHT][i] = any_column_of(d, right, mixes_numbers ? DT_INT64 + DT_FLOAT64 - key->type : key->type);
            j->appears_once = false;
        }
    }
    for (uint32_t i = 0; i < j->key_count; i++) {
        set(arguments, j->appears_once ? "on" : "left_on", j->keys[LEFT][i]->text);
        if (!j->appears_once) set(arguments, "right_on", j->keys[RIGHT][i]->text);
    }
}

static void draw_inequalities(dice *d, join *j, settings *arguments) {
    const table *left = j->sides[LEFT], *right = j->sides[RIGHT];
    const char *text = "";
    j->is_asof = one_in(d, 3);
    j->inequality_count = j->is_asof ? 1 : 1 + below(d, 2);
    for (uint32_t i = 0; i < j->inequality_count; i++) {
        const formula *ours = column_formula(left, below(d, left->column_count));
        const formula *theirs = any_column_of(d, right, ours->type);
        const char *sign = any_word(d, "<|<=|>|>=");
        j->inequalities[i] = (struct inequality){{ours, theirs}, sign};
        j->is_asof &= is_column(right, theirs);
        text = format("%s%sleft.%s %s %s%s", text, i ? " and " : "", ours->text, sign,
                      is_column(right, theirs) ? "right." : "", theirs->text);
    }
    set(arguments, j->is_asof ? "asof" : "where", text);
}

const step *draw_join(recipe *r, const step *input, const step *other) {
    dice *d = &r->dice;
    step *s = add_step(r, "join", input, other);
    join j = {any_word(d, "inner|inner|left|right|full|semi|anti|cross"), .sides = {input->rows, other->rows}};
    if (widest_row(input->rows) + widest_row(other->rows) > r->memory / 8) return NULL;
    set(&s->arguments, "how", j.how);
    set(&s->arguments, "strategy", any_word(d, "auto|auto|hash|merge|broadcast"));
    j.key_count = is(&j, "cross") || one_in(d, 12) ? 0 : any_size(d, MOST_KEYS);
    draw_join_keys(d, &j, &s->arguments);
    if (!is(&j, "cross") && (j.key_count == 0 || one_in(d, 3))) draw_inequalities(d, &j, &s->arguments);
    name_columns(&j);
    s->rows = j.output;
    return join_rows(&j, UINT64_C(4) * r->most_rows) ? s : NULL;
}

/* Whether no name stands for different types, and with `exactly`, whether each side has all the names. */
static bool columns_agree(const table *left, const table *right, bool exactly) {
    for (uint32_t i = 0; i < right->column_count; i++) {
        int at = find_column(left, right->columns[i].name);
        if (at < 0 ? exactly : left->columns[at].type != right->columns[i].type) return false;
    }
    return !exactly || left->column_count == right->column_count;
}

static const step *conform(recipe *r, const step *other, const table *model, bool exactly) {
    if (columns_agree(model, other->rows, exactly)) return other;
    const formula *formulas[MOST_COLUMNS];
    for (uint32_t i = 0; i < model->column_count; i++) {
        int at = find_column(other->rows, model->columns[i].name);
        bool fits = at >= 0 && other->rows->columns[at].type == model->columns[i].type;
        formulas[i] = fits ? column_formula(other->rows, (uint32_t)at)
                           : any_column_of(&r->dice, other->rows, model->columns[i].type);
    }
    return add_select(r, other, formulas, model->columns, model->column_count);
}

static void append_by_name(table *to, const table *from) {
    int positions[MOST_COLUMNS];
    for (uint32_t i = 0; i < from->column_count; i++) positions[i] = find_column(to, from->columns[i].name);
    for (uint32_t row = 0; row < from->row_count; row++) {
        value *values = add_row(to, NULL);
        for (uint32_t i = 0; i < from->column_count; i++) values[positions[i]] = row_at(from, row)[i];
    }
}

const step *draw_union(recipe *r, const step *input, const step *other) {
    other = conform(r, other, input->rows, one_in(&r->dice, 2));
    step *s = add_step(r, "union", input, other);
    table *rows = table_like(input->rows);
    rows->is_ordered &= other->rows->is_ordered;
    for (const column *c = other->rows->columns; c < other->rows->columns + other->rows->column_count; c++) {
        if (find_column(rows, c->name) < 0) add_column(rows, c->name, c->type);
    }
    append_by_name(rows, input->rows);
    append_by_name(rows, other->rows);
    s->rows = rows;
    return s;
}

const step *draw_set_operation(recipe *r, const step *input, const step *other) {
    other = conform(r, other, input->rows, true);
    if (!is_within_bounds(r, other->rows)) return NULL;
    bool intersects = one_in(&r->dice, 2), all = one_in(&r->dice, 2);
    step *s = add_step(r, intersects ? "intersect" : "except", input, other);
    set(&s->arguments, "all", all ? "true" : "false");
    const table *left = input->rows;
    table *right = table_like(left), *rows = table_like(left);
    append_by_name(right, other->rows);
    const uint32_t *left_order = sorted_order(left, NULL), *right_order = sorted_order(right, NULL);
    for (uint32_t start = 0, end; start < left->row_count; start = end) {
        const value *row = row_at(left, left_order[start]);
        end = bisect(left, left_order, row, true);
        uint32_t here = all ? end - start : 1;
        uint32_t there = bisect(right, right_order, row, true) - bisect(right, right_order, row, false);
        uint32_t common = DT_MIN(here, there);
        for (uint32_t copies = intersects ? common : here - common; copies > 0; copies--) add_row(rows, row);
    }
    rows->is_ordered = false;
    s->rows = rows;
    return s;
}
