/* saved.h: datasets and options as JSON. Loading is in the public header. */
#ifndef DT_LOGICAL_SAVED_H
#define DT_LOGICAL_SAVED_H

#include "logical/dataset.h"

/* As an object, in which a key that repeats has a list. */
void dt_options_save(const dt_options *options, dt_string *json);
void dt_option_save(const dt_option *option, dt_string *json); /* Its value alone. */
void dt_dataset_append_json(dt_dataset *dataset, dt_string *json);

#endif
