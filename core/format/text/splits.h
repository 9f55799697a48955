/* splits.h: cutting a text file into splits, for a job with a checkpoint or on a cluster.
 *
 * A split is a range of bytes, and owns the rows that end in it. Only a scan from the file's top knows where rows
 * begin, so a scan leaves a bookmark where it stops, for the next one to start from. Without a bookmark a scan finds
 * its start by passing over the rows before it. Either way it gets the same rows. On a cluster, where a row
 * is a line, it looks back from the split's start for a line end. */
#ifndef DT_FORMAT_TEXT_SPLITS_H
#define DT_FORMAT_TEXT_SPLITS_H

#include "format/text/file_rows.h"

/* Numbers the files' splits, about `wanted` in all but at least one for each, and returns how many there are. */
uint32_t dt_paths_cut(dt_paths *paths, const dt_read_settings *settings, uint32_t wanted);
/* The position of the file that has a split. */
uint32_t dt_paths_find_split(const dt_paths *paths, uint32_t split);

/* A scan of splits [first, end), which are all in one file. Start with the first three fields. */
typedef struct dt_split_scan {
    dt_source *source;
    uint32_t first, end;
    enum { DT_SPLIT_AT_TOP, DT_SPLIT_LOOKING_BACK, DT_SPLIT_SKIPPING, DT_SPLIT_READING } state;
    bool counts_repairs; /* The window's own, while it is skipping. */
    dt_bookmark start;
    uint64_t look_start, look_end; /* The bytes in which it is looking for a line end. */
} dt_split_scan;

/* As dt_file_rows_cut, but only the rows of those splits. */
dt_poll dt_split_scan_cut(dt_split_scan *scan, dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel);

#endif
