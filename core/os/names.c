/* names.c: paths, and the names of what we write. */
#include "os/files.h"

#include <stdio.h>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

#define PART_PREFIX "part-0."

int dt_path_copy(char copy[DT_PATH_BYTES], dt_slice path) {
    size_t size = DT_MIN(path.size, DT_PATH_BYTES - 1);
    memcpy(copy, path.data, size);
    copy[size] = 0;
    if (size < path.size) return ENAMETOOLONG;
    return strlen(copy) < size ? EILSEQ : 0;
}

char *dt_name_in(char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void dt_temporary_name(char name[DT_TEMPORARY_NAME_BYTES], unsigned tries) {
    snprintf(name, DT_TEMPORARY_NAME_BYTES, ".dovetail-%x-%llx.tmp", (unsigned)getpid(),
             (unsigned long long)dt_os_clock_ns() + tries);
}

bool dt_is_our_folder_name(const char *name, uint32_t depth) { return strchr(name, '=') && depth < DT_DEEPEST_FOLDER; }

/* On a cluster, a part has the number of its task, in five digits or more. */
static bool is_part_of_a_task(const char *name) {
    size_t digits = strncmp(name, "part-", 5) == 0 ? strspn(name + 5, "0123456789") : 0;
    return digits >= 5 && name[5 + digits] == '.';
}

bool dt_is_our_file_name(const char *name, uint32_t depth) {
    if (is_part_of_a_task(name) || (depth == 1 && strcmp(name, "_SUCCESS") == 0)) return true;
    return depth == 1 ? strcmp(name, DT_FOLDER_MARKER) == 0 : strncmp(name, PART_PREFIX, strlen(PART_PREFIX)) == 0;
}
