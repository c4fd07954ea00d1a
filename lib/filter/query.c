/* The questions of query.h that memory answers. */
#include "filter/query.h"

#include "filter/internal.h"
#include "policy/judge.h"

int64_t filter_now(const struct filter *filter)
{
    return filter->core.clock(filter->core.clock_context);
}

void filter_config(struct filter *filter, struct config *config)
{
    struct settings *settings = state_settings(filter->core.state);
    *config = settings->config;
    settings_release(settings);
}

struct sample *filter_unpack(struct filter *filter, struct span packed)
{
    struct error err;
    struct worker_context *worker = packed.len > 0 ? worker_take(filter->core.workers, &err) : NULL;
    struct sample *sample = worker != NULL ? sample_unpack(worker->codec, packed, &err) : NULL;
    worker_put(worker);
    return sample;
}

bool filter_tokenize(struct filter *filter, const struct sample *sample, struct features *features,
                     feature_origin_fn *each, void *context)
{
    struct error err;
    struct worker_context *worker = worker_take(filter->core.workers, &err);
    bool ok = worker != NULL && tokenize_named(worker->tokenizer, sample, features, each, context);
    worker_put(worker);
    return ok;
}

void filter_explain(struct filter *filter, const char *user, const struct sample *sample,
                    const struct features *features, struct explanation *explanation,
                    double *shares)
{
    struct filter_view view = filter_view_open(filter->core.state);
    struct tokenized message = { sample, .score.features = features };
    struct scoring scoring = scoring_start(&view, &message, true);
    struct reason reason;
    *explanation = (struct explanation){ .judgement = judge(&scoring, user, &reason) };
    explanation->correction = reason.correction;
    if (reason.listed != NULL) {
        snprintf(explanation->list_owner, USER_SIZE, "%s", reason.listed->owner);
        snprintf(explanation->list_sender, USER_SIZE, "%s", reason.listed->sender);
    }
    if (explanation->judgement.parts[PART_PASSAGE] != 0) {
        explanation->passage = features->runs.items[reason.run];
        explanation->passage.text_start = passage_start(features, reason.run)->text_start;
    }
    explanation->from = features->sender;
    explanation->sender = reason.sender;
    if (reason.unproven != NULL) {
        snprintf(explanation->unproven_owner, USER_SIZE, "%s", reason.unproven->owner);
        snprintf(explanation->unproven_sender, USER_SIZE, "%s", reason.unproven->sender);
    }
    model_explain(view.learned->model, features, reason.viewer, shares);
    filter_view_close(filter->core.state, &view);
}

struct current_label filter_current_label(struct filter *filter, const char *user,
                                          const struct digest *message)
{
    struct filter_view view = filter_view_open(filter->core.state);
    struct current_label label = learned_label(view.learned, user != NULL ? user : "", message);
    filter_view_close(filter->core.state, &view);
    return label;
}

bool filter_is_current(struct filter *filter, int64_t entry)
{
    struct filter_view view = filter_view_open(filter->core.state);
    bool current = map_get(&view.learned->current, &entry) != NULL;
    filter_view_close(filter->core.state, &view);
    return current;
}

bool filter_is_undone(struct filter *filter, int64_t entry)
{
    struct filter_view view = filter_view_open(filter->core.state);
    bool undone = map_get(&view.learned->undone, &entry) != NULL;
    filter_view_close(filter->core.state, &view);
    return undone;
}

void filter_examples(struct filter *filter, site_examples *examples)
{
    struct filter_view view = filter_view_open(filter->core.state);
    for (size_t i = 0; i < view.learned->messages.count; i++) {
        const struct message_votes *votes = map_at(&view.learned->messages, i);
        if (votes->taught != LABEL_NONE && votes->labels[votes->taught] > 0)
            array_add(examples, (struct site_example){ votes->taught_entry, votes->taught });
    }
    filter_view_close(filter->core.state, &view);
}

void filter_status(struct filter *filter, struct filter_status *status)
{
    struct core *core = &filter->core;
    int64_t now = filter_now(filter);
    bool rebuilding =
        writer_reload_is_pending(filter->writer) || rebuilder_is_pending(core->rebuilder);
    struct filter_view view = filter_view_open(core->state);
    const struct learned *learned = view.learned;
    const struct learner_settings configured = learner_from_config(&view.settings->config, now);
    *status = (struct filter_status){
        .scanned = filter->scanned,
        .counts = learned->counts,
        .model_features = model_size(learned->model).features,
        .model_bytes = learned_bytes(learned),
        .trained = is_trained(&view, learned->counts.site),
        .mature = is_mature(&view),
        .rebuilding = rebuilding,
        .needs_retrain = !rebuilding && !learner_equal(&configured, &learned->settings),
        .history_dropped = history_queue_dropped(core->history),
        .trimmed_early = filter->trimmed_early,
        .trimmed_early_at = filter->trimmed_early_at,
        .history_queue = history_queue_length(core->history),
    };
    for (size_t i = 0; i < learned->users.count; i++) {
        const struct learned_user *user = map_at(&learned->users, i);
        status->users += user->name[0] != '\0';
        status->contrarians += trust_is_contrarian(&user->trust, now);
    }
    filter_view_close(core->state, &view);

    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        status->outcomes[i] = filter->outcomes[i];
    for (size_t i = 0; i < COUNT_OF(status->outgoing); i++)
        status->outgoing[i] = filter->outgoing[i];
    status->feedback_queue = turn_queued(writer_turn(filter->writer));
    status->store_errors = health_failures(core->health, &status->store_error);
}

bool filter_validation(struct filter *filter, struct scored **rows, size_t *count,
                       struct error *err)
{
    struct filter_view view = filter_view_open(filter->core.state);
    const struct learned *learned = view.learned;
    *count = learned_validation_count(learned);
    *rows = calloc(*count + 1, sizeof **rows);
    size_t oldest = (size_t)learned->counts.validation - *count;
    for (size_t i = 0; *rows != NULL && i < *count; i++) {
        struct validation_score kept = learned->validation[(oldest + i) % MAX_VALIDATION_SCORES];
        (*rows)[i] = (struct scored){ model_probability(learned->model, kept.score), kept.spam };
    }
    filter_view_close(filter->core.state, &view);
    return *rows != NULL || error_no_memory(err);
}
