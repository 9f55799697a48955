/* columns.c: hands a whole column of text to JavaScript at once, since each call of its decoder is costly. */
#include "dovetail.h"

#include <emscripten/em_macros.h>
#include <string.h>

/* Spells the values one after another, and notes where each ends. Returns their size, which is all that is right when
 * it exceeds `capacity`. */
EMSCRIPTEN_KEEPALIVE size_t dt_wasm_spell_column(const dt_batch *batch, uint32_t column, uint32_t *ends, char *bytes,
                                                 size_t capacity) {
    size_t end = 0;
    for (uint32_t row = 0, count = dt_batch_row_count(batch); row < count; row++) {
        char scratch[64];
        size_t size;
        const char *text = dt_batch_spell(batch, column, row, scratch, &size);
        if (size && end + size <= capacity) memcpy(bytes + end, text, size);
        end += size;
        ends[row] = (uint32_t)end;
    }
    return end;
}
