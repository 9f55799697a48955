/* child.h: a worker's process, and the pipes to it. Nothing here blocks but dt_child_destroy. */
#ifndef DT_DISPATCHERS_CHILD_H
#define DT_DISPATCHERS_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct dt_child {
    pid_t worker, watchdog; /* 0 when there is none, or none any more. */
    int input, output;      /* Our ends of its standard input and output. These three are -1 when closed. */
    int lifeline;
    int wait_status; /* How the worker ended, or -1 if that is not known. */
} dt_child;

#define DT_NO_CHILD ((dt_child){.input = -1, .output = -1, .lifeline = -1, .wait_status = -1})

/* These return 0 or an errno value. After a failure the child is still to be killed and reaped. */
int dt_child_spawn(dt_child *child, const char *command); /* For the shell. */
/* Takes copies of the descriptors of a worker that someone else has started, and makes them non-blocking. */
int dt_child_adopt(dt_child *child, int input, int output);

/* Whether the worker has ended by now. */
bool dt_child_has_ended(dt_child *child);
/* Closes the pipes, and kills the worker and whatever it has started. */
void dt_child_kill(dt_child *child);
/* After that, whether nothing is left of it. */
bool dt_child_reap(dt_child *child);
/* Kills it, and waits until nothing is left. */
void dt_child_destroy(dt_child *child);

#endif
