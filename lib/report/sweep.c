/* The second look's findings, and what sweeps have done. */
#include <inttypes.h>

#include "filter/sweep.h"
#include "report/pager.h"
#include "report/parts.h"

struct sweep_listing {
    struct filter *filter;
    const struct report_scope *scope;
    int64_t sweep;
    struct pager pager;
    bool ok;
    struct error *err;
};

/* The SCAN as its recipient sees it; null once the history has lost it. */
static json_t *own_scan_json(struct sweep_listing *listing, const char *id, const char *user)
{
    struct found_scan found = { 0 };
    listing->ok =
        listing->ok && filter_find_scan(listing->filter, &(struct scan_lookup){ id, .user = user },
                                        &found, listing->err);
    json_t *scan =
        found.record == NULL
            ? json_null()
            : scan_json(listing->filter, &(struct report_scope){ .user = user }, found.record);
    found_scan_free(&found);
    return scan;
}

static bool is_about(const char *user, const struct finding *finding)
{
    return user == NULL || strcmp(user, finding->user) == 0;
}

static void list_finding(void *context, const struct finding *finding)
{
    struct sweep_listing *listing = context;
    char id[DIGEST_TEXT_SIZE], key[PAGER_KEY_SIZE];
    if (listing->pager.more || !is_about(scope_user(listing->scope), finding))
        return;
    snprintf(key, sizeof key, "%019" PRId64 "%s\t%s", finding->campaign, finding->user,
             digest_format(&finding->id, id));
    json_t *scan = strcmp(key, listing->pager.key) > 0 ? own_scan_json(listing, id, finding->user)
                                                       : json_null();
    if (json_is_null(scan) || !pager_wants(&listing->pager, key)) {
        json_decref(scan);
        return;
    }
    pager_add(&listing->pager,
              json_pack("{ss so ss ss sI so}", "id", id, "user", report_text(finding->user),
                        "label", label_names[finding->label], "grounds",
                        grounds_names[finding->grounds], "campaign", (json_int_t)finding->campaign,
                        "scan", scan));
}

json_t *report_findings(struct filter *filter, const struct report_scope *scope,
                        struct report_page page, struct error *err)
{
    struct sweep_listing listing = { filter, scope, .ok = true, .err = err };
    if (!scope_check(scope, err) || !pager_open_keyed(&listing.pager, page, err))
        return NULL;
    bool fresh = scope->admin && span_of(page.cursor).len == 0;
    bool ok = filter_second_look(filter, fresh, list_finding, &listing, err) && listing.ok;
    return pager_close(&listing.pager, ok, err);
}

static bool list_step(void *context, const struct sweep_step *step)
{
    struct sweep_listing *listing = context;
    struct pager *pager = &listing->pager;
    char id[DIGEST_TEXT_SIZE];
    if (listing->sweep != 0 && step->sweep != listing->sweep)
        return true;
    if (!pager_has_room(pager))
        return false;
    snprintf(pager->cursor, sizeof pager->cursor, "%" PRId64, step->entry);
    json_t *scan = own_scan_json(listing, digest_format(&step->id, id), step->user);
    return pager_add(pager,
                     json_pack("{ss so ss ss sI so so}", "id", id, "user", report_text(step->user),
                               "label", label_names[step->label], "outcome",
                               sweep_outcome_names[step->outcome], "sweep", (json_int_t)step->sweep,
                               "time", report_time(step->time), "scan", scan)) &&
           listing->ok;
}

json_t *report_steps(struct filter *filter, const struct report_scope *scope, int64_t sweep,
                     struct report_page page, struct error *err)
{
    struct sweep_listing listing = { filter, scope, sweep, .ok = true, .err = err };
    struct ledger_query query = { .after = sweep > 0 ? sweep - 1 : 0,
                                  .user = scope_user(scope),
                                  .newest_first = true };
    if (!scope_check(scope, err) || !pager_open(&listing.pager, page, &query.before, 1, err))
        return NULL;
    bool ok = filter_read_steps(filter, query, list_step, &listing, err) && listing.ok;
    return pager_close(&listing.pager, ok, err);
}

struct waiting {
    const char *user;
    json_int_t labels[LABEL_COUNT], campaigns;
    int64_t last_campaign;
};

static void count_finding(void *context, const struct finding *finding)
{
    struct waiting *waiting = context;
    if (!is_about(waiting->user, finding))
        return;
    waiting->labels[finding->label]++;
    waiting->campaigns += finding->campaign != waiting->last_campaign;
    waiting->last_campaign = finding->campaign;
}

json_t *second_look_json(struct filter *filter, const char *user)
{
    struct waiting waiting = { .user = user };
    bool complete =
        filter_second_look(filter, false, count_finding, &waiting, &(struct error){ 0 }) &&
        filter_second_look_counts(filter).complete;
    return json_pack("{s{sI sI sI sb}}", "second_look", "spam", waiting.labels[LABEL_SPAM], "ham",
                     waiting.labels[LABEL_HAM], "campaigns", waiting.campaigns, "complete",
                     complete);
}
