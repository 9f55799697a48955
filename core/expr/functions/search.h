/* search.h: finding one text in another, in linear time. */
#ifndef DT_EXPR_FUNCTIONS_SEARCH_H
#define DT_EXPR_FUNCTIONS_SEARCH_H

#include "base/slice.h"

/* The first place from `at` to `end` that has `needle`, or NULL. The text must have its slack (DT_TEXT_SLACK). */
const char *dt_search(const char *at, const char *end, dt_slice needle);

#endif
