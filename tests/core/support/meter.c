/* meter.c: the function that -fsanitize-coverage=trace-pc calls. */
#include "support/meter.h"

static _Thread_local uint64_t count __attribute__((tls_model("local-exec")));

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __sanitizer_cov_trace_pc(void);
void __sanitizer_cov_trace_pc(void) { count++; }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

uint64_t blocks_entered(void) { return count; }
