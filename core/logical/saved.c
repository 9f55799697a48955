/* saved.c: a dataset as JSON, and back. docs/formats.md specifies it. */
#include "logical/saved.h"

#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"

enum { PLAN_VERSION = 1 };

/* ---- Saving ---- */

static void save_text(dt_slice text, dt_string *json) {
    if (dt_utf8_is_valid(text.data, text.size)) {
        dt_string_append_json(json, text);
        return;
    }
    dt_string_append_text(json, "{\"$bytes\":\"");
    for (size_t i = 0; i < text.size; i++) dt_string_format(json, "%02x", (uint8_t)text.data[i]);
    dt_string_append_text(json, "\"}");
}

void dt_option_save(const dt_option *option, dt_string *json) {
    bool is_finite = option->real - option->real == 0;
    switch (option->kind) {
    case DT_OPTION_BOOL: dt_string_append_text(json, option->integer ? "true" : "false"); break;
    case DT_OPTION_INT: dt_string_append_int(json, option->integer); break;
    case DT_OPTION_FLOAT:
        dt_string_append_text(json, is_finite ? "" : "{\"$float\":\"");
        dt_string_append_float(json, option->real);
        dt_string_append_text(json, is_finite ? "" : "\"}");
        break;
    case DT_OPTION_TEXT: save_text(option->text, json); break;
    case DT_OPTION_GROUP: dt_options_save(option->group, json); break;
    default: dt_string_append_text(json, "null");
    }
}

static const dt_option *next_with_key(const dt_option *option, dt_slice key) {
    while (option && !dt_slice_equals(option->key, key)) option = option->next;
    return option;
}

/* A key of the user's that starts with $ gets another, so that it cannot pass for a tag. */
static void save_key(dt_slice key, dt_string *json) {
    size_t start = json->size;
    bool needs_escape = key.size && key.data[0] == '$';
    dt_string_append_text(json, needs_escape ? "\"" : "");
    dt_string_append_json(json, key);
    if (needs_escape && !json->failed) json->data[start + 1] = '$';
    dt_string_append_text(json, ":");
}

void dt_options_save(const dt_options *options, dt_string *json) {
    const dt_option *first = dt_options_first(options, NULL);
    dt_string_append_text(json, "{");
    for (const dt_option *option = first; option; option = option->next) {
        if (next_with_key(first, option->key) != option) continue;
        dt_string_append_text(json, option == first ? "" : ",");
        save_key(option->key, json);
        bool is_list = next_with_key(option->next, option->key) != NULL;
        for (const dt_option *item = option; item; item = next_with_key(item->next, option->key)) {
            dt_string_append_text(json, item != option ? "," : is_list ? "[" : "");
            dt_option_save(item, json);
        }
        dt_string_append_text(json, is_list ? "]" : "");
    }
    dt_string_append_text(json, "}");
}

typedef struct dataset_list {
    dt_arena arena;
    dt_dataset **items;
    uint32_t count;
} dataset_list;

static bool list_dataset(dataset_list *list, dt_dataset *dataset) {
    dt_dataset **items = dt_arena_extend(&list->arena, list->items, list->count, sizeof *items);
    if (!items) return false;
    items[list->count++] = dataset;
    list->items = items;
    return true;
}

/* Saves its inputs first, unless they have been, and returns its number. */
static uint32_t save_node(dt_dataset *dataset, dataset_list *saved, dt_string *json) {
    for (uint32_t i = 0; i < saved->count; i++) {
        if (saved->items[i] == dataset) return i;
    }
    uint32_t inputs[2];
    uint32_t input_count = 0;
    for (; input_count < 2 && dataset->inputs[input_count] && !json->failed; input_count++) {
        inputs[input_count] = save_node(dataset->inputs[input_count], saved, json);
    }
    dt_string_format(json, "%s{\"verb\":\"%s\",\"inputs\":[", saved->count ? "," : "", dataset->verb->name);
    for (uint32_t i = 0; i < input_count; i++) dt_string_format(json, "%s%u", i ? "," : "", (unsigned)inputs[i]);
    dt_string_append_text(json, "],\"arguments\":");
    dt_options_save(dataset->arguments, json);
    dt_string_append_text(json, "}");
    json->failed |= !list_dataset(saved, dataset);
    return saved->count - 1;
}

void dt_dataset_append_json(dt_dataset *dataset, dt_string *json) {
    dataset_list saved = {.arena = {.memory = json->memory}};
    dt_string_format(json, "{\"dovetail_plan\":%d,\"nodes\":[", PLAN_VERSION);
    save_node(dataset, &saved, json);
    dt_string_append_text(json, "]}");
    dt_arena_clear(&saved.arena);
}

