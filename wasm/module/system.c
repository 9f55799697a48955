/* system.c: stands in for the clock, the files and the decoders of core/os with imports, which the JavaScript package
 * supplies. An instance of the module holds one engine, so the storage needs no state here. */
#include "os/os.h"
#include "storage/glob.h"

#include <emscripten/em_macros.h>

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name))) host_##name

double IMPORT(now_ms)(void);
dt_status IMPORT(open)(void *, const char *, size_t, int32_t, void **, dt_file_info *, dt_error *);
dt_status IMPORT(read)(void *, void *, uint64_t, void *, size_t, size_t *, dt_error *);
dt_status IMPORT(write)(void *, void *, uint64_t, const void *, size_t, size_t *, dt_error *);
dt_status IMPORT(commit)(void *, void *, dt_error *);
void IMPORT(close)(void *, void *);
dt_status IMPORT(list)(void *, const char *, size_t, dt_path_visitor, void *, dt_error *);
void IMPORT(prefetch)(void *, void *, uint64_t, size_t);
dt_status IMPORT(open_folder)(void *, const char *, size_t, void **, dt_error *);
dt_status IMPORT(open_in_folder)(void *, void *, const char *, size_t, void **, dt_error *);
dt_status IMPORT(commit_folder)(void *, void *, dt_error *);
dt_status IMPORT(make_folder)(void *, const char *, size_t, dt_error *);
void IMPORT(remove)(void *, const char *, size_t);
dt_decoder *IMPORT(open_decoder)(const char *);
size_t IMPORT(decode)(dt_decoder *, const char *, size_t, bool, char *);
void IMPORT(close_decoder)(dt_decoder *);
void IMPORT(log)(void *, int32_t, const char *, size_t);

uint64_t dt_os_clock_ns(void) { return (uint64_t)(host_now_ms() * 1e6); }
uint64_t dt_os_cpu_clock_ns(void) { return dt_os_clock_ns(); }

static dt_status open_text_decoder(dt_memory *memory, const char *encoding, dt_decoder **out) {
    (void)memory;
    *out = host_open_decoder(encoding);
    return *out ? DT_OK : DT_BAD_OPTION;
}

static size_t decode_text(dt_decoder *decoder, const char *bytes, size_t size, bool is_last, size_t *used, char *out) {
    *used = size;
    return host_decode(decoder, bytes, size, is_last, out);
}

const dt_decoder_class dt_os_decoders = {open_text_decoder, decode_text, host_close_decoder};

dt_storage *dt_os_storage_new(dt_memory *memory) {
    dt_storage *storage = dt_alloc(memory, sizeof *storage);
    if (!storage) return NULL;
    *storage = (dt_storage){.struct_size = sizeof *storage,
                            .open = host_open,
                            .read = host_read,
                            .write = host_write,
                            .commit = host_commit,
                            .close = host_close,
                            .list = host_list,
                            .prefetch = host_prefetch,
                            .open_folder = host_open_folder,
                            .open_in_folder = host_open_in_folder,
                            .commit_folder = host_commit_folder,
                            .close_folder = host_close,
                            .make_folder = host_make_folder,
                            .remove = host_remove};
    return storage;
}

void dt_os_storage_free(dt_storage *storage) { dt_free(storage); }

EMSCRIPTEN_KEEPALIVE const dt_host *dt_wasm_host(void) {
    static const dt_host host = {.struct_size = sizeof host, .log = host_log};
    return &host;
}

EMSCRIPTEN_KEEPALIVE dt_status dt_wasm_visit(dt_path_visitor visit, void *context, const char *path, size_t size) {
    return visit(context, path, size);
}

EMSCRIPTEN_KEEPALIVE bool dt_wasm_glob_matches(const char *pattern, size_t pattern_size, const char *name,
                                               size_t name_size) {
    return dt_glob_matches((dt_slice){pattern, pattern_size}, (dt_slice){name, name_size});
}
