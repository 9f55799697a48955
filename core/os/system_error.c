/* system_error.c: errno values and refusals in words. strerror depends on the locale, and knows no cures. */
#define _GNU_SOURCE
#include "os/files.h"

static const struct {
    int number;
    const char *cause, *cure;
} explanations[] = {
    {ENOENT, "no such file or folder", "check the path"},
    {ENOTDIR, "a part of the path is not a folder", "check the path"},
    {EISDIR, "it is a folder", "name a file, or to read, a folder with data files in it"},
    {EACCES, "permission denied", "check the permissions of the file and its folder"},
    {EPERM, "the system does not permit it", "check the owner of the file and its folder"},
    {EROFS, "the file system is read-only", "choose another place"},
    {ENOSPC, "the disk is full", "free some space or choose another disk"},
#ifdef EDQUOT
    {EDQUOT, "the disk quota is used up", "free some space or choose another disk"},
#endif
    {EFBIG, "the file is larger than the system allows", "raise `ulimit -f` or choose another disk"},
    {EMFILE, "too many files are open", "raise `ulimit -n` or lower max_open_files"},
    {ENFILE, "too many files are open on this system", "close some"},
    {ENAMETOOLONG, "the path is too long", "choose a shorter one"},
    {ELOOP, "its symbolic links form a loop", "check the path"},
    {EILSEQ, "the path holds a byte that is not allowed", "check the path"},
    {EPIPE, "broken pipe", "the program that was reading it has stopped"},
    {EBADF, "it is not open for that", "check the redirections"},
    {EBUSY, "it is in use as a mount point", "choose another path"},
    {ETXTBSY, "another program has it open", "close it there"},
    {EEXIST, "that name is taken", "where letter case is ignored, keys must differ in more than their case"},
    {EIO, "the device failed", "check the disk"},
    {ENOMEM, "the system is out of memory", "lower the memory option"},
};

/* `cure` NULL means the usual one. */
static dt_status append_explanation(dt_error *error, int number, const char *cure) {
    for (size_t i = 0; i < DT_COUNT_OF(explanations); i++) {
        if (explanations[i].number != number) continue;
        dt_error_append(error, ": %s; %s", explanations[i].cause, cure ? cure : explanations[i].cure);
        return DT_IO_ERROR;
    }
    dt_error_append(error, ": system error %d", number < 0 ? -number : number);
    return DT_IO_ERROR;
}

dt_status dt_fail_system(dt_error *error, int number, const char *verb, const char *path) {
    bool is_writing = strcmp(verb, "write") == 0;
    if (strcmp(path, "-") == 0) {
        dt_fail(error, DT_IO_ERROR, "cannot %s standard %s", verb, is_writing ? "output" : "input");
    } else {
        dt_fail(error, DT_IO_ERROR, "cannot %s \"%.700s\"", verb, path);
    }
    return append_explanation(error, number, is_writing && number == ENOENT ? "create its folder first" : NULL);
}

dt_status dt_fail_scratch(dt_error *error, int number, const char *verb, const char *folder) {
    dt_fail(error, DT_IO_ERROR, "cannot %s the temporary file in \"%.700s\"", verb, folder);
    bool blames_folder = number != EMFILE && number != ENFILE && number != ENOMEM && number != EFBIG;
    return append_explanation(error, number, blames_folder ? "set temp_dir to a folder with room to write" : NULL);
}

dt_status dt_refuse_folder(dt_error *error, const char *path, dt_obstacle obstacle) {
    static const char *const endings[] = {[DT_PATH_HAS_NO_NAME] = "; name a folder inside it",
                                          [DT_PATH_IS_A_FILE] = ": a file has that name; choose another",
                                          [DT_FOLDER_IS_NOT_OURS] =
                                              ": Dovetail did not write it; choose a new or empty folder"};
    return dt_fail(error, DT_IO_ERROR, "cannot %s the folder \"%.700s\"%s",
                   obstacle == DT_PATH_IS_A_FILE ? "write" : "replace", path, endings[obstacle]);
}

dt_status dt_refuse_stranger(dt_error *error, const char *path, const char *stranger) {
    return dt_fail(error, DT_IO_ERROR,
                   "cannot replace the folder \"%.600s\": it holds %s, which Dovetail did not write; move that away, "
                   "or choose another folder",
                   path, dt_quote(dt_slice_of(stranger)).text);
}
