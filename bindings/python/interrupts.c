/* interrupts.c: lets a thread other than the main one learn of Ctrl-C, which Python tells only to that.
 * While anyone listens, a handler counts SIGINT and passes it on to the one that it found. Callers hold the GIL. */
#define _XOPEN_SOURCE 700
#include <signal.h>

#include "dovetail.h"

static struct sigaction found;
static volatile sig_atomic_t interrupt_count;
static int listener_count;

static void count_interrupt(int number, siginfo_t *info, void *context) {
    interrupt_count++;
    if (found.sa_flags & SA_SIGINFO) {
        found.sa_sigaction(number, info, context);
    } else {
        found.sa_handler(number);
    }
}

DT_API void dt_python_start_listening(void);
void dt_python_start_listening(void) {
    if (listener_count++ || sigaction(SIGINT, NULL, &found) != 0) return;
    if (found.sa_handler == SIG_DFL || found.sa_handler == SIG_IGN) return;
    struct sigaction ours = found;
    ours.sa_sigaction = count_interrupt;
    ours.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &ours, NULL);
}

DT_API void dt_python_stop_listening(void);
void dt_python_stop_listening(void) {
    struct sigaction current;
    if (--listener_count || sigaction(SIGINT, NULL, &current) != 0) return;
    if (current.sa_sigaction == count_interrupt) sigaction(SIGINT, &found, NULL);
}

DT_API int32_t dt_python_interrupt_count(void);
int32_t dt_python_interrupt_count(void) { return interrupt_count; }