dt_status dt_dataset_save(dt_dataset *dataset, char *json, size_t capacity, size_t *size, dt_error *error) {
    if (!dataset || !size) return dt_fail(error, DT_MISUSE, "there is no dataset to save, or no place for its size");
    dt_string text = {.memory = dt_memory_new(dt_options_allocator(dataset->arguments), SIZE_MAX, false)};
    if (text.memory) dt_dataset_append_json(dataset, &text);
    bool failed = !text.memory || text.failed;
    *size = text.size;
    if (!failed && json && text.size <= capacity) memcpy(json, text.data, text.size);
    dt_string_clear(&text);
    dt_memory_release(text.memory);
    return failed              ? dt_fail(error, DT_NO_MEMORY, "out of memory while saving a plan")
           : *size <= capacity ? DT_OK
                               : DT_AGAIN;
}

/* ---- Loading ---- */

typedef struct loader {
    const dt_allocator *allocator;
    dataset_list nodes;
    dt_error *error;
} loader;

static dt_status fail_malformed(const loader *l, const char *problem) {
    return dt_fail(l->error, DT_BAD_DATA, "this is not a saved plan: node %u %s", (unsigned)l->nodes.count, problem);
}

static dt_status fail_loading_memory(const loader *l) {
    return dt_fail(l->error, DT_NO_MEMORY, "out of memory while loading a plan");
}

static dt_json_scanner enter(const dt_json_value *value) {
    dt_json_scanner inside = dt_json_scan(value->text, value->size);
    (value->kind == DT_JSON_ARRAY ? dt_json_enter_array : dt_json_enter_object)(&inside);
    return inside;
}

static bool find_member(const dt_json_value *object, const char *quoted_key, dt_json_kind kind, dt_json_value *value) {
    if (object->kind != DT_JSON_OBJECT) return false;
    dt_json_value key;
    for (dt_json_scanner members = enter(object); dt_json_next_member(&members, &key, value);) {
        if (dt_slice_is((dt_slice){key.text, key.size}, quoted_key)) return value->kind == kind;
    }
    return false;
}

/* Its data is NULL when there is no memory. */
static dt_slice load_string(loader *l, const dt_json_value *string) {
    char *text = dt_arena_alloc(&l->nodes.arena, string->size, 1);
    return (dt_slice){text, text ? dt_json_unescape(string, text, NULL) : 0};
}

static dt_status load_bytes(loader *l, const dt_json_value *hex, dt_slice key, dt_options *options) {
    size_t size = (hex->size - 2) / 2;
    char *bytes = dt_arena_alloc(&l->nodes.arena, size, 1);
    if (!bytes) return fail_loading_memory(l);
    for (size_t i = 0; i < size; i++) {
        int high = dt_ascii_hex_value(hex->text[1 + 2 * i]);
        int low = dt_ascii_hex_value(hex->text[2 + 2 * i]);
        if (high < 0 || low < 0 || hex->size % 2) return fail_malformed(l, "has bytes that are not hexadecimal");
        bytes[i] = (char)(high * 16 + low);
    }
    dt_options_add_text(options, key.data, key.size, bytes, size);
    return DT_OK;
}

static dt_status load_options(loader *l, const dt_json_value *object, dt_options *options);

static dt_status load_value(loader *l, dt_json_value value, dt_slice key, dt_options *options) {
    dt_json_value tagged;
    int64_t integer;
    double real;
    if (find_member(&value, "\"$bytes\"", DT_JSON_STRING, &tagged)) return load_bytes(l, &tagged, key, options);
    if (find_member(&value, "\"$float\"", DT_JSON_STRING, &tagged)) {
        value = (dt_json_value){tagged.text + 1, tagged.size - 2, DT_JSON_FLOAT, false};
    }
    if (value.kind == DT_JSON_OBJECT) return load_options(l, &value, dt_options_add_group(options, key.data, key.size));
    if (value.kind == DT_JSON_STRING) {
        dt_slice text = load_string(l, &value);
        if (!text.data) return fail_loading_memory(l);
        dt_options_add_text(options, key.data, key.size, text.data, text.size);
    } else if (value.kind == DT_JSON_NULL) {
        dt_options_add_null(options, key.data, key.size);
    } else if (value.kind == DT_JSON_TRUE || value.kind == DT_JSON_FALSE) {
        dt_options_add_bool(options, key.data, key.size, value.kind == DT_JSON_TRUE);
    } else if (value.kind == DT_JSON_INTEGER && dt_parse_int64(value.text, value.size, &integer) == DT_NUMBER_OK) {
        dt_options_add_int64(options, key.data, key.size, integer);
    } else if (value.kind == DT_JSON_FLOAT && dt_parse_float64(value.text, value.size, &real)) {
        dt_options_add_float64(options, key.data, key.size, real);
    } else {
        return fail_malformed(l, "has a list within a list, or a number that does not fit");
    }
    return DT_OK;
}

/* `options` is NULL after a failure that they report themselves. */
static dt_status load_options(loader *l, const dt_json_value *object, dt_options *options) {
    dt_status status = DT_OK;
    dt_json_value name;
    dt_json_value value;
    for (dt_json_scanner members = enter(object);
         options && status == DT_OK && dt_json_next_member(&members, &name, &value);) {
        dt_slice key = load_string(l, &name);
        if (!key.data) return fail_loading_memory(l);
        if (key.size > 1 && key.data[0] == '$' && key.data[1] == '$') key = (dt_slice){key.data + 1, key.size - 1};
        if (value.kind != DT_JSON_ARRAY) {
            status = load_value(l, value, key, options);
            continue;
        }
        dt_json_value item;
        for (dt_json_scanner items = enter(&value); status == DT_OK && dt_json_next_element(&items, &item);) {
            status = load_value(l, item, key, options);
        }
    }
    return status;
}

