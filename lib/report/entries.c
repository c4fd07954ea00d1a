/* Lists the ledger: who taught what, and what was taken back. */
#include <inttypes.h>

#include "base/array.h"
#include "base/text.h"
#include "report/pager.h"
#include "report/parts.h"

#define ENTRIES_MAX_COUNTED 500000 /* members of batches on one page; past it, a count is null */
#define FEEDBACK_KIND (1U << ENTRY_FEEDBACK)
#define LISTED_KINDS (FEEDBACK_KIND | 1U << ENTRY_BATCH | 1U << ENTRY_UNDO)

#define ENTRIES_MAX_SEARCHED 500000 /* for the messages whose labels one page takes back */

/* An entry that takes a label back holds no sample. An earlier one about the same message does. */
struct withdrawal {
    struct digest message;
    int64_t entry;
    json_t *item; /* in the page */
};

struct entry_listing {
    struct filter *filter;
    struct pager pager;
    size_t countable;                        /* what is left of ENTRIES_MAX_COUNTED */
    ARRAY_OF(struct withdrawal) withdrawals; /* that lack their sender and subject */
    bool failed;
    struct error *err;
};

static json_t *entry_json(const struct entry *entry, bool undone, json_t *details)
{
    return report_merge(json_pack("{sI so ss so sb}", "entry", (json_int_t)entry->seq, "time",
                                  report_time(entry->time), "kind", entry_kind_names[entry->kind],
                                  "user", report_text(entry->user), "undone", undone),
                        details);
}

static json_t *heading_json(const struct sample *sample)
{
    struct span none = span_of("");

    return json_pack("{so so}", "sender",
                     text_json(sample != NULL ? sample->field[SAMPLE_FROM] : none), "subject",
                     text_json(sample != NULL ? sample->field[SAMPLE_SUBJECT] : none));
}

json_t *feedback_json(struct filter *filter, const struct entry *entry, const struct sample *sample)
{
    const struct digest message = sample != NULL ? sample_key(sample) : entry->fingerprint;
    json_t *details = json_pack(
        "{so ss ss so sb so}", "label", report_label(entry->label), "source",
        source_names[entry->source], "was", verdict_names[entry->was], "batch",
        report_id(entry->batch), "stands", filter_is_current(filter, entry->seq), "current",
        report_label(filter_current_label(filter, entry->user, &message).label));

    return entry_json(entry, filter_is_undone(filter, entry->seq),
                      report_merge(details, heading_json(sample)));
}

struct batch_count {
    struct filter *filter;
    size_t members, feedback;
    bool any_left; /* that no undo names */
};

static bool count_member(void *context, const struct entry *entry)
{
    struct batch_count *count = context;

    count->members++;
    count->feedback += entry->kind == ENTRY_FEEDBACK;
    count->any_left = count->any_left || !filter_is_undone(count->filter, entry->seq);
    return true;
}

static json_t *batch_json(struct entry_listing *listing, const struct entry *entry,
                          const json_t *data)
{
    struct batch_count count = { .filter = listing->filter };
    struct ledger_query query = { .batch = entry->seq,
                                  .kinds = FEEDBACK_KIND | 1U << ENTRY_SENT,
                                  .limit = listing->countable + 1,
                                  .without_samples = true };

    if (!filter_read_ledger(listing->filter, &query, count_member, &count, listing->err)) {
        listing->failed = true;
        return NULL;
    }
    bool counted = count.members <= listing->countable;
    listing->countable -= counted ? count.members : listing->countable;
    return entry_json(entry, count.members > 0 && !count.any_left,
                      json_pack("{so so}", "note", report_text(entry_text(data, "note")), "entries",
                                counted ? json_integer((json_int_t)count.feedback) : json_null()));
}

static json_t *undo_json(struct filter *filter, const struct entry *entry, const json_t *data)
{
    return entry_json(entry, filter_is_undone(filter, entry->seq),
                      json_pack("{sI sO* sO*}", "entries",
                                (json_int_t)entry_number(data, "entries"), "sources",
                                json_object_get(data, "sources"), "several_users",
                                json_object_get(data, "several_users")));
}

