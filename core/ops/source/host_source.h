/* host_source.h: the `host` dataset, whose rows the job asks for through its mailbox. */
#ifndef DT_OPS_SOURCE_HOST_SOURCE_H
#define DT_OPS_SOURCE_HOST_SOURCE_H

#include "base/options.h"
#include "sched/source.h"

extern const dt_option_rule dt_host_rules[];

/* `arguments` have passed the rules and outlive the source. NULL when there is no memory. */
dt_source *dt_host_source_new(dt_context *context, const dt_options *arguments);

#endif
