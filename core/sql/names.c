/* names.c: see names.h. */
#include "sql/names.h"

#include "base/utf8.h"
#include "sql/lexer.h"

static dt_slice take_name(const char **names) {
    dt_slice name = {*names, 0};
    while (name.data[name.size] && name.data[name.size] != ',') name.size++;
    *names += name.size + (name.data[name.size] == ',');
    return name;
}

dt_slice dt_names_first(const char *names) { return take_name(&names); }

bool dt_names_include(const char *names, dt_slice name) {
    while (*names) {
        dt_slice known = take_name(&names);
        if (known.size == name.size && dt_ascii_equal_ignoring_case(known.data, known.size, name.data, name.size))
            return true;
    }
    return false;
}

void dt_names_offer(const char *names, dt_suggestion *suggestion) {
    while (*names) {
        dt_slice name = take_name(&names);
        if (dt_is_bare_name(name)) dt_suggestion_offer(suggestion, name);
    }
}