static bool load_inputs(const loader *l, const dt_json_value *list, dt_dataset *inputs[2]) {
    dt_json_value item;
    dt_json_scanner items = enter(list);
    for (uint32_t i = 0; dt_json_next_element(&items, &item); i++) {
        int64_t number;
        if (i == 2 || dt_parse_int64(item.text, item.size, &number) != DT_NUMBER_OK) return false;
        if (number < 0 || number >= l->nodes.count) return false;
        inputs[i] = l->nodes.items[number];
    }
    return true;
}

static dt_status load_node(loader *l, const dt_json_value *node) {
    dt_json_value verb, list, object;
    dt_dataset *inputs[2] = {0};
    if (!find_member(node, "\"verb\"", DT_JSON_STRING, &verb) ||
        !find_member(node, "\"inputs\"", DT_JSON_ARRAY, &list) ||
        !find_member(node, "\"arguments\"", DT_JSON_OBJECT, &object)) {
        return fail_malformed(l, "lacks its verb, inputs or arguments");
    }
    if (!load_inputs(l, &list, inputs)) return fail_malformed(l, "has an input that is not an earlier node");
    dt_slice name = {verb.text + 1, verb.size - 2};
    dt_options *arguments = dt_options_new(l->allocator);
    /* A plan of version 1 may give `coalesce` a `mode`, which means nothing. */
    dt_json_value count;
    bool has_only_count = dt_slice_is(name, "coalesce") && find_member(&object, "\"count\"", DT_JSON_INTEGER, &count);
    dt_status status = !arguments       ? fail_loading_memory(l)
                       : has_only_count ? load_value(l, count, dt_slice_of("count"), arguments)
                                        : load_options(l, &object, arguments);
    if (status == DT_OK && (dt_slice_is(name, "inlet") || dt_options_first(arguments, "handle"))) {
        status = dt_fail(l->error, DT_BAD_DATA,
                         "the plan's %s needs the rows or functions of the program that saved it, so it cannot be "
                         "loaded; save a plan that reads files and uses expressions",
                         dt_quote(name).text);
    }
    dt_dataset *dataset = NULL;
    if (status == DT_OK)
        status = dt_dataset_new(name.data, name.size, arguments, inputs[0], inputs[1], &dataset, l->error);
    dt_options_free(arguments);
    if (status != DT_OK || list_dataset(&l->nodes, dataset)) return status;
    dt_dataset_free(dataset);
    return fail_loading_memory(l);
}

static dt_status load_plan(loader *l, dt_slice json) {
    dt_json_scanner scanner = dt_json_scan(json.data, json.size);
    dt_json_value plan, version, nodes, node;
    if (!dt_json_read_document(&scanner, &plan)) {
        return dt_fail(l->error, DT_BAD_DATA, "this is not a saved plan: at byte %zu, %s",
                       (size_t)(scanner.at - json.data), scanner.problem);
    }
    if (!find_member(&plan, "\"dovetail_plan\"", DT_JSON_INTEGER, &version)) {
        return dt_fail(l->error, DT_BAD_DATA, "this is not a saved plan: it has no \"dovetail_plan\" version");
    }
    int64_t number;
    if (dt_parse_int64(version.text, version.size, &number) != DT_NUMBER_OK || number != PLAN_VERSION) {
        return dt_fail(l->error, DT_BAD_DATA,
                       "the plan was saved in format version %.*s, and this Dovetail reads version %d; upgrade it",
                       (int)DT_MIN(version.size, 20), version.text, PLAN_VERSION);
    }
    dt_status status = DT_OK;
    if (find_member(&plan, "\"nodes\"", DT_JSON_ARRAY, &nodes)) {
        for (dt_json_scanner items = enter(&nodes); status == DT_OK && dt_json_next_element(&items, &node);) {
            status = load_node(l, &node);
        }
    }
    return status == DT_OK && l->nodes.count == 0 ? fail_malformed(l, "is missing") : status;
}

dt_status dt_dataset_load(const char *json, size_t size, const dt_allocator *allocator, dt_dataset **out,
                          dt_error *error) {
    *out = NULL;
    dt_memory *memory = dt_memory_new(allocator, SIZE_MAX, false);
    loader l = {allocator, {.arena = {.memory = memory}}, error};
    dt_status status = memory ? load_plan(&l, dt_slice_from_host(json, size)) : fail_loading_memory(&l);
    if (status == DT_OK && l.nodes.count) *out = dt_dataset_retain(l.nodes.items[l.nodes.count - 1]);
    while (l.nodes.count) dt_dataset_free(l.nodes.items[--l.nodes.count]);
    dt_arena_clear(&l.nodes.arena);
    dt_memory_release(memory);
    return status;
}
