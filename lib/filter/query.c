#include "filter/query.h"

#include <stdlib.h>
#include <time.h>

#include "filter/internal.h"
#include "store/transfer.h"

struct court court_open(struct filter *filter)
{
    pthread_rwlock_rdlock(&filter->rules);
    pthread_rwlock_rdlock(&filter->model);
    return (struct court){ &filter->config.policy, filter->directory, filter->knowledge };
}

void court_close(struct filter *filter)
{
    pthread_rwlock_unlock(&filter->model);
    pthread_rwlock_unlock(&filter->rules);
}

int64_t filter_now(const struct filter *filter)
{
    const struct filter_simulation *simulation = &filter->simulation;
    return simulation->clock != NULL ? simulation->clock(simulation->context) : time(NULL);
}

void filter_config(struct filter *filter, struct config *config)
{
    pthread_rwlock_rdlock(&filter->rules);
    *config = filter->config;
    pthread_rwlock_unlock(&filter->rules);
}

void filter_explain(struct filter *filter, const char *user, const struct sample *sample,
                    const struct features *features, struct reasons *reasons, double *shares)
{
    struct court court = court_open(filter);
    struct hearing hearing = hearing_open(&court, sample, features);
    struct grounds grounds;
    *reasons = (struct reasons){ .judgement = judge(&hearing, user != NULL ? user : "", &grounds) };
    reasons->correction = grounds.correction;
    if (grounds.listed != NULL) {
        snprintf(reasons->list_owner, USER_SIZE, "%s", grounds.listed->owner);
        snprintf(reasons->list_sender, USER_SIZE, "%s", grounds.listed->sender);
    }
    if (shares != NULL)
        model_explain(court.knowledge->model, features, shares);
    court_close(filter);
}

struct current_label filter_current_label(struct filter *filter, const char *user,
                                          const struct digest *fingerprint)
{
    struct current_label standing =
        knowledge_standing(court_open(filter).knowledge, user != NULL ? user : "", fingerprint);
    court_close(filter);
    return standing;
}

bool filter_is_undone(struct filter *filter, int64_t entry)
{
    bool undone = map_get(&court_open(filter).knowledge->undone, &entry) != NULL;
    court_close(filter);
    return undone;
}

static void report_knowledge(const struct court *court, int64_t now, struct filter_status *status)
{
    const struct knowledge *knowledge = court->knowledge;
    const struct tally *tally = &knowledge->tally;
    for (size_t label = 0; label < LABEL_COUNT; label++) {
        status->learned[label] = tally->learned[label];
        status->site[label] = tally->site[label];
    }
    status->silence = tally->silence;
    status->position = tally->position;
    status->last_feedback = tally->last_feedback;
    status->model_features = model_size(knowledge->model).features;
    status->model_bytes = knowledge_bytes(knowledge);
    status->trained = judge_is_trained(court->policy, tally->site);
    for (size_t i = 0; i < knowledge->people.count; i++) {
        const struct person *person = map_at(&knowledge->people, i);
        status->users += person->name[0] != '\0';
        status->contrarians += record_is_contrarian(&person->record, now);
    }
}

void filter_status(struct filter *filter, struct filter_status *status)
{
    int64_t now = filter_now(filter);
    *status = (struct filter_status){ .scanned = filter->scanned,
                                      .rebuilding = rebuilder_pending(&filter->rebuilder) };
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        status->outcomes[i] = filter->outcomes[i];

    struct court court = court_open(filter);
    struct recipe configured = recipe_from_config(&filter->config, now);
    status->needs_retrain =
        !status->rebuilding && !recipe_equal(&configured, &court.knowledge->recipe);
    report_knowledge(&court, now, status);
    court_close(filter);

    pthread_mutex_lock(&filter->writer.lock);
    status->feedback_queue = filter->writer.queued;
    pthread_mutex_unlock(&filter->writer.lock);
    recent_report(&filter->recent, status);
    trouble_report(&filter->trouble, status);
}

bool filter_trials(struct filter *filter, struct trial **trials, size_t *count, struct error *err)
{
    const struct knowledge *knowledge = court_open(filter).knowledge;
    size_t ever = (size_t)knowledge->tally.trials;
    *count = ever < FILTER_MAX_TRIALS ? ever : FILTER_MAX_TRIALS;
    *trials = calloc(*count + 1, sizeof **trials);
    for (size_t i = 0; *trials != NULL && i < *count; i++)
        (*trials)[i] = knowledge->trials[(ever - *count + i) % FILTER_MAX_TRIALS];
    court_close(filter);
    return *trials != NULL || error_no_memory(err);
}

double filter_probability(struct filter *filter, double score)
{
    double probability = model_probability(court_open(filter).knowledge->model, score);
    court_close(filter);
    return probability;
}

bool filter_nodes(struct filter *filter, store_node_fn *each, void *context, struct error *err)
{
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL && store_nodes(workspace->store, each, context, err);
    filter_return(filter, workspace);
    return ok;
}

bool filter_backup(struct filter *filter, const char *path, struct error *err)
{
    struct transfer_summary summary;
    filter_flush(filter);
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL && store_backup(workspace->store, path, &summary, err);
    filter_return(filter, workspace);
    return ok;
}
