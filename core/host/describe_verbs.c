/* describe_verbs.c: the table of verbs as JSON, from which a binding makes its methods and its help. */
#include "host/host_text.h"
#include "logical/verbs.h"

static void append_member(dt_string *json, const char *name, const char *text) {
    if (!text) return;
    dt_string_format(json, ",\"%s\":", name);
    dt_string_append_json(json, dt_slice_of(text));
}

static void append_verb(dt_string *json, const dt_verb *verb) {
    static const char *const kinds[] = {"null",  "bool", "int",    "float", "text",
                                        "group", "size", "choice", "span",  "any"};
    _Static_assert(DT_COUNT_OF(kinds) == DT_OPTION_ANY + 1, "each kind of option has a name");
    dt_string_format(json, "{\"name\":\"%s\",\"inputs\":%u", verb->name, (unsigned)verb->input_count);
    append_member(json, "required", verb->required);
    append_member(json, "signature", verb->signature);
    append_member(json, "usage", verb->usage);
    append_member(json, "help", verb->help);
    dt_string_append_text(json, ",\"keys\":[");
    const char *separator = "";
    for (const dt_option_rule *const *table = verb->rules; *table; table++) {
        for (const dt_option_rule *rule = *table; rule->key; rule++, separator = ",") {
            dt_string_format(json, "%s{\"name\":\"%s\",\"kind\":\"%s\"", separator, rule->key, kinds[rule->kind]);
            append_member(json, "choices", rule->choices);
            dt_string_append_text(json, "}");
        }
    }
    dt_string_append_text(json, "]}");
}

dt_status dt_describe_verbs(char *json, size_t capacity, size_t *size, dt_error *error) {
    dt_string text = dt_host_text_new();
    for (size_t i = 0; dt_verb_at(i); i++) {
        dt_string_append_text(&text, i ? "," : "[");
        append_verb(&text, dt_verb_at(i));
    }
    dt_string_append_text(&text, "]");
    return dt_host_text_hand_over(&text, json, capacity, size, error);
}
