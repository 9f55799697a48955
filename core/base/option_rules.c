/* option_rules.c: checking options against their rules, and reading them as the kind that a rule asks for. */
#include "base/options.h"

#include "base/number.h"
#include "base/utf8.h"

/* Takes the first word off "a|b|c". */
static dt_slice next_choice(const char **choices) {
    dt_slice word = {*choices, strcspn(*choices, "|")};
    *choices += word.size + (word.data[word.size] == '|');
    return word;
}

static int find_choice(dt_slice text, const char *choices) {
    for (int position = 0; *choices; position++) {
        dt_slice word = next_choice(&choices);
        if (dt_ascii_equal_ignoring_case(text.data, text.size, word.data, word.size)) return position;
    }
    return -1;
}

static bool read_bool(const dt_option *option, bool *value) {
    int position = find_choice(option->text, "false|true|off|on|no|yes|0|1");
    *value = option->kind == DT_OPTION_BOOL ? option->integer != 0 : position % 2 == 1;
    return option->kind == DT_OPTION_BOOL || position >= 0;
}

static bool read_float(const dt_option *option, double *value) {
    *value = option->kind == DT_OPTION_INT ? (double)option->integer : option->real;
    if (option->kind == DT_OPTION_TEXT) return dt_parse_float64(option->text.data, option->text.size, value);
    return option->kind == DT_OPTION_INT || option->kind == DT_OPTION_FLOAT;
}

static bool fits_int64(double value) { return value >= -0x1p63 && value < 0x1p63; }

static bool read_int(const dt_option *option, int64_t *value) {
    *value = option->integer;
    if (option->kind == DT_OPTION_INT) return true;
    if (dt_parse_int64(option->text.data, option->text.size, value) == DT_NUMBER_OK) return true;
    double real;
    if (!read_float(option, &real) || !fits_int64(real)) return false;
    *value = (int64_t)real;
    return (double)*value == real;
}

/* "64MB", "1.5 GiB", "512k": every unit is binary. */
static bool read_size(const dt_option *option, int64_t *bytes) {
    if (read_int(option, bytes)) return true;
    dt_slice text = option->text;
    size_t digits = strspn(text.data, "0123456789.");
    size_t unit_at = digits + strspn(text.data + digits, " ");
    dt_slice unit = {text.data + unit_at, text.size - unit_at};
    int position = dt_slice_is_in_any_case(unit, "b") ? -3 : find_choice(unit, "k|kb|kib|m|mb|mib|g|gb|gib|t|tb|tib");
    double amount;
    if (position == -1 || !dt_parse_float64(text.data, digits, &amount)) return false;
    amount *= (double)(UINT64_C(1) << 10 * (position / 3 + 1));
    if (!fits_int64(amount)) return false;
    *bytes = (int64_t)amount;
    return true;
}

static bool follows(const dt_option *option, const dt_option_rule *rule) {
    bool flag;
    int64_t integer;
    double real;
    switch (rule->kind) {
    case DT_OPTION_BOOL: return read_bool(option, &flag);
    case DT_OPTION_INT: return read_int(option, &integer) && integer >= rule->min && integer <= rule->max;
    case DT_OPTION_SIZE: return read_size(option, &integer) && integer >= rule->min && integer <= rule->max;
    case DT_OPTION_FLOAT: return read_float(option, &real);
    case DT_OPTION_CHOICE: return find_choice(option->text, rule->choices) >= 0;
    case DT_OPTION_SPAN: return option->kind == DT_OPTION_TEXT || read_float(option, &real);
    case DT_OPTION_ANY: return true;
    case DT_OPTION_NULL:
    case DT_OPTION_TEXT:
    case DT_OPTION_GROUP: break;
    }
    return option->kind == rule->kind;
}

static void append_expected(const dt_option_rule *rule, dt_error *error) {
    if (rule->kind == DT_OPTION_INT) {
        dt_error_append(error, "a whole number from %lld", (long long)rule->min);
        if (rule->max < INT64_MAX) dt_error_append(error, " to %lld", (long long)rule->max);
    } else if (rule->kind == DT_OPTION_SIZE) {
        dt_error_append(error, "a size such as \"64MB\"");
        if (rule->min > 0) dt_error_append(error, ", of at least %s", dt_spell_size((uint64_t)rule->min).text);
        if (rule->max < INT64_MAX) dt_error_append(error, ", up to %s", dt_spell_size((uint64_t)rule->max).text);
    } else if (rule->kind == DT_OPTION_SPAN) {
        dt_error_append(error, "a number, or an interval such as \"5 minutes\"");
    } else if (rule->kind == DT_OPTION_CHOICE) {
        for (const char *choices = rule->choices; *choices;) {
            dt_slice word = next_choice(&choices);
            dt_error_append(error, "%s%s",
                            word.data == rule->choices ? ""
                            : *choices                 ? ", "
                                                       : " or ",
                            dt_quote(word).text);
        }
    } else {
        static const char *const kinds[] = {"nothing", "true or false", "", "a number", "text", "a table of keys"};
        dt_error_append(error, "%s", kinds[rule->kind]);
    }
}

