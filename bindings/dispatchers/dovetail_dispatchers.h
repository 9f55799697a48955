/* dovetail_dispatchers.h: two ways to run functions outside the host, on POSIX systems. See docs/dispatchers.md. */
#ifndef DOVETAIL_DISPATCHERS_H
#define DOVETAIL_DISPATCHERS_H

#include "dovetail.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Factories for dt_engine_register_dispatcher, which need no context. */

/* Worker processes. Options: udf.command or udf.pipes, udf.workers, udf.timeout. */
DT_API dt_status dt_process_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                                       dt_dispatcher *out, dt_error *error);
/* The dispatcher in the shared library that udf.plugin names. The library stays loaded. */
DT_API dt_status dt_plugin_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                                      dt_dispatcher *out, dt_error *error);

/* A plug-in exports one of these under the name `dovetail_plugin`. Its first two fields are the same in every ABI. */
typedef struct dt_plugin {
    uint32_t abi_version;          /* DT_PLUGIN_ABI_VERSION */
    uint32_t kind;                 /* DT_PLUGIN_DISPATCHER */
    dt_dispatcher_factory factory; /* Its context is NULL. */
} dt_plugin;

enum { DT_PLUGIN_ABI_VERSION = 1 };
enum { DT_PLUGIN_DISPATCHER = 1 };

#ifdef __cplusplus
}
#endif

#endif
