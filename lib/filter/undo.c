/* Undo, and its preview. */
#include "base/log.h"
#include "filter/knowledge/replay.h"
#include "filter/revise.h"
#include "filter/revision.h"

struct undo {
    struct filter *filter;
    const struct undo_request *request;
    struct selection selection;
    struct entry entry;
};

static bool select_entry(void *context, const struct entry *entry)
{
    struct undo *undo = context;
    if (!filter_is_undone(undo->filter, entry->seq))
        selection_add(&undo->selection, entry->seq);
    return true;
}

static bool select_entries(struct undo *undo, struct error *err)
{
    const struct undo_request *request = undo->request;
    char user[USER_SIZE];
    if (request->user == NULL && request->since == 0 && request->until == 0 && request->batch == 0)
        return error_set(err, ERROR_INVALID, "say what to undo: a user, a period or a batch");
    if (!filter_resolve(undo->filter, request->user, user, err))
        return false;
    /* An undo belongs to no user, so none can bring back what the admin took away. */
    const struct ledger_query query = {
        .kinds = 1 << ENTRY_FEEDBACK | (request->batch != 0 ? 1 << ENTRY_UNDO : 0),
        .user = request->user != NULL ? user : NULL,
        .since = request->since,
        .until = request->until,
        .batch = request->batch,
        .without_samples = true,
    };
    return filter_read_ledger(undo->filter, &query, select_entry, undo, err) &&
           (!undo->selection.bytes.failed || error_no_memory(err));
}

static bool append_undo(struct filter *filter, void *context, struct error *err)
{
    struct undo *undo = context;
    json_t *data =
        replay_undo_data(selection_items(&undo->selection), selection_count(&undo->selection));
    return writer_append_json(filter, &undo->entry, data, err);
}

struct preview {
    struct filter *filter;
    struct tutor tutor;
    struct knowledge *knowledge; /* as it would be */
    undo_change_fn *each;
    void *context;
    size_t rechecked;
};

static void compare_verdicts(struct preview *preview, const struct scan_record *scan,
                             const struct sample *sample)
{
    struct court serving = court_open(preview->filter), imagined = serving;
    imagined.knowledge = preview->knowledge;
    struct hearing with = hearing_open(&serving, sample, &preview->tutor.current);
    struct hearing without = hearing_open(&imagined, sample, &preview->tutor.current);
    for (size_t i = 0; i == 0 || i < scan->recipient_count; i++) {
        const char *user = scan->recipient_count == 0 ? "" : scan->recipients[i].user;
        struct judgement now = judge(&with, user, NULL), then = judge(&without, user, NULL);
        if (now.verdict != then.verdict && preview->each != NULL)
            preview->each(preview->context, scan, user, &now, &then);
    }
    court_close(preview->filter);
}

static bool recheck(void *context, const struct scan_record *scan)
{
    struct preview *preview = context;
    struct error err;
    struct sample *sample =
        scan->sample.len == 0 ? NULL : sample_unpack(preview->tutor.codec, scan->sample, &err);
    if (sample != NULL && tokenize(preview->tutor.tokenizer, sample, &preview->tutor.current)) {
        compare_verdicts(preview, scan, sample);
        preview->rechecked++;
    }
    sample_free(sample);
    return true;
}

static bool run_preview(struct preview *preview, const struct undo *undo, struct error *err)
{
    const struct selection *selection = &undo->selection;
    struct filter *filter = preview->filter;
    const struct history_query recent = { .user = undo->request->viewer,
                                          .limit = UNDO_PREVIEW_SCANS };
    const struct replay replay = { revision_recipe(filter), INT64_MAX, selection_items(selection),
                                   selection_count(selection), .cancel = &filter->stopping };
    filter_flush(filter);
    bool ok = filter_tutor_open(filter, &preview->tutor, err) &&
              (preview->knowledge = replay_rebuild(&preview->tutor, &replay, err)) != NULL &&
              history_read(preview->tutor.store, &recent, recheck, preview, err);
    knowledge_free(preview->knowledge);
    filter_tutor_close(&preview->tutor);
    return ok;
}

bool filter_undo(struct filter *filter, const struct undo_request *request, undo_change_fn *each,
                 void *context, struct undo_result *result, struct error *err)
{
    struct undo undo = { filter, request, .entry = { .kind = ENTRY_UNDO, .user = "" } };
    struct preview preview = { filter, .each = each, .context = context };
    bool ok = revision_begin(filter, err) && select_entries(&undo, err);
    size_t entries = selection_count(&undo.selection);
    if (ok && entries > 0)
        ok = request->dry_run ? run_preview(&preview, &undo, err)
                              : revision_commit(filter, append_undo, &undo, NULL, err);
    revision_end(filter);
    buf_free(&undo.selection.bytes);

    *result = (struct undo_result){ entries, undo.entry.seq, preview.rechecked };
    if (ok && result->batch != 0)
        log_event(LOG_LEVEL_INFO, "undo", "entries=%zu batch=%lld", entries,
                  (long long)result->batch);
    return ok;
}
