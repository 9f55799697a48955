/* merge_tree.c: a tree of losers with offset-value codes.
 *
 * A node is one word: the code of the row that lost there, above the number of its input. A code says where a row's
 * digits first differ from those of an earlier row, and gives that digit. A loser is coded against the row that beat
 * it, and a new row against the one before it in its input. So all that meet on the way up from the last winner are
 * coded against that winner, the smaller word wins, and the loser's code stays right. Rows are read only when their
 * codes are equal, which makes long common prefixes and many keys as cheap as one number.
 *
 * The tree lists references to the winners. They are gathered when the list is full or a batch is about to go. */
/* Optimise: kernel */
#include "ops/sort/merge_tree.h"

#include "column/sort_key.h"

enum { INPUT_MASK = DT_MAX_SOURCES - 1, CODES_AT_ONCE = 32, MOST_WINNERS = 512, ROW_FUEL = 40, COMPARISON_FUEL = 40 };

/* Codes, already shifted above the input's number. An earlier difference makes a larger code. */
#define POSITION_SHIFT (DT_DIGIT_BITS + DT_REF_SOURCE_BITS)
#define POSITION_LIMIT ((UINT64_MAX >> POSITION_SHIFT) - 1)
#define CODE_OF_EQUAL UINT64_C(0)
#define CODE_OF_FAR ((uint64_t)DT_MAX_SOURCES) /* The difference lies beyond what a code can say. */
#define CODE_OF_ENDED (~(uint64_t)INPUT_MASK)
#define VACANT_NODE (CODE_OF_ENDED - 1)

typedef struct merge_input {
    uint32_t row, coded_end;       /* The rows after `row` and before `coded_end` have their codes. */
    uint64_t codes[CODES_AT_ONCE]; /* By the row's number, modulo their count. */
    dt_batch *batch;               /* NULL once the input has ended. */
    dt_operator *op;
} merge_input;

typedef struct merge_tree {
    dt_operator op;
    const dt_sort_spec *spec;
    dt_gather gather;
    merge_input *inputs;
    uint64_t *nodes; /* Node 0 is the winner. The parent of input i is node (count + i) / 2. */
    uint32_t count, primed, entered;
    bool winner_needs_batch;
    uint32_t winner_count, winners_gathered;
    uint64_t winners[MOST_WINNERS];
} merge_tree;

static uint64_t code_of(uint64_t position, uint64_t digit) {
    if (position >= POSITION_LIMIT) return CODE_OF_FAR;
    return (POSITION_LIMIT - position) << POSITION_SHIFT | digit << DT_REF_SOURCE_BITS;
}

static dt_key_difference compare(const merge_tree *tree, const dt_batch *a, uint32_t a_row, const dt_batch *b,
                                 uint32_t b_row, dt_fuel *fuel) {
    dt_key_difference difference = dt_find_key_difference(tree->spec->keys, tree->spec->key_count, a, a_row, b, b_row);
    dt_burn(fuel, COMPARISON_FUEL + difference.position);
    return difference;
}

/* Decides between the row at `node` and a rising one by reading them. Leaves the loser there, coded against the
 * winner, and returns the winner with the code that it had. */
static DT_NO_INLINE uint64_t play_by_rows(const merge_tree *tree, uint64_t *node, uint64_t rising, dt_fuel *fuel) {
    bool rising_is_earlier = (rising & INPUT_MASK) < (*node & INPUT_MASK);
    uint64_t earlier = rising_is_earlier ? rising : *node;
    uint64_t later = rising_is_earlier ? *node : rising;
    const merge_input *a = &tree->inputs[earlier & INPUT_MASK];
    const merge_input *b = &tree->inputs[later & INPUT_MASK];
    if (!a->batch || !b->batch) {
        *node = a->batch ? later : earlier;
        return a->batch ? earlier : later;
    }
    dt_key_difference difference = compare(tree, a->batch, a->row, b->batch, b->row, fuel);
    bool earlier_wins = difference.a_digit <= difference.b_digit;
    uint64_t code = code_of(difference.position, DT_MAX(difference.a_digit, difference.b_digit));
    *node = (difference.a_digit == difference.b_digit ? CODE_OF_EQUAL : code) |
            ((earlier_wins ? later : earlier) & INPUT_MASK);
    return earlier_wins ? earlier : later;
}

