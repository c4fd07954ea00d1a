#include "tools/chaffctl/sweeper.h"

#include "filter/sweep.h"
#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/host/mailbox.h"

bool sweeper_open(struct sweeper *sweeper, struct call *call, struct error *err)
{
    *sweeper = (struct sweeper){ .call = call };
    return host_ask_daemon(&sweeper->host, call, err) &&
           dovecot_read(&sweeper->host.dovecot, call_option(call, "dovecot-config"), err);
}

void sweeper_close(struct sweeper *sweeper)
{
    json_decref(sweeper->host.dovecot.settings);
}

static bool is_scanned_message(struct sweeper *sweeper, const struct mailbox *mailbox,
                               const struct mailbox_copy *copy, const char *id, bool *same,
                               struct error *err)
{
    struct program_io io = { 0 };
    struct span message;
    bool ok = mailbox_fetch(mailbox, copy, &io, &message, err);
    *same = false;
    if (ok && message.len > 0) {
        struct request request = request_to("POST", "/v1/history");
        request_step(&request, id);
        request_step(&request, "match");
        request.body = message;
        json_t *answer = client_send(sweeper->call, &request, err);
        ok = answer != NULL;
        *same = field_flag(answer, "same");
        json_decref(answer);
    }
    program_io_free(&io);
    return ok;
}

/* Where one user has the message of a scan. */
struct whereabouts {
    struct mailbox mailbox;
    struct mailbox_copy copy; /* in the folder that it is to leave */
    bool found;
    bool read; /* in any folder */
};

static bool locate(struct sweeper *sweeper, json_t *item, bool to_junk, struct whereabouts *where,
                   struct error *err)
{
    const char *id = field_text(item, "id");
    bool named = strcmp(field_text(item, "scan.channel"), "milter") == 0;
    int64_t scanned = 0;
    mailbox_copies copies = { 0 };
    *where = (struct whereabouts){ 0 };
    if (!mailbox_open(&where->mailbox, &sweeper->host.dovecot, field_text(item, "user"),
                      sweeper->host.config.users.default_domain, err)) {
        field_set_text(item, "note", err->text);
        return err->kind == ERROR_MISSING;
    }
    bool ok = when_parse(span_of(field_text(item, "scan.time")), 0, &scanned, err) &&
              mailbox_search(&where->mailbox, id, scanned, named, &copies, err);
    for (size_t i = 0; ok && i < copies.count; i++) {
        const struct mailbox_copy *copy = &copies.items[i];
        bool same = false;
        ok = is_scanned_message(sweeper, &where->mailbox, copy, id, &same, err);
        where->read |= same && copy->read;
        if (same && !where->found && !copy->deleted && (to_junk ? copy->in_inbox : copy->in_junk)) {
            where->copy = *copy;
            where->found = true;
        }
    }
    array_free(&copies);
    return ok;
}

static bool note_step(struct sweeper *sweeper, json_t *item, enum sweep_outcome outcome,
                      struct error *err)
{
    struct request request = request_to("POST", "/v1/sweep/steps");
    request_param(&request, "user", field_text(item, "user"));
    request_param(&request, "id", field_text(item, "id"));
    request_param(&request, "label", field_text(item, "label"));
    request_param(&request, "outcome", sweep_outcome_names[outcome]);
    if (sweeper->sweep != 0)
        request_param_int(&request, "sweep", sweeper->sweep);
    json_t *answer = client_send(sweeper->call, &request, err);
    if (answer == NULL)
        return false;
    sweeper->sweep = field_int(answer, "sweep");
    field_set_text(item, "outcome", sweep_outcome_names[outcome]);
    json_decref(answer);
    return true;
}

static void note_failure(json_t *item, const struct error *err)
{
    field_set_text(item, "outcome", sweep_outcome_names[SWEEP_FAILED]);
    field_set_text(item, "note", err->text);
}

static bool is_spam(const json_t *item)
{
    return strcmp(field_text(item, "label"), "spam") == 0;
}

static bool move_finding(struct sweeper *sweeper, json_t *finding, struct error *err)
{
    struct whereabouts where;
    if (!locate(sweeper, finding, is_spam(finding), &where, err))
        return false;
    if (is_spam(finding) && where.read)
        return note_step(sweeper, finding, SWEEP_READ, err);
    if (!where.found)
        return note_step(sweeper, finding, SWEEP_GONE, err);
    if (!note_step(sweeper, finding, SWEEP_MOVED, err)) {
        field_set_text(finding, "outcome", "labelled");
        return err->kind == ERROR_CONFLICT;
    }
    if (mailbox_move(&where.mailbox, &where.copy, is_spam(finding), err))
        return true;
    note_step(sweeper, finding, SWEEP_FAILED, &(struct error){ 0 });
    return false;
}

void sweeper_move(struct sweeper *sweeper, json_t *finding)
{
    struct error err;
    if (!move_finding(sweeper, finding, &err))
        note_failure(finding, &err);
}

static bool reverse_step(struct sweeper *sweeper, json_t *step, struct error *err)
{
    struct whereabouts where;
    if (!json_is_object(field(step, "scan")))
        return error_set(err, ERROR_MISSING, "its scan has left the history");
    if (json_is_string(field(step, "scan.label"))) {
        field_set_text(step, "outcome", "labelled");
        return true;
    }
    if (!locate(sweeper, step, !is_spam(step), &where, err))
        return false;
    if (!where.found)
        return note_step(sweeper, step, SWEEP_GONE, err);
    return mailbox_move(&where.mailbox, &where.copy, !is_spam(step), err) &&
           note_step(sweeper, step, SWEEP_UNDONE, err);
}

void sweeper_move_back(struct sweeper *sweeper, json_t *step)
{
    struct error err;
    if (!reverse_step(sweeper, step, &err))
        note_failure(step, &err);
}
