/* names.h: lists of names with commas between, as the tables of this folder have them. */
#ifndef DT_SQL_NAMES_H
#define DT_SQL_NAMES_H

#include "base/error.h"

dt_slice dt_names_first(const char *names);
/* In any letter case. */
bool dt_names_include(const char *names, dt_slice name);
/* Offers those that a user can write as a call. */
void dt_names_offer(const char *names, dt_suggestion *suggestion);

#endif