/* Plays the first row of an input's new batch, which has no code. While the tree is built, it may stop at a vacancy. */
static void enter(merge_tree *tree, uint32_t index, dt_fuel *fuel) {
    uint64_t rising = (tree->inputs[index].batch ? CODE_OF_FAR : CODE_OF_ENDED) | index;
    uint32_t at = (tree->count + index) / 2;
    for (; at > 0 && tree->nodes[at] != VACANT_NODE; at /= 2)
        rising = play_by_rows(tree, &tree->nodes[at], rising, fuel);
    tree->nodes[at] = rising;
}

/* Codes the input's row, which is not its batch's first, and some after it. */
static DT_NO_INLINE void code_rows(const merge_tree *tree, merge_input *input, dt_fuel *fuel) {
    const dt_batch *batch = input->batch;
    uint32_t end = input->coded_end = DT_MIN(input->row + CODES_AT_ONCE, batch->row_count);
    dt_gather_prefetch(&tree->gather, batch, input->row, CODES_AT_ONCE);
    if (!tree->spec->key_count) return; /* The codes stay CODE_OF_EQUAL. */
    const dt_sort_key key = tree->spec->keys[0];
    const dt_vector vector = *batch->columns[key.column];
    bool are_integers = !vector.validity && vector.type != DT_FLOAT64 && !dt_type_is_view(vector.type);
    uint64_t previous = dt_key_digit(key, &vector, input->row - 1, 0);
    for (uint32_t row = input->row; row < end; row++) {
        uint64_t digit = dt_key_digit(key, &vector, row, 0);
        uint64_t code = code_of(0, digit);
        if (digit == previous && are_integers && vector.words[row - 1] != vector.words[row]) {
            code = code_of(1, dt_key_digit(key, &vector, row, DT_DIGIT_BYTES));
        } else if (digit == previous && are_integers && tree->spec->key_count == 1) {
            code = CODE_OF_EQUAL;
        } else if (digit == previous) {
            dt_key_difference at = compare(tree, batch, row - 1, batch, row, fuel);
            code = at.a_digit == at.b_digit ? CODE_OF_EQUAL : code_of(at.position, at.b_digit);
        }
        input->codes[row % CODES_AT_ONCE] = code;
        previous = digit;
    }
}

/* Lists winners until there are enough, or the last one was the last of its batch. */
static void list_winners(merge_tree *tree, dt_fuel *fuel) {
    uint64_t *nodes = tree->nodes;
    uint32_t index = nodes[0] & INPUT_MASK;
    uint32_t most = (uint32_t)DT_MIN(MOST_WINNERS, tree->gather.rows_left);
    uint32_t count = 0;
    do {
        merge_input *input = &tree->inputs[index];
        tree->winners[count++] = dt_ref(index, input->row++);
        if (DT_UNLIKELY(input->row == input->coded_end)) {
            tree->winner_needs_batch = input->row == input->batch->row_count;
            if (tree->winner_needs_batch) break;
            code_rows(tree, input, fuel);
        }
        uint64_t rising = input->codes[input->row % CODES_AT_ONCE];
        if (rising == CODE_OF_EQUAL) continue; /* It beats all that its twin did. */
        rising |= index;
        for (uint32_t at = (tree->count + index) / 2; at > 0; at /= 2) {
            uint64_t waiting = nodes[at];
            if (DT_UNLIKELY((waiting ^ rising) <= INPUT_MASK) && waiting > INPUT_MASK) {
                rising = play_by_rows(tree, &nodes[at], rising, fuel);
            } else {
                nodes[at] = DT_MAX(waiting, rising);
                rising = DT_MIN(waiting, rising);
            }
        }
        index = rising & INPUT_MASK;
    } while (count < most && dt_fuel_remains(fuel));
    nodes[0] = index;
    tree->winner_count = count;
    tree->winners_gathered = 0;
    dt_burn(fuel, (uint64_t)count * ROW_FUEL);
}

static dt_poll fetch_batch(merge_tree *tree, uint32_t index, dt_fuel *fuel) {
    merge_input *input = &tree->inputs[index];
    dt_batch_free(input->batch);
    input->batch = NULL;
    dt_batch *batch;
    dt_poll poll = dt_pull(input->op, fuel, &batch);
    if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
    input->batch = batch;
    input->row = 0;
    input->coded_end = 1;
    if (!dt_batch_flatten(batch)) return dt_poll_no_memory(tree->op.context);
    dt_gather_set_source(&tree->gather, index, batch);
    dt_burn(fuel, UINT64_C(200) * batch->column_count);
    return DT_POLL_READY;
}

