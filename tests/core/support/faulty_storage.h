/* faulty_storage.h: wraps any storage, and makes it as awkward as the interface allows, or makes it fail.
 *
 *     faulty_storage faulty;
 *     context->storage = faulty_storage_wrap(&faulty, context->storage);
 *     faulty.delays = true;
 */
#ifndef DT_TESTS_SUPPORT_FAULTY_STORAGE_H
#define DT_TESTS_SUPPORT_FAULTY_STORAGE_H

#include "base/error.h"

/* The settings may change at any time, and zero turns each off. Calls count from 1, without those that are delayed. */
typedef struct faulty_storage {
    dt_storage methods;
    const dt_storage *inner;

    bool delays;             /* About every other call that may do so answers DT_AGAIN. */
    size_t max_move;         /* A read or write moves from 1 to this many bytes. */
    bool streams;            /* Files other than scratch ones claim to be streams. */
    uint64_t failing_call;   /* This call fails, with DT_IO_ERROR and "injected failure", */
    bool keeps_failing;      /* and so do all after it. */
    uint64_t flipped_byte;   /* Of all the bytes that are read, counted from 1, this one has a bit flipped. */
    bool flips_only_scratch; /* Only what is read from the scratch file counts for that. */
    uint64_t seed;

    uint64_t calls, bytes_read, bytes_written;
    uint64_t bytes_moved; /* Either way, in any file. */
    bool has_failed, just_delayed;
    const void *scratch;
} faulty_storage;

/* Starts with no faults. Both structs must outlive the use of the result. */
const dt_storage *faulty_storage_wrap(faulty_storage *faulty, const dt_storage *inner);

#endif
