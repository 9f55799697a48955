/* poll_loop.c: sorts standard input by a key, and meanwhile tells the job's status to whoever connects to a socket.
 *
 *     ./poll_loop status.sock "fare desc" sorted.csv < trips.csv &
 *     nc -U status.sock
 *
 * One thread does both. A client waits for at most one step, and the loop sleeps while standard input is quiet. */
#define _POSIX_C_SOURCE 200809L
#include "example.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { STEP_US = 2000, BACKLOG = 16 };

static int listen_at(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= (int)sizeof address.sun_path) {
        fprintf(stderr, "%s: the path is too long for a socket\n", path);
        exit(1);
    }
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, BACKLOG) != 0) {
        perror(path);
        exit(1);
    }
    fcntl(listener, F_SETFL, O_NONBLOCK);
    return listener;
}

/* The status is a few kilobytes, which a new socket's buffer takes at once. */
static void serve(int listener, dt_job *job) {
    int client = accept(listener, NULL, NULL);
    if (client < 0) return;
    const char *json;
    size_t size;
    fcntl(client, F_SETFL, O_NONBLOCK);
    if (dt_job_status(job, &json, &size, NULL) == DT_OK && write(client, json, size) < 0) perror("status");
    close(client);
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: poll_loop SOCKET KEY OUTPUT_FILE\n", stderr), 2;
    signal(SIGPIPE, SIG_IGN);
    dt_engine *engine = make_engine(OPTIONS("memory", "16MB"), NULL);
    dt_dataset *rows = apply(NULL, "read", OPTIONS("path", "-"));
    dt_job *job = start(engine, apply(rows, "sort", OPTIONS("key", argv[2])), OPTIONS("write", argv[3]));

    int listener = listen_at(argv[1]);
    dt_status status = DT_OK;
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) {
        /* Standard input is all that this job can wait for. */
        struct pollfd watched[] = {{.fd = listener, .events = POLLIN}, {.fd = STDIN_FILENO, .events = POLLIN}};
        poll(watched, 2, why == DT_STEP_INPUT ? -1 : 0);
        if (watched[0].revents) serve(listener, job);
        status = dt_job_step(job, STEP_US, &why, &error);
    }
    close(listener);
    unlink(argv[1]);
    dt_job_free(job);
    dt_engine_free(engine);
    return check(status);
}