dt_poll dt_merge_tree_prime(dt_operator *op, dt_fuel *fuel) {
    merge_tree *tree = (merge_tree *)op;
    for (; tree->primed < tree->count; tree->primed++) {
        dt_poll poll = fetch_batch(tree, tree->primed, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_READY;
}

/* A lone input's batches are handed on as they are. */
static dt_poll pass_on(merge_tree *tree, dt_fuel *fuel, dt_batch **out) {
    merge_input *input = &tree->inputs[0];
    *out = input->batch;
    input->batch = NULL;
    dt_poll poll = *out ? DT_POLL_READY : dt_pull(input->op, fuel, out);
    if (poll != DT_POLL_READY) return poll;
    (*out)->row_count = (uint32_t)DT_MIN((*out)->row_count, tree->gather.rows_left);
    tree->gather.rows_left -= (*out)->row_count;
    return DT_POLL_READY;
}

/* Does the one thing that is due. DONE when every input has ended. */
static dt_poll advance(merge_tree *tree, dt_fuel *fuel) {
    uint32_t winner = tree->nodes[0] & INPUT_MASK;
    if (tree->entered < tree->count) {
        enter(tree, tree->entered++, fuel);
    } else if (tree->winners_gathered < tree->winner_count) {
        uint32_t first = tree->winners_gathered;
        uint32_t taken;
        if (!dt_gather_add(&tree->gather, tree->winners + first, tree->winner_count - first, &taken, fuel)) {
            return dt_poll_no_memory(tree->op.context);
        }
        tree->winners_gathered += taken;
    } else if (tree->winner_needs_batch) {
        dt_poll poll = fetch_batch(tree, winner, fuel);
        if (poll != DT_POLL_READY) return poll;
        tree->winner_needs_batch = false;
        enter(tree, winner, fuel);
    } else if (tree->inputs[winner].batch) {
        list_winners(tree, fuel);
    } else {
        return DT_POLL_DONE;
    }
    return DT_POLL_READY;
}

static dt_poll merge_tree_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    merge_tree *tree = (merge_tree *)op;
    if (!tree->count || !tree->gather.rows_left) return DT_POLL_DONE;
    dt_poll poll = dt_merge_tree_prime(op, fuel);
    if (poll == DT_POLL_READY && tree->count == 1) return pass_on(tree, fuel, out);
    while (poll == DT_POLL_READY && !tree->gather.full) {
        poll = dt_fuel_remains(fuel) ? advance(tree, fuel) : DT_POLL_YIELD;
    }
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    *out = dt_gather_take(&tree->gather);
    return *out ? DT_POLL_READY : DT_POLL_DONE;
}

static void merge_tree_clear(dt_operator *op) {
    merge_tree *tree = (merge_tree *)op;
    dt_batch_list batches = {0};
    for (uint32_t i = 0; i < tree->count; i++) {
        if (tree->inputs[i].batch) dt_batch_list_push(&batches, tree->inputs[i].batch);
        dt_operator_free(tree->inputs[i].op);
    }
    dt_discard(op->context, &batches);
    dt_gather_clear(&tree->gather);
    dt_free(tree->inputs);
    dt_free(tree->nodes);
}

dt_operator *dt_merge_tree_new(dt_context *context, const dt_sort_spec *spec, uint32_t capacity) {
    static const dt_operator_class methods = {.next = merge_tree_next, .clear = merge_tree_clear};
    assert(capacity <= DT_MAX_SOURCES);
    merge_tree *tree = dt_operator_new(context, &methods, sizeof *tree, NULL, NULL);
    if (!tree) return NULL;
    tree->spec = spec;
    tree->inputs = dt_alloc(context->memory, capacity * sizeof *tree->inputs);
    tree->nodes = dt_alloc(context->memory, capacity * sizeof *tree->nodes);
    if (tree->inputs && tree->nodes &&
        dt_gather_init(&tree->gather, context, spec->schema, capacity, context->batch_bytes, spec->limit)) {
        return &tree->op;
    }
    dt_operator_free(&tree->op);
    return NULL;
}

void dt_merge_tree_add(dt_operator *op, dt_operator *input) {
    merge_tree *tree = (merge_tree *)op;
    tree->nodes[tree->count] = VACANT_NODE;
    tree->inputs[tree->count++] = (merge_input){.op = input};
}

void dt_merge_tree_set_batch_bytes(dt_operator *op, size_t bytes) { ((merge_tree *)op)->gather.max_bytes = bytes; }