static void append_found(const dt_option *option, dt_error *error) {
    char number[DT_NUMBER_TEXT_MAX];
    if (option->kind == DT_OPTION_TEXT) {
        dt_error_append(error, "%s", dt_quote(option->text).text);
    } else if (option->kind == DT_OPTION_INT) {
        dt_error_append(error, "%lld", (long long)option->integer);
    } else if (option->kind == DT_OPTION_FLOAT) {
        dt_error_append(error, "%.*s", (int)dt_format_float64(option->real, number), number);
    } else if (option->kind == DT_OPTION_BOOL) {
        dt_error_append(error, option->integer ? "true" : "false");
    } else {
        dt_error_append(error, option->kind == DT_OPTION_GROUP ? "a table" : "null");
    }
}

static const dt_option_rule *find_rule(const dt_option_rule *const *tables, dt_slice key) {
    for (; *tables; tables++) {
        for (const dt_option_rule *rule = *tables; rule->key; rule++) {
            size_t stem = strcspn(rule->key, "*");
            if (rule->key[stem] ? strncmp(key.data, rule->key, stem) == 0 : dt_slice_is(key, rule->key)) return rule;
        }
    }
    return NULL;
}

static dt_status fail_unknown(const dt_option_rule *const *tables, dt_slice key, const char *owner, dt_error *error) {
    dt_suggestion suggestion = {.wrong = key};
    for (const dt_option_rule *const *table = tables; *table; table++) {
        for (const dt_option_rule *rule = *table; rule->key; rule++) {
            dt_suggestion_offer(&suggestion, dt_slice_of(rule->key));
        }
    }
    dt_fail(error, DT_BAD_OPTION, "%s: unknown option %s", owner, dt_quote(key).text);
    if (dt_suggestion_append(&suggestion, error)) return DT_BAD_OPTION;
    const char *separator = "; the options are ";
    for (; *tables; tables++) {
        for (const dt_option_rule *rule = *tables; rule->key; rule++, separator = ", ") {
            dt_error_append(error, "%s%s", separator, rule->key);
        }
    }
    return DT_BAD_OPTION;
}

dt_status dt_options_check(const dt_options *options, const dt_option_rule *const *tables, const char *owner,
                           dt_error *error) {
    dt_status status = dt_options_check_whole(options, error);
    if (status != DT_OK) return status;
    for (const dt_option *option = dt_options_first(options, NULL); option; option = option->next) {
        const dt_option_rule *rule = find_rule(tables, option->key);
        if (!rule) return fail_unknown(tables, option->key, owner, error);
        if (follows(option, rule)) continue;
        dt_fail(error, DT_BAD_OPTION, "%s: `%s` must be ", owner, rule->key);
        append_expected(rule, error);
        dt_error_append(error, ", not ");
        append_found(option, error);
        return DT_BAD_OPTION;
    }
    return DT_OK;
}

bool dt_options_bool(const dt_options *options, const char *key, bool otherwise) {
    const dt_option *option = dt_options_last(options, key);
    bool value;
    return option && read_bool(option, &value) ? value : otherwise;
}

int64_t dt_options_int(const dt_options *options, const char *key, int64_t otherwise) {
    const dt_option *option = dt_options_last(options, key);
    int64_t value;
    return option && read_size(option, &value) ? value : otherwise;
}

double dt_options_float(const dt_options *options, const char *key, double otherwise) {
    const dt_option *option = dt_options_last(options, key);
    double value;
    return option && read_float(option, &value) ? value : otherwise;
}

dt_slice dt_options_text(const dt_options *options, const char *key, const char *otherwise) {
    const dt_option *option = dt_options_last(options, key);
    if (option && option->kind == DT_OPTION_TEXT) return option->text;
    return otherwise ? dt_slice_of(otherwise) : (dt_slice){0};
}

int dt_options_choice(const dt_options *options, const char *key, const char *choices, int otherwise) {
    const dt_option *option = dt_options_last(options, key);
    int position = option ? find_choice(option->text, choices) : -1;
    return position >= 0 ? position : otherwise;
}

/* The options' own spelling of a host's key, which is zero-terminated, or NULL if they do not have it. */
static const char *find_key(const dt_options *options, const char *key, size_t key_size) {
    dt_slice wanted = dt_slice_from_host(key, key_size);
    const dt_option *option = dt_options_first(options, NULL);
    while (option && !dt_slice_equals(option->key, wanted)) option = option->next;
    return option ? option->key.data : NULL;
}

const char *dt_options_get_text(const dt_options *options, const char *key, size_t key_size, size_t *size) {
    key = find_key(options, key, key_size);
    const dt_option *option = key ? dt_options_last(options, key) : NULL;
    dt_slice text = option && option->kind == DT_OPTION_TEXT ? option->text : (dt_slice){0};
    if (size) *size = text.size;
    return text.data;
}

int64_t dt_options_get_int64(const dt_options *options, const char *key, size_t key_size, int64_t otherwise) {
    key = find_key(options, key, key_size);
    return key ? dt_options_int(options, key, otherwise) : otherwise;
}

double dt_options_get_float64(const dt_options *options, const char *key, size_t key_size, double otherwise) {
    key = find_key(options, key, key_size);
    return key ? dt_options_float(options, key, otherwise) : otherwise;
}

const char *dt_options_key(const dt_options *options, uint32_t position, size_t *size) {
    const dt_option *option = dt_options_first(options, NULL);
    while (option && position--) option = option->next;
    if (size) *size = option ? option->key.size : 0;
    return option ? option->key.data : NULL;
}
