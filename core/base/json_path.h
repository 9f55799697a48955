/* json_path.h: the way to a value inside JSON. A path is $ and steps such as .key, ."a key", [0] and [-1]; or a JSON
 * pointer such as /a/0; or one bare key. */
#ifndef DT_BASE_JSON_PATH_H
#define DT_BASE_JSON_PATH_H

#include "base/json.h"
#include "base/string.h"

/* How the message for a malformed path ends. */
#define DT_JSON_PATH_CURE "write it as $.a[0].b, with no wildcards"

typedef struct dt_json_step {
    dt_slice key; /* Its data is NULL when it selects no member. */
    bool has_index, in_pointer;
    int64_t index;
} dt_json_step;

/* The steps from `at` on. The path's first character says which kind it is. */
typedef struct dt_json_path {
    const char *at, *end;
    char kind;
} dt_json_path;

static inline dt_json_path dt_json_path_of(dt_slice text) {
    char kind = text.size ? text.data[0] : '$';
    return (dt_json_path){text.data + (text.size && kind == '$'), text.data + text.size, kind};
}

/* For a path that has not ended. False when it is malformed. */
bool dt_json_read_step(dt_json_path *path, dt_json_step *next);
bool dt_json_path_is_valid(dt_slice text);
/* Whether the step selects the member with this key. One with escapes needs `scratch`, which may then have failed. */
bool dt_json_step_has_key(const dt_json_step *step, const dt_json_value *key, dt_string *scratch);

#endif