static json_t *listed_json(struct entry_listing *listing, const struct entry *entry)
{
    json_t *item;

    if (entry->kind == ENTRY_FEEDBACK) {
        struct sample *sample = filter_unpack(listing->filter, entry->data);
        item = feedback_json(listing->filter, entry, sample);
        sample_free(sample);
    } else {
        json_t *data = entry_data(entry, &(struct error){ 0 });
        item = entry->kind == ENTRY_BATCH ? batch_json(listing, entry, data)
                                          : undo_json(listing->filter, entry, data);
        json_decref(data);
    }
    return item;
}

static bool list_entry(void *context, const struct entry *entry)
{
    struct entry_listing *listing = context;
    struct pager *pager = &listing->pager;

    if (!pager_has_room(pager))
        return false;
    snprintf(pager->cursor, sizeof pager->cursor, "%" PRId64, entry->seq);
    json_t *item = listed_json(listing, entry);
    if (!pager_add(pager, item)) {
        listing->withdrawals.count = 0; /* their items went with the page */
        return false;
    }
    if (entry->kind == ENTRY_FEEDBACK && entry->label == LABEL_NONE)
        array_add(&listing->withdrawals,
                  (struct withdrawal){ entry->fingerprint, entry->seq, item });
    return true;
}

static bool add_heading(void *item, const struct entry *entry, const struct sample *sample)
{
    (void)entry;
    return json_object_update_new(item, heading_json(sample)) == 0;
}

static bool name_withdrawals(void *context, const struct entry *entry)
{
    struct entry_listing *listing = context;
    struct withdrawal *withdrawals = listing->withdrawals.items;

    for (size_t i = listing->withdrawals.count; entry->label != LABEL_NONE && i-- > 0;) {
        if (!digest_equal(&withdrawals[i].message, &entry->fingerprint))
            continue;
        listing->failed |= !labelled_read(listing->filter, entry->seq, add_heading,
                                          withdrawals[i].item, listing->err);
        withdrawals[i] = withdrawals[--listing->withdrawals.count];
    }
    return listing->withdrawals.count > 0 && !listing->failed;
}

static bool find_withdrawn(struct entry_listing *listing, const char *user)
{
    if (listing->withdrawals.count == 0)
        return true;
    const struct ledger_query earlier = { .before = listing->withdrawals.items[0].entry,
                                          .kinds = FEEDBACK_KIND,
                                          .user = user,
                                          .limit = ENTRIES_MAX_SEARCHED,
                                          .newest_first = true,
                                          .without_samples = true };
    return filter_read_ledger(listing->filter, &earlier, name_withdrawals, listing, listing->err);
}

static unsigned kinds_to_list(const struct report_scope *scope, const struct entry_search *search)
{
    unsigned allowed = scope->admin && search->sources == 0 ? LISTED_KINDS : FEEDBACK_KIND;

    return search->kinds != 0 ? search->kinds & allowed : allowed;
}

json_t *report_entries(struct filter *filter, const struct report_scope *scope,
                       const struct entry_search *search, struct report_page page,
                       struct error *err)
{
    struct entry_listing listing = { .filter = filter,
                                     .countable = ENTRIES_MAX_COUNTED,
                                     .err = err };
    struct ledger_query query = { .since = search->since,
                                  .until = search->until,
                                  .kinds = kinds_to_list(scope, search),
                                  .sources = search->sources,
                                  .user = scope_user(scope),
                                  .batch = search->batch,
                                  .newest_first = true };

    if (!scope_check(scope, err) || !pager_open(&listing.pager, page, &query.before, 1, err))
        return NULL;
    if (query.kinds == 0)
        return pager_close(&listing.pager, true, err);
    query.limit = listing.pager.limit + 1;
    bool ok = filter_read_ledger(filter, &query, list_entry, &listing, err) &&
              find_withdrawn(&listing, query.user);
    array_free(&listing.withdrawals);
    return pager_close(&listing.pager, ok && !listing.failed, err);
}
