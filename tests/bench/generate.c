/* generate.c: writes one of the benchmark's tables to standard output as CSV, the same on every run.
 * The group-by and join tables have the columns and cardinalities of the H2O / DuckDB Labs db-benchmark. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_GROUPS = 100, JOIN_KEYS = 3, SKEW_KEYS = 1000000, VOCABULARY = 100000 };

/* Marsaglia's xorshift, with Vigna's final multiplication. */
static uint64_t random_state = 0x646f76657461696cU;

static uint64_t random_bits(void) {
    random_state ^= random_state >> 12;
    random_state ^= random_state << 25;
    random_state ^= random_state >> 27;
    return random_state * 0x2545f4914f6cdd1dU;
}

/* Uniform from 1 to `limit`. */
static uint32_t roll(uint32_t limit) { return 1 + (uint32_t)((random_bits() >> 32) * limit >> 32); }

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory) return memory;
    perror("generate");
    exit(EXIT_FAILURE);
}

/* `count` values in random order that cover 0 to `distinct` - 1 evenly. */
static uint32_t *shuffled(uint32_t count, uint32_t distinct) {
    uint32_t *values = allocate(count, sizeof *values);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = roll(i + 1) - 1;
        values[i] = values[other];
        values[other] = i % distinct;
    }
    return values;
}

/* From 0 up to 100, with six decimals. */
static void print_measure(char end) {
    uint32_t millionths = roll(100000000) - 1;
    printf("%u.%06u%c", millionths / 1000000, millionths % 1000000, end);
}

static void print_letters(uint32_t count, char end) {
    for (uint32_t i = 0; i < count; i++) putchar('a' - 1 + (int)roll(26));
    putchar(end);
}

static void write_groupby(uint32_t rows) {
    uint32_t many = larger(1, rows / FEW_GROUPS);
    const uint32_t limits[8] = {FEW_GROUPS, FEW_GROUPS, many, FEW_GROUPS, FEW_GROUPS, many, 5, 15};
    puts("id1,id2,id3,id4,id5,id6,v1,v2,v3");
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t v[8];
        for (int i = 0; i < 8; i++) v[i] = roll(limits[i]);
        printf("id%03u,id%03u,id%010u,%u,%u,%u,%u,%u,", v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
        print_measure('\n');
    }
}

/* A table with `keys` integer keys, the last of them unique, and their twins as text. Each key has a pool of
 * values a tenth larger than one table uses: the left table draws on its start and the right ones on its end,
 * so that 90% match. */
static void write_join(uint32_t left_rows, int keys, int is_right, const char *header) {
    const uint32_t distinct[JOIN_KEYS] = {larger(10, left_rows / 1000000), larger(10, left_rows / 1000), left_rows};
    uint32_t rows = distinct[keys - 1], *pools[JOIN_KEYS], *columns[JOIN_KEYS];
    for (int k = 0; k < keys; k++) { /* The pools come first, so that every table gets the same ones. */
        uint32_t size = distinct[k] + distinct[k] / 10;
        pools[k] = shuffled(size, size);
    }
    random_state += (uint64_t)is_right;
    for (int k = 0; k < keys; k++) {
        uint32_t offset = is_right ? distinct[k] / 10 : 0;
        columns[k] = shuffled(rows, distinct[k]);
        for (uint32_t row = 0; row < rows; row++) columns[k][row] = 1 + pools[k][offset + columns[k][row]];
        free(pools[k]);
    }
    puts(header);
    for (uint32_t row = 0; row < rows; row++) {
        for (int k = 0; k < keys; k++) printf("%u,", columns[k][row]);
        for (int k = 0; k < keys; k++) printf("id%u,", columns[k][row]);
        print_measure('\n');
    }
    for (int k = 0; k < keys; k++) free(columns[k]);
}

static void write_left(uint32_t rows) { write_join(rows, 3, 0, "id1,id2,id3,id4,id5,id6,v1"); }
static void write_small(uint32_t rows) { write_join(rows, 1, 1, "id1,id4,v2"); }
static void write_medium(uint32_t rows) { write_join(rows, 2, 1, "id1,id2,id4,id5,v2"); }
static void write_big(uint32_t rows) { write_join(rows, 3, 1, "id1,id2,id3,id4,id5,id6,v2"); }

static void write_sort(uint32_t rows) {
    puts("k,s,v,payload");
    for (uint32_t row = 0; row < rows; row++) {
        printf("%" PRIu64 ",", random_bits() >> 1);
        print_letters(10, ',');
        print_measure(',');
        print_letters(15 + roll(9), '\n');
    }
}

/* A rank from 1 to SKEW_KEYS with a chance proportional to rank^-1.2, by Devroye's rejection method. */
static uint32_t zipf_rank(void) {
    const double shape = 0.2, bound = pow(2, shape);
    for (;;) {
        double u = roll(UINT32_MAX) / (double)UINT32_MAX, v = roll(UINT32_MAX) / (double)UINT32_MAX;
        double rank = floor(pow(u, -1 / shape)), ratio = pow(1 + 1 / rank, shape);
        if (rank <= SKEW_KEYS && v * rank * (ratio - 1) / (bound - 1) <= ratio / bound) return (uint32_t)rank;
    }
}

/* The hottest key has about 19% of the rows. */
static void write_skew(uint32_t rows) {
    uint32_t *keys = shuffled(SKEW_KEYS, SKEW_KEYS);
    puts("k,s,v");
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t key = 1 + keys[zipf_rank() - 1];
        printf("%u,id%010u,", key, key);
        print_measure('\n');
    }
    free(keys);
}

/* Lines of 5 to 15 words, with no header. A word's chance is about inverse to its rank, and common ones are short. */
static void write_words(uint32_t rows) {
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t left = 4 + roll(11); left > 0; left--) {
            for (uint32_t rank = (uint32_t)pow(VOCABULARY, roll(UINT32_MAX) / 0x1p32); rank > 0; rank /= 26) {
                putchar('a' + (int)(rank % 26));
                putchar('a' + (int)(rank % 23));
            }
            putchar(left > 1 ? ' ' : '\n');
        }
    }
}

static const struct {
    const char *name;
    void (*write)(uint32_t rows);
} tables[] = {
    {"groupby", write_groupby}, {"left", write_left}, {"small", write_small}, {"medium", write_medium},
    {"big", write_big},         {"sort", write_sort}, {"skew", write_skew},   {"words", write_words},
};

int main(int argc, char **argv) {
    long long rows = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (rows < 10 || rows > INT32_MAX || strcmp(argv[1], tables[i].name) != 0) continue;
        tables[i].write((uint32_t)rows);
        if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_SUCCESS;
        perror("generate");
        return EXIT_FAILURE;
    }
    fputs("usage: generate TABLE ROWS, with 10 to 2^31 - 1 rows; a join table takes the left table's ROWS\n", stderr);
    return 2;
}
