/* glob.c: patterns are matched a part at a time, and within a part by going back only to the last star. */
#include "storage/glob.h"

#include "base/utf8.h"

bool dt_glob_has_wildcard(dt_slice pattern) {
    for (size_t i = 0; i < pattern.size; i++) {
        if (pattern.data[i] == '*' || pattern.data[i] == '?' || pattern.data[i] == '[') return true;
    }
    return false;
}

static void skip(dt_slice *text, size_t size) {
    text->data += size;
    text->size -= size;
}

dt_slice dt_path_take_part(dt_slice *path) {
    const char *slash = memchr(path->data, '/', path->size);
    dt_slice part = {path->data, slash ? (size_t)(slash - path->data) : path->size};
    skip(path, part.size + (slash != NULL));
    return part;
}

static uint32_t take_character(dt_slice *text) {
    uint32_t character;
    skip(text, dt_utf8_decode(text->data, text->size, &character));
    return character;
}

/* Takes one element other than a star from the pattern. A bracket that is never closed is an ordinary character. */
static bool take_match(dt_slice *pattern, uint32_t character) {
    uint32_t wanted = take_character(pattern);
    if (wanted != '[') return wanted == '?' || wanted == character;
    dt_slice set = *pattern;
    bool negated = set.size && (set.data[0] == '!' || set.data[0] == '^'), found = false;
    skip(&set, negated);
    while (set.size) {
        uint32_t low = take_character(&set), high = low;
        if (set.size > 1 && set.data[0] == '-' && set.data[1] != ']') {
            skip(&set, 1);
            high = take_character(&set);
        }
        found |= low <= character && character <= high;
        if (set.size && set.data[0] == ']') {
            *pattern = (dt_slice){set.data + 1, set.size - 1};
            return found != negated;
        }
    }
    return character == '[';
}

static bool is_hidden(dt_slice name) { return name.size && name.data[0] == '.'; }

static bool part_matches(dt_slice pattern, dt_slice name) {
    if (is_hidden(name) && !is_hidden(pattern)) return false;
    dt_slice after_star = {0}, unmatched = {0};
    while (pattern.size || name.size) {
        if (pattern.size && pattern.data[0] == '*') {
            skip(&pattern, 1);
            after_star = pattern;
            unmatched = name;
        } else if (!pattern.size || !name.size || !take_match(&pattern, take_character(&name))) {
            if (!unmatched.size) return false;
            take_character(&unmatched);
            pattern = after_star;
            name = unmatched;
        }
    }
    return true;
}

bool dt_glob_matches(dt_slice pattern, dt_slice path) {
    while (pattern.size && path.size) {
        dt_slice rest = pattern, part = dt_path_take_part(&rest);
        bool spans_folders = dt_slice_is(part, "**");
        if (spans_folders && dt_glob_matches(rest, path)) return true;
        if (!part_matches(part, dt_path_take_part(&path))) return false;
        if (!spans_folders || !path.size) pattern = rest;
    }
    return !pattern.size && !path.size;
}
