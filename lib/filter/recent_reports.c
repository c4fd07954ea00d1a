#include "filter/recent_reports.h"

#include "filter/internal.h"
#include "filter/query.h"
#include "learn/likeness.h"

const char *const grounds_names[] = { "none", "own", "admin", "users" };

struct digest reporter_key(const char *user)
{
    return name_key(user, "");
}

struct reporter {
    struct digest key;
    size_t reports;
};

struct report_reader {
    struct filter *filter;
    struct worker_context *worker;
    recent_reports *reports;
    struct map reporters;
    bool complete;
};

static bool add_report(void *context, const struct entry *entry)
{
    struct report_reader *reader = context;
    struct filter *filter = reader->filter;
    struct recent_report recent = { .user = reporter_key(entry->user),
                                    .by_admin = entry->user[0] == '\0' };
    struct filter_view view = filter_view_open(filter->core.state);
    const struct learned_user *user = learned_user(view.learned, entry->user);
    bool stands = map_get(&view.learned->current, &entry->seq) != NULL;
    recent.trusted = user != NULL && learned_trust(view.learned, user, filter_now(filter)) > 0;
    filter_view_close(filter->core.state, &view);

    struct reporter *reporter = stands ? map_put(&reader->reporters, &recent.user) : NULL;
    if (reporter == NULL)
        return true;
    if (reporter->reports++ >= RECENT_MAX_OF_USER || reader->reports->count == RECENT_MAX_REPORTS) {
        reader->complete = false;
        return reader->reports->count < RECENT_MAX_REPORTS;
    }
    struct features *features = &reader->worker->features;
    struct sample *sample =
        worker_unpack(reader->worker, entry->data, features, &(struct error){ 0 });
    if (sample != NULL) {
        recent.report = (struct report){ .entry = entry->seq,
                                         .usual_origin = features->sender.usual_origin,
                                         .spam = entry->label == LABEL_SPAM };
        outline_make(&recent.report.outline, sample, features);
        recent.likeness = likeness_of(features);
        array_add(reader->reports, recent);
    }
    sample_free(sample);
    return !filter->core.stopping;
}

static int by_reporter(const void *a, const void *b)
{
    return memcmp(&((const struct recent_report *)a)->user,
                  &((const struct recent_report *)b)->user, sizeof(struct digest));
}

bool recent_reports_read(struct filter *filter, int64_t since, recent_reports *reports,
                         bool *complete, struct error *err)
{
    const struct ledger_query query = { .since = since,
                                        .sources = 1U << SOURCE_REPORT,
                                        .newest_first = true };
    struct report_reader reader = { filter, worker_take(filter->core.workers, err), reports,
                                    MAP_OF(struct reporter, key), true };
    bool ok = reader.worker != NULL &&
              filter_read_ledger(filter, &query, add_report, &reader, err) &&
              (!reports->failed || error_no_memory(err));
    array_sort(reports, by_reporter);
    *complete = reader.complete;
    map_free(&reader.reporters);
    worker_put(reader.worker);
    return ok;
}

void recent_reports_near(const recent_reports *all, const struct outline *message,
                         recent_reports *near)
{
    near->count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (report_similarity(&all->items[i].report, message, false) >= SKETCH_NEAR_COPY)
            array_add(near, all->items[i]);
}

struct tally {
    size_t users;
    const struct digest *last_user;
    int64_t oldest;
};

static void count_report(struct tally *tally, const struct recent_report *recent)
{
    tally->users += tally->last_user == NULL || !digest_equal(tally->last_user, &recent->user);
    tally->last_user = &recent->user;
    if (tally->oldest == 0 || recent->report.entry < tally->oldest)
        tally->oldest = recent->report.entry;
}

void recent_reports_weigh(const recent_reports *near, const struct outline *message, bool known,
                          bool regular, struct finding *finding)
{
    const struct digest recipient = reporter_key(finding->user);
    struct tally tallies[GROUNDS_COUNT] = { 0 }, against = { 0 };
    for (size_t i = 0; i < near->count; i++) {
        const struct recent_report *recent = &near->items[i];
        bool agrees = recent->report.spam == (finding->label == LABEL_SPAM);
        if (report_similarity(&recent->report, message, known) < SKETCH_NEAR_COPY)
            continue;
        if (agrees && digest_equal(&recent->user, &recipient))
            count_report(&tallies[GROUNDS_OWN], recent);
        if (agrees && recent->by_admin)
            count_report(&tallies[GROUNDS_ADMIN], recent);
        else if (recent->trusted)
            count_report(agrees ? &tallies[GROUNDS_USERS] : &against, recent);
    }
    /* Of the many who get a list's posts or a newsletter, two will now and then junk one. */
    size_t needed = SEVERAL_USERS + (regular && finding->label == LABEL_SPAM);
    /* Several users are named first, so that everyone's copies fall under one campaign. */
    size_t users = tallies[GROUNDS_USERS].users;
    finding->grounds = users >= needed && users > against.users ? GROUNDS_USERS
                       : tallies[GROUNDS_ADMIN].users > 0       ? GROUNDS_ADMIN
                       : tallies[GROUNDS_OWN].users > 0         ? GROUNDS_OWN
                                                                : GROUNDS_NONE;
    finding->campaign = tallies[finding->grounds].oldest;
}
