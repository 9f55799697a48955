/* registry.h: the file formats, for reading, writing and the hosts alike. */
#ifndef DT_FORMAT_REGISTRY_H
#define DT_FORMAT_REGISTRY_H

#include "base/options.h"
#include "sched/operator.h"

struct dt_reader;
struct dt_write_target;

typedef enum dt_direction { DT_READING, DT_WRITING } dt_direction;

/* Each list of words ends with NULL. */
typedef struct dt_format {
    const char *name, *alias;      /* Values of the `format` option. The alias may be NULL. */
    const char *const *endings;    /* The first names the files of a folder that it writes. */
    const char *magic;             /* NULL for a text format. Ordinary text must not start with it. */
    const char *const *options[2]; /* For each direction, the keys that it takes and some other format does not. */
    /* Takes over a reader that has found its files: sets the source's `methods`. False when there is no memory. */
    bool (*open_source)(struct dt_reader *reader);
    /* The operator that writes one file. NULL when there is no memory. */
    dt_operator *(*open_sink)(dt_context *context, const struct dt_write_target *target, dt_operator *input);
    /* Refuses values of its options before a job starts. May be NULL. */
    dt_status (*check_sink)(const struct dt_write_target *target, dt_error *error);
    int variant;           /* Tells apart the formats that share those functions. */
    bool has_index;        /* Readers seek in its files, so it is not written through a codec. */
    bool keeps_partitions; /* Its files record the `partition` of each batch. */
} dt_format;

/* The formats that a user can name, from 0. NULL after the last. The first is written to a path with no ending. */
const dt_format *dt_format_at(uint32_t index);
/* What `format = "auto"` reads where no magic is found: text, whose format is detected file by file. */
const dt_format *dt_format_auto(void);
/* By name or alias, in any letter case. Fails with NULL, and then `error` lists the names. */
const dt_format *dt_format_named(dt_slice name, dt_direction direction, dt_error *error);
/* The first format with the path's ending, which a codec's ending may follow; or NULL. */
const dt_format *dt_format_by_ending(dt_slice path);
/* Finds the format whose magic starts `head`, or else one whose magic starts with all of `head`. */
const dt_format *dt_format_by_magic(dt_slice head);
/* Fails on an option that only other formats take. */
dt_status dt_format_check_options(const dt_format *format, dt_direction direction, const dt_options *options,
                                  dt_error *error);

#endif
