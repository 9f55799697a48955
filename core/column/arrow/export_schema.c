/* export_schema.c: a batch's columns as the fields of an Arrow struct. */
#include "column/arrow/export.h"

#include "column/arrow/type.h"
#include "types/decimal.h"

#include <stdio.h>
#include <stdlib.h>

/* The `private_data` of a field. Its children are followed by the pointers to them, and then by its name. */
typedef struct exported_field {
    char format[16];
    struct ArrowSchema children[];
} exported_field;

static void release_exported_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    }
    free(schema->private_data);
    schema->release = NULL;
}

/* Its children are zeroed, for the caller to fill. */
static bool start_exported_field(const char *format, dt_slice name, uint32_t child_count, struct ArrowSchema *out) {
    exported_field *field = calloc(1, sizeof *field + child_count * (sizeof *out + sizeof(void *)) + name.size + 1);
    if (!field) return false;
    struct ArrowSchema **children = (struct ArrowSchema **)(void *)(field->children + child_count);
    for (uint32_t i = 0; i < child_count; i++) children[i] = &field->children[i];
    *out = (struct ArrowSchema){.format = memcpy(field->format, format, strlen(format)),
                                .name = memcpy(children + child_count, name.data, name.size),
                                .n_children = child_count,
                                .children = children,
                                .release = release_exported_schema,
                                .private_data = field};
    return true;
}

static bool export_field(dt_slice name, dt_type type, struct ArrowSchema *out);

static bool export_nested_field(dt_slice name, dt_type type, struct ArrowSchema *out) {
    const dt_nested_type *nested = dt_type_nested(type);
    if (dt_type_id(type) == DT_LIST) {
        return start_exported_field("+l", name, 1, out) &&
               export_field(dt_slice_of("item"), nested->members[0].type, out->children[0]);
    }
    if (dt_type_id(type) == DT_MAP) {
        if (!start_exported_field("+m", name, 1, out)) return false;
        struct ArrowSchema *entries = out->children[0];
        if (!start_exported_field("+s", dt_slice_of("entries"), 2, entries) ||
            !export_field(dt_slice_of("key"), nested->members[0].type, entries->children[0])) {
            return false;
        }
        entries->children[0]->flags = 0; /* Arrow has no NULL keys. */
        return export_field(dt_slice_of("value"), nested->members[1].type, entries->children[1]);
    }
    bool is_whole = start_exported_field("+s", name, nested->count, out);
    for (uint32_t i = 0; is_whole && i < nested->count; i++) {
        is_whole = export_field(nested->members[i].name, nested->members[i].type, out->children[i]);
    }
    return is_whole;
}

static bool export_field(dt_slice name, dt_type type, struct ArrowSchema *out) {
    /* A count of pairs, then each key and value after its size. */
    static const char json_metadata[] = "\2\0\0\0"
                                        "\24\0\0\0" DT_ARROW_EXTENSION_KEY "\12\0\0\0" DT_ARROW_JSON_EXTENSION
                                        "\30\0\0\0ARROW:extension:metadata\0\0\0\0";
    char decimal[16];
    const char *format = dt_type_describe(type)->arrow.format;
    if (dt_type_is_decimal(type)) {
        snprintf(decimal, sizeof decimal, "d:%u,%u", dt_decimal_precision(type), dt_decimal_scale(type));
        format = decimal;
    }
    bool is_whole =
        dt_type_is_nested(type) ? export_nested_field(name, type, out) : start_exported_field(format, name, 0, out);
    out->metadata = type == DT_JSON ? json_metadata : NULL;
    out->flags = ARROW_FLAG_NULLABLE;
    return is_whole;
}

bool dt_arrow_export_schema(const dt_schema *schema, struct ArrowSchema *out) {
    bool is_whole = start_exported_field("+s", dt_slice_of(""), schema->count, out);
    for (uint32_t i = 0; is_whole && i < schema->count; i++) {
        is_whole = export_field(schema->fields[i].name, schema->fields[i].type, out->children[i]);
    }
    return is_whole;
}
