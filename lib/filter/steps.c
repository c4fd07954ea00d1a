/* The ledger's record of what sweeps did. */
#include "base/log.h"
#include "base/text.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/sweep.h"

const char *const sweep_outcome_names[] = { "moved", "failed", "read", "gone", "undone" };

static bool append_step(struct writer *writer, void *context, struct error *err)
{
    struct sweep_step *step = context;
    struct entry entry = { .kind = ENTRY_SWEEP, .user = step->user };
    char id[DIGEST_TEXT_SIZE];
    bool ok = writer_append_json(writer, &entry,
                                 json_pack("{sI ss ss ss}", "sweep", (json_int_t)step->sweep, "id",
                                           digest_format(&step->id, id), "label",
                                           label_names[step->label], "outcome",
                                           sweep_outcome_names[step->outcome]),
                                 err);
    step->entry = entry.seq;
    step->time = entry.time;
    return ok;
}

/* Free the result even after a failure. */
static bool need_scan(struct filter *filter, const char *id, const char *user,
                      struct found_scan *found, struct error *err)
{
    return filter_find_scan(filter, &(struct scan_lookup){ id, .user = user }, found, err) &&
           (found->record != NULL ||
            error_set(err, ERROR_MISSING, "no scan with this id%s is in the history",
                      user != NULL ? " for this mailbox" : ""));
}

static bool may_move(struct filter *filter, const struct scan_record *scan, const char *user,
                     struct error *err)
{
    const struct digest message = scan_message_key(scan);
    struct current_label own = filter_current_label(filter, user, &message);
    return own.label == LABEL_NONE || source_is_weak(own.source) ||
           error_set(err, ERROR_CONFLICT, "%s has labelled this message", user);
}

bool filter_note_step(struct filter *filter, struct sweep_step *step, struct error *err)
{
    char id[DIGEST_TEXT_SIZE];
    struct found_scan found;
    bool ok = need_scan(filter, digest_format(&step->id, id), step->user, &found, err) &&
              (step->outcome != SWEEP_MOVED || may_move(filter, found.record, step->user, err)) &&
              writer_change(filter->writer, append_step, step, err);
    found_scan_free(&found);
    if (!ok)
        return false;
    step->sweep = step->sweep != 0 ? step->sweep : step->entry;
    log_event(LOG_LEVEL_INFO, "sweep", "sweep=%lld outcome=%s label=%s user=%s id=%s",
              (long long)step->sweep, sweep_outcome_names[step->outcome], label_names[step->label],
              step->user, id);
    return true;
}

struct step_reader {
    sweep_step_fn *each;
    void *context;
    bool ok;
    struct error *err;
};

/* An unreadable entry is an error, since passing over it could move a message a second time. */
static bool read_step(void *context, const struct entry *entry)
{
    struct step_reader *reader = context;
    json_t *data = entry_data(entry, reader->err);
    int64_t sweep = entry_number(data, "sweep");
    int label = text_choice(span_of(entry_text(data, "label")), label_names, LABEL_COUNT);
    int outcome =
        text_choice(span_of(entry_text(data, "outcome")), sweep_outcome_names, SWEEP_OUTCOME_COUNT);
    struct sweep_step step = {
        sweep != 0 ? sweep : entry->seq,        entry->user,         .label = (enum label)label,
        .outcome = (enum sweep_outcome)outcome, .entry = entry->seq, .time = entry->time
    };
    reader->ok = (label > 0 && outcome >= 0 && digest_parse(entry_text(data, "id"), &step.id)) ||
                 error_set(reader->err, ERROR_DAMAGED, "cannot read ledger entry %lld",
                           (long long)entry->seq);
    json_decref(data);
    return reader->ok && reader->each(reader->context, &step);
}

bool filter_read_steps(struct filter *filter, struct ledger_query query, sweep_step_fn *each,
                       void *context, struct error *err)
{
    struct step_reader reader = { each, context, true, err };
    query.kinds = 1U << ENTRY_SWEEP;
    return filter_read_ledger(filter, &query, read_step, &reader, err) && reader.ok;
}

struct filing {
    const struct digest *id;
    enum label label;
};

static bool follow_filing(void *context, const struct sweep_step *step)
{
    struct filing *filing = context;
    if (digest_equal(&step->id, filing->id) && step->outcome != SWEEP_READ &&
        step->outcome != SWEEP_GONE)
        filing->label = step->outcome == SWEEP_MOVED ? step->label : LABEL_NONE;
    return true;
}

enum label filter_swept_as(struct filter *filter, const struct scan_record *scan, const char *user)
{
    struct filing filing = { &scan->id, LABEL_NONE };
    filter_read_steps(filter, (struct ledger_query){ .user = user, .since = scan->time },
                      follow_filing, &filing, &(struct error){ 0 });
    return filing.label;
}

/* A sender can copy a Message-ID, and while chaffd is down even a scan's id, but not the keyed
 * fingerprint without the whole text. The milter gives each copy of one text its own id. */
bool filter_is_scanned_copy(struct filter *filter, const char *id, const struct sample *copy,
                            bool *same, struct error *err)
{
    struct found_scan found;
    bool ok = need_scan(filter, id, NULL, &found, err);
    if (ok) {
        const struct scan_record *scan = found.record;
        const struct digest scanned = scan_message_key(scan), key = sample_key(copy);
        *same = digest_equal(&scanned, &key) &&
                (scan->channel != CHANNEL_MILTER || digest_equal(&scan->id, &copy->scan_id));
    }
    found_scan_free(&found);
    return ok;
}
