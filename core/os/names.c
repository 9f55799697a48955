/* names.c: paths, and temporary names. */
#include "os/files.h"

#include <stdio.h>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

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
