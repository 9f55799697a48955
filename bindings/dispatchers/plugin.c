/* plugin.c: a dispatcher from a shared library, which is checked before any function of it is called. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "dispatchers/dovetail_dispatchers.h"
#include "dispatchers/failure.h"

/* A plug-in calls the Dovetail that loads it, which a host such as Lua may have loaded with its symbols hidden. */
static void share_own_symbols(void) {
    static const char landmark = 0;
    Dl_info own;
    void *library = dladdr(&landmark, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    if (library) dlclose(library);
}

static dt_status check_plugin(const dt_plugin *plugin, const char *path, dt_error *error) {
    if (!plugin) {
        return dt_word(error, DT_BAD_OPTION,
                       "`udf.plugin` \"%s\" is not a Dovetail plug-in: it does not export `dovetail_plugin`", path);
    }
    if (plugin->abi_version != DT_PLUGIN_ABI_VERSION) {
        return dt_word(error, DT_BAD_OPTION,
                       "`udf.plugin` \"%s\" has ABI version %u, and this build takes version %d; build it again with "
                       "this build's headers",
                       path, (unsigned)plugin->abi_version, DT_PLUGIN_ABI_VERSION);
    }
    if (plugin->kind == DT_PLUGIN_DISPATCHER && plugin->factory) return DT_OK;
    return dt_word(error, DT_BAD_OPTION,
                   "`udf.plugin` \"%s\" is a plug-in of kind %u, and not a dispatcher (kind %d) with a factory", path,
                   (unsigned)plugin->kind, DT_PLUGIN_DISPATCHER);
}

dt_status dt_plugin_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                               dt_dispatcher *out, dt_error *error) {
    (void)context;
    const char *path = dt_options_get_text(options, "udf.plugin", SIZE_MAX, NULL);
    if (!path || !*path) return dt_word(error, DT_BAD_OPTION, "set `udf.plugin` to the path of a shared library");
    share_own_symbols();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return dt_word(error, DT_BAD_OPTION, "`udf.plugin` \"%s\" cannot be loaded: %s", path, dlerror());
    const dt_plugin *plugin = dlsym(library, "dovetail_plugin");
    dt_status status = check_plugin(plugin, path, error);
    if (status == DT_OK) return plugin->factory(NULL, engine, options, is_worker, out, error);
    dlclose(library);
    return status;
}
