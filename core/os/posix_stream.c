/* posix_stream.c: reading and writing a descriptor that may be in blocking mode, without blocking. */
#define _GNU_SOURCE
#include "os/posix.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <sys/uio.h>
#endif

/* Linux's RWF_NOWAIT and RWF_NOSIGNAL, which older headers lack. */
#define WRITE_NO_WAIT 0x8
#define WRITE_NO_SIGNAL 0x100
#define WANTED_PIPE_BYTES (1 << 20)

dt_stream dt_stream_of(int descriptor) {
#if defined(F_SETPIPE_SZ) && !defined(__EMSCRIPTEN__)
    /* A larger pipe means fewer turns between the two processes. A refusal costs only that. */
    int size = fcntl(descriptor, F_GETPIPE_SZ);
    if (size > 0 && size < WANTED_PIPE_BYTES) fcntl(descriptor, F_SETPIPE_SZ, WANTED_PIPE_BYTES);
#endif
    return (dt_stream){descriptor, WRITE_NO_WAIT | WRITE_NO_SIGNAL};
}

static int events_now(const dt_stream *stream, short wanted) {
    struct pollfd request = {.fd = stream->descriptor, .events = wanted};
    return poll(&request, 1, 0) > 0 ? request.revents : 0;
}

int dt_stream_read(const dt_stream *stream, void *bytes, size_t size, size_t *moved) {
    return events_now(stream, POLLIN) ? dt_outcome(read(stream->descriptor, bytes, size), moved) : EAGAIN;
}

int dt_stream_write(dt_stream *stream, const void *bytes, size_t size, size_t *moved) {
    int events = events_now(stream, POLLOUT);
    if (!events) return EAGAIN;
    if (events & (POLLERR | POLLHUP)) return EPIPE; /* A write would raise SIGPIPE, and so end the host. */
#ifdef SYS_pwritev2
    while (stream->write_flags) {
        struct iovec piece = {(void *)bytes, size};
        int failure =
            dt_outcome(syscall(SYS_pwritev2, stream->descriptor, &piece, 1, -1L, -1L, stream->write_flags), moved);
        if (failure != EOPNOTSUPP && failure != ENOSYS && failure != EINVAL && failure != EPERM) return failure;
        stream->write_flags = stream->write_flags & WRITE_NO_SIGNAL ? WRITE_NO_WAIT : 0;
    }
#endif
    /* A pipe that polls as ready has room for this much, and perhaps no more. */
    return dt_outcome(write(stream->descriptor, bytes, DT_MIN(size, PIPE_BUF)), moved);
}

#endif
