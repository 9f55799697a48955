/* glob.h: matching paths against shell patterns, whatever the locale. */
#ifndef DT_STORAGE_GLOB_H
#define DT_STORAGE_GLOB_H

#include "base/slice.h"

bool dt_glob_has_wildcard(dt_slice pattern);
/* `*` is any characters, `?` is one, and `[a-z]` or `[!a-z]` is one of a set. None of them matches a slash, or the dot
 * that starts a name. A part that is `**` stands for any number of folders. */
bool dt_glob_matches(dt_slice pattern, dt_slice path);
/* Removes the first part of a path, with the slash after it, and returns that part. */
dt_slice dt_path_take_part(dt_slice *path);

#endif
