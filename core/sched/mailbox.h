/* mailbox.h: what a job needs from its host.
 * The core never calls a scripting host: a task posts a letter and waits, and the host answers between steps. */
#ifndef DT_SCHED_MAILBOX_H
#define DT_SCHED_MAILBOX_H

#include "sched/context.h"

/* Lives inside whoever asks. Start with {0}. */
typedef struct dt_letter {
    dt_request request; /* Its rows are the letter's until the host takes it. */
    enum { DT_LETTER_IDLE, DT_LETTER_POSTED, DT_LETTER_TAKEN, DT_LETTER_ANSWERED } state;
    dt_batch *answer;
    int32_t wanted_input; /* What a call that gives no batch asks for, or DT_NO_INPUT. */
    struct dt_letter *next;
} dt_letter;

/* Start with {0}. */
typedef struct dt_mailbox {
    dt_letter *first; /* Posted or taken, oldest first. */
    uint64_t last_id;
    bool has_new_batches; /* Answers that no step has seen yet. */
} dt_mailbox;

/* Posts `letter->request` unless that has been done. Answers WAIT_HOST_INPUT until the host has answered, then READY
 * with its batch or DONE for none, and the letter is free for another request. */
dt_poll dt_mailbox_ask(dt_mailbox *mailbox, dt_letter *letter, dt_batch **answer);
/* Before the letter's owner is freed. */
void dt_mailbox_withdraw(dt_mailbox *mailbox, dt_letter *letter);

/* The host's side. An answer to a withdrawn letter is freed. */
dt_request *dt_mailbox_take(dt_mailbox *mailbox);
/* The oldest letter that the host has not taken, or NULL. */
dt_letter *dt_mailbox_peek(const dt_mailbox *mailbox);
void dt_mailbox_answer(dt_mailbox *mailbox, uint64_t id, dt_batch *batch);
void dt_mailbox_ask_for_rows(dt_mailbox *mailbox, uint64_t id, int32_t input);

#endif
