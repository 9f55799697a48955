/* layout.c: the offsets at which requests.js, values.js, storage.js and native.js use the core's structs. */
#include "dovetail.h"

#define FIELD_IS_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), "change wasm/src to match")

_Static_assert(sizeof(dt_error) == 1024 && sizeof(dt_request) == 40, "change wasm/src to match");
_Static_assert(sizeof(dt_datum) == 144, "change wasm/src to match");
FIELD_IS_AT(dt_datum, integer, 8);
FIELD_IS_AT(dt_datum, real, 24);
FIELD_IS_AT(dt_datum, text, 32);
FIELD_IS_AT(dt_datum, size, 36);
FIELD_IS_AT(dt_datum, name, 40);
FIELD_IS_AT(dt_datum, name_size, 44);
FIELD_IS_AT(dt_request, id, 8);
FIELD_IS_AT(dt_request, handle, 16);
FIELD_IS_AT(dt_request, offset, 24);
FIELD_IS_AT(dt_request, call, 32);
FIELD_IS_AT(dt_request, rows, 36);
FIELD_IS_AT(dt_function_call, id, 8);
FIELD_IS_AT(dt_function_call, key_count, 28);
FIELD_IS_AT(dt_function_call, partition, 32);
FIELD_IS_AT(dt_function_call, schema, 48);
FIELD_IS_AT(dt_function_call, schema_size, 52);
FIELD_IS_AT(dt_file_info, modified_ns, 8);
FIELD_IS_AT(dt_file_info, is_stream, 16);
FIELD_IS_AT(dt_file_info, identity, 24);
