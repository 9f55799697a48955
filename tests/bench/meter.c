/* meter.c: runs a command, then prints its CPU seconds and peak resident KiB as the last line of standard output.
 * A child's peak starts from its parent's size, so the parent has to be this small program and not Python. */
#define _DEFAULT_SOURCE

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: meter COMMAND [ARGUMENT...]\n", stderr);
        return 2;
    }
    pid_t child = fork();
    if (child == 0) execvp(argv[1], argv + 1);
    int status;
    struct rusage usage;
    if (child <= 0 || wait4(child, &status, 0, &usage) < 0) {
        perror(argv[1]);
        return 127;
    }
#ifdef __APPLE__
    usage.ru_maxrss /= 1024;
#endif
    printf("%.6f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
