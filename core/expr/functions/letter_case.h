/* letter_case.h: which letters are the same but for their case, by Unicode's simple case folding. */
#ifndef DT_EXPR_FUNCTIONS_LETTER_CASE_H
#define DT_EXPR_FUNCTIONS_LETTER_CASE_H

#include "base/compiler.h"

/* `count` letters from `first` on, `stride` apart, and their partners. */
typedef struct dt_case_run {
    uint32_t first, partner, count, stride;
} dt_case_run;

/* Each gives its runs in turn, from index 0, and then false. The first has capitals with their small letters, and the
 * second the further forms of a letter, each with one of its pair. */
bool dt_case_pairs(size_t index, dt_case_run *run);
bool dt_case_variants(size_t index, dt_case_run *run);

#endif
