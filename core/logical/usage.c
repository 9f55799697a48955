/* usage.c: which of a source's columns a job would use, if the source had them. A column that is first seen while the
 * job runs matters only if it would reach the output or a function, or if some verb names it. */
#include "base/utf8.h"
#include "logical/binders.h"
#include "logical/catalog.h"
#include "sql/lexer.h"

static bool is_part_of_word(char byte) { return dt_ascii_is_letter(byte) || dt_ascii_is_digit(byte) || byte == '_'; }

static bool mentions(dt_slice text, dt_slice name) {
    for (size_t at = 0, end = name.size; end <= text.size; at++, end++) {
        bool is_whole_word =
            (at == 0 || !is_part_of_word(text.data[at - 1])) && (end == text.size || !is_part_of_word(text.data[end]));
        if (is_whole_word && dt_ascii_equal_ignoring_case(text.data + at, name.size, name.data, name.size)) return true;
    }
    return false;
}

/* The values for an expression's question marks name no column. */
static bool options_mention(const dt_options *options, dt_slice name, bool is_nested) {
    for (const dt_option *option = dt_options_first(options, NULL); option; option = option->next) {
        if (is_nested && mentions(option->key, name)) return true;
        if (is_nested && dt_slice_is(option->key, "value")) continue;
        if (option->kind == DT_OPTION_TEXT && mentions(option->text, name)) return true;
        if (option->kind == DT_OPTION_GROUP && options_mention(option->group, name, true)) return true;
    }
    return false;
}

/* It goes by spelling, so it may say yes for a word that is no column's name. */
static bool is_named(const void *job, dt_slice name) {
    const dt_catalog *catalog = job;
    if (name.size == 0 || memchr(name.data, '"', name.size)) return true;
    for (uint32_t i = 0; i < catalog->count; i++) {
        if (!catalog->entries[i].source && options_mention(catalog->entries[i].dataset->arguments, name, false))
            return true;
    }
    return false;
}

static bool selects_star(const dt_options *arguments) {
    for (const dt_option *o = dt_options_first(arguments, "expr"); o; o = dt_options_next(o, "expr")) {
        dt_slice text = o->kind == DT_OPTION_GROUP ? dt_options_text(o->group, "text", "") : o->text;
        if (dt_token_is(dt_token_read(text.data, text.data + text.size), "*")) return true;
    }
    return false;
}

/* `is_whole` says the same of the dataset's own columns. */
static bool uses_whole_input(const dt_dataset *dataset, uint32_t input, bool is_whole) {
    const dt_verb *verb = dataset->verb;
    dt_slice how = dt_options_text(dataset->arguments, "how", "");
    if (verb->calls || dt_verb_is(verb, "cache") || dt_verb_is(verb, "intersect") || dt_verb_is(verb, "except"))
        return true;
    if (dt_verb_is(verb, "distinct") && !dt_options_first(dataset->arguments, "key")) return true;
    if (dt_verb_is(verb, "pivot")) return !dt_options_first(dataset->arguments, "by");
    if (dt_verb_is(verb, "unpivot") && !dt_options_first(dataset->arguments, "columns")) return true;
    if (dt_verb_is(verb, "describe")) return true;
    if (dt_verb_is(verb, "aggregate") || (input == 1 && (dt_slice_is(how, "semi") || dt_slice_is(how, "anti"))))
        return false;
    return is_whole && (!dt_verb_is(verb, "select") || selects_star(dataset->arguments));
}

static void mark_usage(dt_catalog *catalog, const dt_dataset *dataset, bool is_whole) {
    dt_catalog_entry *entry = &catalog->entries[dt_catalog_find(catalog, dataset)];
    dt_usage usage = is_whole ? DT_USED_WHOLE : DT_USED_BY_NAME;
    if (entry->cache || entry->usage >= usage) return;
    entry->usage = usage;
    if (entry->source) {
        entry->source->is_named = is_whole ? NULL : is_named;
        entry->source->job = catalog;
    }
    for (uint32_t i = 0; i < dataset->verb->input_count; i++)
        mark_usage(catalog, dataset->inputs[i], uses_whole_input(dataset, i, is_whole));
}

void dt_catalog_find_usage(dt_catalog *catalog, const dt_dataset *root) { mark_usage(catalog, root, true); }
