/* system.c: stands in for the clock, the files, the decoders and the time zones of core/os with imports, which the
 * JavaScript package supplies. An instance of the module holds one engine, so the storage needs no state here. */
#include "os/os.h"
#include "storage/glob.h"

#include <emscripten/em_macros.h>

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name))) host_##name

double IMPORT(now_ms)(void);
double IMPORT(date_ms)(void);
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
const dt_zone_rules *IMPORT(open_zone)(const char *);
bool IMPORT(zone_span)(const dt_zone_rules *, double, double *);
size_t IMPORT(zone_name)(uint32_t, char *, size_t);
void IMPORT(log)(void *, int32_t, const char *, size_t);

uint64_t dt_os_clock_ns(void) { return (uint64_t)(host_now_ms() * 1e6); }
uint64_t dt_os_cpu_clock_ns(void) { return dt_os_clock_ns(); }
int64_t dt_os_time_us(void) { return (int64_t)host_date_ms() * 1000; }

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

static dt_status open_intl_zone(dt_arena *arena, const char *name, const dt_zone_rules **out, dt_error *error) {
    (void)arena, (void)error;
    *out = host_open_zone(name);
    return DT_OK;
}

static dt_zone_span intl_span_at(const dt_zone_rules *rules, int64_t time, uint64_t *work) {
    enum { REMEMBERED_FUEL = 60, SURVEY_FUEL = 5000 };
    double span[3];
    *work += host_zone_span(rules, (double)time, span) ? SURVEY_FUEL : REMEMBERED_FUEL;
    return (dt_zone_span){(int64_t)span[0], (int64_t)span[1], (int32_t)span[2]};
}

static void list_intl_zones(dt_zone_search *search) {
    char name[DT_ZONE_NAME_BYTES];
    size_t size;
    for (uint32_t i = 0; (size = host_zone_name(i, name, sizeof name)); i++)
        dt_zone_offer(search, (dt_slice){name, size});
}

const dt_zone_class dt_os_zones = {open_intl_zone, intl_span_at, list_intl_zones};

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
