/* child.c: starts and ends worker processes.
 *
 * Each worker has a process group of its own, led by a watchdog: a shell that reads a pipe to which nobody writes.
 * However the driver ends, that read ends too, and the watchdog kills the group. So a worker in any language dies
 * with its driver, even in the middle of an endless loop. The watchdog is reaped last, which keeps the group's number
 * from being reused while we may still signal it. */
#define _GNU_SOURCE
#include "dispatchers/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __linux__
extern char **environ;
#endif

static void close_once(int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

/* Other children must not inherit an end, or its closing would go unnoticed. */
static int open_pipe(int *read_end, int *write_end) {
    int ends[2];
#ifdef __linux__
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
#else
    if (pipe(ends) != 0) return errno;
    for (int i = 0; i < 2; i++) fcntl(ends[i], F_SETFD, FD_CLOEXEC);
#endif
    *read_end = ends[0];
    *write_end = ends[1];
    return 0;
}

static int make_non_blocking(int descriptor) {
    int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) == 0 ? 0 : errno;
}

/* A worker that kept one of the host's pipes open would keep its reader waiting. Not every system can prevent that. */
static int close_the_rest(posix_spawn_file_actions_t *actions) {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
    return posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
#else
    (void)actions;
    return 0;
#endif
}

/* Runs a script in `group`, or in a new one if that is 0. With no `output` it has no standard output. */
static int spawn_shell(pid_t *process, const char *script, pid_t group, int input, int output) {
    char *const command[] = {"sh", "-c", (char *)script, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) return failure;
    failure = posix_spawnattr_init(&attributes);
    if (!failure) {
        sigset_t broken_pipe; /* The driver may ignore it, which a child would inherit. */
        sigemptyset(&broken_pipe);
        sigaddset(&broken_pipe, SIGPIPE);
        posix_spawnattr_setsigdefault(&attributes, &broken_pipe);
        posix_spawnattr_setpgroup(&attributes, group);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
        failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
        if (!failure && output >= 0) failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        if (!failure && output < 0) failure = posix_spawn_file_actions_addclose(&actions, STDOUT_FILENO);
        if (!failure) failure = close_the_rest(&actions);
        if (!failure) failure = posix_spawn(process, "/bin/sh", &actions, &attributes, command, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    if (failure) *process = 0;
    return failure;
}

static int spawn_watchdog(dt_child *child) {
    static const char script[] = "trap '' HUP INT TERM; read line; kill -s KILL 0 # dovetail's watchdog";
    int far_end = -1, failure = open_pipe(&far_end, &child->lifeline);
    if (!failure) failure = spawn_shell(&child->watchdog, script, 0, far_end, -1);
    close_once(&far_end);
    return failure;
}

int dt_child_spawn(dt_child *child, const char *command) {
    *child = DT_NO_CHILD;
    int far_input = -1, far_output = -1, failure = spawn_watchdog(child);
    if (!failure) failure = open_pipe(&far_input, &child->input);
    if (!failure) failure = open_pipe(&child->output, &far_output);
    if (!failure) failure = make_non_blocking(child->input);
    if (!failure) failure = make_non_blocking(child->output);
    if (!failure) failure = spawn_shell(&child->worker, command, child->watchdog, far_input, far_output);
    close_once(&far_input);
    close_once(&far_output);
    return failure;
}

static int adopt(int descriptor, int *copy) {
    *copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return *copy < 0 ? errno : make_non_blocking(*copy);
}

int dt_child_adopt(dt_child *child, int input, int output) {
    *child = DT_NO_CHILD;
    int failure = adopt(input, &child->input);
    return failure ? failure : adopt(output, &child->output);
}

/* A host that reaps all children by itself gets there first, and then there is no status. */
static bool collect(pid_t *process, int *status, int flags) {
    while (*process) {
        pid_t found = waitpid(*process, status, flags);
        if (found == 0) return false;
        if (found > 0 || errno != EINTR) *process = 0;
    }
    return true;
}

bool dt_child_has_ended(dt_child *child) { return collect(&child->worker, &child->wait_status, WNOHANG); }

void dt_child_kill(dt_child *child) {
    if (child->watchdog && child->lifeline >= 0) kill(-child->watchdog, SIGKILL);
    if (child->worker) kill(child->worker, SIGKILL); /* It may have left the group. */
    close_once(&child->input);
    close_once(&child->output);
    close_once(&child->lifeline);
}

bool dt_child_reap(dt_child *child) { return dt_child_has_ended(child) && collect(&child->watchdog, NULL, WNOHANG); }

void dt_child_destroy(dt_child *child) {
    dt_child_kill(child);
    collect(&child->worker, NULL, 0);
    collect(&child->watchdog, NULL, 0);
}
