/* options.c: the list of keys and values that a host builds. An entry is one allocation, with its key and text. */
#include "base/options.h"

#include "base/memory.h"

enum { DEEPEST_GROUP = 32 };

struct dt_options {
    dt_allocator allocator;
    dt_options *root;
    dt_option *first, **end;
    uint32_t depth;
    dt_status failure; /* Of any addition, at any depth. Kept in the root. */
};

static dt_options *new_options(const dt_allocator *allocator, const dt_options *parent) {
    dt_options *options = allocator->allocate(allocator->context, sizeof *options);
    if (!options) return NULL;
    *options = (dt_options){.allocator = *allocator, .root = parent ? parent->root : options, .end = &options->first};
    options->depth = parent ? parent->depth + 1 : 0;
    return options;
}

dt_options *dt_options_new(const dt_allocator *allocator) {
    return new_options(allocator ? allocator : dt_malloc_allocator(), NULL);
}

static size_t entry_bytes(size_t key_size, size_t text_size) { return sizeof(dt_option) + key_size + text_size + 2; }

static void free_entry(const dt_allocator *allocator, dt_option *option) {
    dt_options_free(option->group);
    allocator->release(allocator->context, option, entry_bytes(option->key.size, option->text.size));
}

void dt_options_free(dt_options *options) {
    if (!options) return;
    while (options->first) {
        dt_option *option = options->first;
        options->first = option->next;
        free_entry(&options->allocator, option);
    }
    options->allocator.release(options->allocator.context, options, sizeof *options);
}

static dt_slice store_text(char *room, dt_slice text) {
    if (text.size) memcpy(room, text.data, text.size);
    room[text.size] = '\0';
    return (dt_slice){room, text.size};
}

static dt_option *add_entry(dt_options *options, const char *key, size_t key_size, dt_option value) {
    if (!options) return NULL;
    dt_slice name = dt_slice_from_host(key, key_size);
    dt_option *option =
        options->allocator.allocate(options->allocator.context, entry_bytes(name.size, value.text.size));
    if (!option) {
        options->root->failure = DT_NO_MEMORY;
        return NULL;
    }
    *option = (dt_option){.kind = value.kind, .integer = value.integer, .real = value.real};
    option->key = store_text((char *)(option + 1), name);
    option->text = store_text((char *)(option + 1) + name.size + 1, value.text);
    *options->end = option;
    options->end = &option->next;
    return option;
}

void dt_options_add_null(dt_options *options, const char *key, size_t key_size) {
    add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_NULL});
}

void dt_options_add_bool(dt_options *options, const char *key, size_t key_size, int32_t value) {
    add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_BOOL, .integer = value != 0});
}

void dt_options_add_int64(dt_options *options, const char *key, size_t key_size, int64_t value) {
    add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_INT, .integer = value});
}

void dt_options_add_float64(dt_options *options, const char *key, size_t key_size, double value) {
    add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_FLOAT, .real = value});
}

void dt_options_add_text(dt_options *options, const char *key, size_t key_size, const char *text, size_t size) {
    add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_TEXT, .text = dt_slice_from_host(text, size)});
}

dt_options *dt_options_add_group(dt_options *options, const char *key, size_t key_size) {
    dt_option *option = add_entry(options, key, key_size, (dt_option){.kind = DT_OPTION_GROUP});
    if (!option) return NULL;
    bool too_deep = options->depth == DEEPEST_GROUP;
    option->group = too_deep ? NULL : new_options(&options->allocator, options);
    if (!option->group) options->root->failure = too_deep ? DT_BAD_OPTION : DT_NO_MEMORY;
    return option->group;
}

dt_status dt_options_check_whole(const dt_options *options, dt_error *error) {
    dt_status failure = options ? options->root->failure : DT_OK;
    if (failure == DT_OK) return DT_OK;
    if (failure == DT_NO_MEMORY) return dt_fail(error, failure, "out of memory while the options were being given");
    return dt_fail(error, failure, "options are nested more than %d deep", DEEPEST_GROUP);
}

static const dt_option *seek_key(const dt_option *option, const char *key) {
    while (option && key && !dt_slice_is(option->key, key)) option = option->next;
    return option;
}

const dt_option *dt_options_first(const dt_options *options, const char *key) {
    return options ? seek_key(options->first, key) : NULL;
}

const dt_option *dt_options_next(const dt_option *option, const char *key) { return seek_key(option->next, key); }

uint32_t dt_options_count(const dt_options *options, const char *key) {
    uint32_t count = 0;
    for (const dt_option *o = dt_options_first(options, key); o; o = dt_options_next(o, key)) count++;
    return count;
}

const dt_option *dt_options_last(const dt_options *options, const char *key) {
    const dt_option *last = NULL;
    for (const dt_option *o = dt_options_first(options, key); o; o = dt_options_next(o, key)) last = o;
    return last;
}

const dt_allocator *dt_options_allocator(const dt_options *options) {
    return options ? &options->allocator : dt_malloc_allocator();
}

static void remove_overridden(dt_options *options, const dt_options *newer) {
    dt_option **link = &options->first;
    while (*link) {
        dt_option *option = *link;
        if (dt_options_first(newer, option->key.data)) {
            *link = option->next;
            free_entry(&options->allocator, option);
        } else {
            link = &option->next;
        }
    }
    options->end = link;
}

void dt_options_add_copy(dt_options *to, dt_slice key, const dt_option *option) {
    if (option->kind == DT_OPTION_GROUP) {
        dt_options_merge(dt_options_add_group(to, key.data, key.size), option->group);
    } else {
        add_entry(to, key.data, key.size, *option);
    }
}

bool dt_options_merge(dt_options *to, const dt_options *from) {
    if (!to) return false;
    remove_overridden(to, from);
    for (const dt_option *option = dt_options_first(from, NULL); option; option = option->next)
        dt_options_add_copy(to, option->key, option);
    return to->root->failure == DT_OK;
}
