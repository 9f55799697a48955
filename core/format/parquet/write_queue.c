/* write_queue.c: runs of bytes as the rows of batches. */
#include "format/parquet/write_queue.h"

enum { BYTES, MARK, BATCH_ROWS = 64 };

#define LONGEST_RUN (32 * DT_KIB)

static void close_tail(dt_byte_queue *queue) {
    if (queue->tail) dt_spool_push(queue->spool, queue->tail);
    queue->tail = NULL;
}

static bool push_run(dt_byte_queue *queue, dt_slice bytes, uint64_t mark) {
    dt_field fields[] = {[BYTES] = {.type = DT_BYTES}, [MARK] = {.type = DT_INT64}};
    if (!queue->tail) queue->tail = dt_batch_new_flat(queue->context->memory, &(dt_schema){fields, 2}, BATCH_ROWS);
    dt_batch *tail = queue->tail;
    if (!tail || !dt_vector_set_text(tail->columns[BYTES], tail->row_count, bytes)) return false;
    tail->columns[MARK]->words[tail->row_count++] = mark;
    if (tail->row_count == BATCH_ROWS || dt_vector_bytes(tail->columns[BYTES]) > LONGEST_RUN) close_tail(queue);
    return true;
}

bool dt_byte_queue_push(dt_byte_queue *queue, dt_slice bytes, uint64_t mark) {
    if (!queue->spool) queue->spool = dt_spool_new(queue->context);
    if (!queue->spool) return false;
    queue->size += bytes.size;
    for (; bytes.size > LONGEST_RUN; bytes = (dt_slice){bytes.data + LONGEST_RUN, bytes.size - LONGEST_RUN}) {
        if (!push_run(queue, (dt_slice){bytes.data, LONGEST_RUN}, 0)) return false;
    }
    return push_run(queue, bytes, mark);
}

bool dt_byte_queue_push_string(dt_byte_queue *queue, dt_string *bytes, uint64_t mark) {
    bool is_pushed = !bytes->failed && dt_byte_queue_push(queue, dt_string_slice(bytes), mark);
    bytes->size = 0;
    return is_pushed;
}

dt_poll dt_byte_queue_send(dt_byte_queue *queue, dt_sink *sink, uint64_t *mark, dt_fuel *fuel) {
    if (!queue->spool) return DT_POLL_DONE;
    if (!queue->head) {
        close_tail(queue);
        dt_poll poll = dt_spool_pop(queue->spool, fuel, &queue->head);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(queue->head)) return dt_poll_no_memory(queue->context);
        queue->sent = 0;
    }
    dt_slice bytes = dt_text_slice(&queue->head->columns[BYTES]->texts[queue->sent]);
    dt_sink_put(sink, bytes.data, bytes.size);
    dt_burn(fuel, 100 + bytes.size / 4);
    *mark = queue->head->columns[MARK]->words[queue->sent++];
    if (queue->sent < queue->head->row_count) return DT_POLL_READY;
    dt_batch_free(queue->head);
    queue->head = NULL;
    return DT_POLL_READY;
}

void dt_byte_queue_clear(dt_byte_queue *queue) {
    dt_spool_free(queue->spool);
    dt_batch_free(queue->head);
    dt_batch_free(queue->tail);
    *queue = (dt_byte_queue){.context = queue->context};
}
