/* mailbox.c: the letters that wait for the host. */
#include "sched/mailbox.h"

static void unlist_letter(dt_mailbox *mailbox, const dt_letter *letter) {
    dt_letter **link = &mailbox->first;
    while (*link != letter) link = &(*link)->next;
    *link = letter->next;
}

dt_poll dt_mailbox_ask(dt_mailbox *mailbox, dt_letter *letter, dt_batch **answer) {
    if (letter->state == DT_LETTER_ANSWERED) {
        *answer = letter->answer;
        letter->answer = NULL;
        letter->state = DT_LETTER_IDLE;
        return *answer ? DT_POLL_READY : DT_POLL_DONE;
    }
    if (letter->state == DT_LETTER_IDLE) {
        dt_letter **link = &mailbox->first;
        while (*link) link = &(*link)->next;
        *link = letter;
        letter->next = NULL;
        letter->request.id = ++mailbox->last_id;
        letter->state = DT_LETTER_POSTED;
    }
    return DT_POLL_WAIT_HOST_INPUT;
}

void dt_mailbox_withdraw(dt_mailbox *mailbox, dt_letter *letter) {
    if (letter->state == DT_LETTER_POSTED || letter->state == DT_LETTER_TAKEN) unlist_letter(mailbox, letter);
    dt_batch_free(letter->answer);
    dt_batch_free(letter->request.rows);
    letter->answer = letter->request.rows = NULL;
    letter->state = DT_LETTER_IDLE;
}

dt_letter *dt_mailbox_peek(const dt_mailbox *mailbox) {
    dt_letter *letter = mailbox->first;
    while (letter && letter->state != DT_LETTER_POSTED) letter = letter->next;
    return letter;
}

dt_request *dt_mailbox_take(dt_mailbox *mailbox) {
    dt_letter *letter = dt_mailbox_peek(mailbox);
    if (!letter) return NULL;
    letter->state = DT_LETTER_TAKEN;
    return &letter->request;
}

static void reply(dt_mailbox *mailbox, uint64_t id, dt_batch *batch, int32_t wanted_input) {
    dt_letter *letter = mailbox->first;
    while (letter && letter->request.id != id) letter = letter->next;
    if (!letter) {
        dt_batch_free(batch);
        return;
    }
    unlist_letter(mailbox, letter);
    mailbox->has_new_batches |= batch != NULL;
    letter->answer = batch;
    letter->wanted_input = wanted_input;
    letter->state = DT_LETTER_ANSWERED;
}

void dt_mailbox_answer(dt_mailbox *mailbox, uint64_t id, dt_batch *batch) { reply(mailbox, id, batch, DT_NO_INPUT); }
void dt_mailbox_ask_for_rows(dt_mailbox *mailbox, uint64_t id, int32_t input) { reply(mailbox, id, NULL, input); }
