/* inference.h: why a reader gave a column its type, where the file leaves room for another.
 *
 * It travels with the column through a plan, and belongs to the source. The planner notes in it what the job does with
 * the column. If that calls for the other reading, planning fails, the source changes the type, and planning is
 * repeated. */
#ifndef DT_COLUMN_INFERENCE_H
#define DT_COLUMN_INFERENCE_H

#include "base/error.h"

typedef enum dt_inference_kind {
    DT_INFERRED_PLAINLY,       /* Text. The reason, if there is one, only explains an error. */
    DT_INFERRED_TYPED,         /* Numbers, dates or booleans, which can be read by their spelling instead. */
    DT_INFERRED_STRAYS,        /* Text, because of a few cells. */
    DT_INFERRED_AMBIGUOUS,     /* Text, because it has two readings. */
    DT_INFERRED_QUOTED_CODES,  /* Text, because its values are in quotes. They sort alike as text and as values. */
    DT_INFERRED_QUOTED_VALUES, /* The same, but they sort differently. */
} dt_inference_kind;

typedef struct dt_inference {
    const char *reason; /* With the place and the cure, or NULL. */
    dt_inference_kind kind;
    bool is_surprising; /* Any job that uses the column is warned. */
    /* How a Parquet file stored the column, so that it is written back alike (format/parquet/parquet.h). Or empty. */
    dt_slice stored_as;
    /* The planner's: */
    bool is_ordered, is_disputed;
} dt_inference;

/* Each of these accepts NULL, which stands for a column whose type is beyond doubt. */

/* For a job that orders by the column. It fails with DT_BAD_EXPRESSION if the order of its text would be wrong. */
dt_status dt_inference_allows_order(dt_inference *inference, dt_error *error);
/* For a job that converts the column to another type. */
dt_status dt_inference_allows_cast(const dt_inference *inference, dt_error *error);
/* For an error that the column's type may have caused: adds the reason, and disputes a type that quotes decided. */
void dt_inference_explain(dt_inference *inference, dt_error *error);
/* For a column that must match text. */
void dt_inference_ask_for_spelling(dt_inference *inference);
/* What a job that uses the column is to be told, or NULL. */
const char *dt_inference_warning(const dt_inference *inference);
/* For a column whose values come from two others: the one that has more to say. */
dt_inference *dt_inference_of_either(dt_inference *a, dt_inference *b);
/* For a column whose values are made from another's, and so may not fit the way that those were stored. */
static inline dt_inference *dt_inference_of_changed(dt_inference *inference) {
    return dt_inference_of_either(inference, NULL);
}

#endif
