/* policy.h: the rules for replacing a path that need no system call. Node's files follow them too, through WebAssembly.
 *
 * A draft that needs a name gets it in a drafts folder: a hidden one beside the path, which only its user may enter.
 * That folder's name follows from the path's, so the next write finds what a killed process left without listing the
 * path's folder. A draft's own name says which process made it. */
#ifndef DT_OS_POLICY_H
#define DT_OS_POLICY_H

#include "base/compiler.h"

/* ---- Paths that stand for an open descriptor ---- */

enum { DT_NO_DESCRIPTOR = -1, DT_FOREIGN_DESCRIPTOR = -2 };

/* The descriptor of process `pid` that a name stands for, or one of the above. `folder` has no links in it. */
int dt_descriptor_named(const char *folder, const char *name, uint32_t pid);

/* ---- Permissions ---- */

/* The mode for what replaces a file or folder. Unless it has the old group and ACL, the same bits would admit other
 * people, so the group and everyone else get only what both had. */
uint32_t dt_kept_mode(uint32_t old_mode, bool is_folder, bool has_same_users);

/* ---- What a partitioned folder holds ---- */

#define DT_FOLDER_MARKER ".dovetail"
#define DT_DEEPEST_FOLDER 17

/* Whether we would write a folder or a file of this name. The top folder's own entries are at depth 1. */
bool dt_is_our_folder_name(const char *name, uint32_t depth);
bool dt_is_our_file_name(const char *name, uint32_t depth);

/* ---- Drafts ---- */

#define DT_DRAFT_NAME_BYTES 64
/* Added to a draft's name for the old folder, which is whole, while the path is missing between two renames. */
#define DT_SET_ASIDE_ENDING ".old"

void dt_drafts_folder_name(char name[DT_DRAFT_NAME_BYTES], const char *target_name, uint32_t user);

/* The texts are empty where the system has none. On Linux they are the host's name, /etc/machine-id, the boot id, the
 * links to the PID and time namespaces, and /proc/PID/stat. `serial` tells a process's drafts apart. */
void dt_draft_name(char name[DT_DRAFT_NAME_BYTES], const char *host, const char *machine, const char *boot,
                   const char *namespaces, const char *process_status, uint32_t pid, uint32_t serial);

enum { DT_OWNER_UNKNOWN = -1, DT_OWNER_GONE = 0 };

/* The pid of the process that made a draft, if that means the same to the maker of `own_name`; or one of the above. */
int32_t dt_draft_owner(const char *name, const char *own_name);
/* Whether /proc/PID/stat shows that the owner's pid has gone to a later process. */
bool dt_draft_pid_is_reused(const char *name, const char *process_status);
bool dt_draft_is_set_aside(const char *name);

#endif
