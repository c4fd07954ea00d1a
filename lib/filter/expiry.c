#include "filter/expiry.h"

#include "base/log.h"
#include "filter/revision.h"

/* Each drop costs a rebuild, so one at the cap goes down to this share of it. */
#define KEPT_AT_CAP 0.75

struct pruning {
    struct selection selection;
    int64_t before; /* older entries go */
    size_t keep;    /* and so do all but this many */
    size_t seen, dropped;
    bool seen_batch;
};

/* Newest first. A batch entry is older than its feedback, so it goes once any of that has. The
 * newest one stays, since it says how far silence has got. */
static bool select_silence(void *context, const struct entry *entry)
{
    struct pruning *pruning = context;
    if (entry->kind == ENTRY_BATCH) {
        if (pruning->seen_batch && pruning->dropped > 0)
            selection_add(&pruning->selection, entry->seq);
        pruning->seen_batch = true;
    } else if (++pruning->seen > pruning->keep || entry->time < pruning->before) {
        selection_add(&pruning->selection, entry->seq);
        pruning->dropped++;
    }
    return true;
}

static bool drop_if_any(struct filter *filter, void *context, struct error *err)
{
    return selection_count(context) == 0 || selection_drop(filter, context, err);
}

/* Drops the silence that the pruning selects. A new recipe is a reason to rebuild by itself. */
static bool prune(struct filter *filter, struct pruning *pruning, const struct recipe *recipe,
                  struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_FEEDBACK | 1 << ENTRY_BATCH,
                                        .sources = 1 << SOURCE_SILENCE,
                                        .newest_first = true,
                                        .without_samples = true };
    bool ok = filter_read_ledger(filter, &query, select_silence, pruning, err) &&
              (!pruning->selection.bytes.failed || error_no_memory(err));
    if (ok && (pruning->dropped > 0 || recipe != NULL)) {
        ok = revision_commit(filter, drop_if_any, &pruning->selection, recipe, err);
        if (ok)
            log_event(LOG_LEVEL_INFO, "expired", "silence=%zu aged=%d", pruning->dropped,
                      recipe != NULL);
    }
    buf_free(&pruning->selection.bytes);
    return ok;
}

bool expiry_make_room(struct filter *filter, size_t count, struct error *err)
{
    size_t standing = (size_t)court_open(filter).knowledge->tally.silence;
    size_t cap = (size_t)filter->config.silence.max_entries;
    court_close(filter);
    struct pruning pruning = { .keep = (size_t)(KEPT_AT_CAP * (double)cap) };
    return standing + count <= cap || prune(filter, &pruning, NULL, err);
}

/* Moves the recipe's cutoff to the present, and sets *aged if feedback falls behind it. */
static bool advance_cutoff(struct filter *filter, struct recipe *recipe, bool *aged,
                           struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_FEEDBACK,
                                        .since = recipe->cutoff,
                                        .until = filter_now(filter) - recipe->max_age };
    *aged = false;
    if (recipe->max_age == 0 || query.until <= 0)
        return true;
    recipe->cutoff = query.until;
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL && ledger_has(workspace->store, query, aged, err);
    filter_return(filter, workspace);
    return ok;
}

static bool drop_expired_tokens(struct filter *filter, void *context, struct error *err)
{
    const struct map *tokens = &filter->directory->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = &((const struct known_token *)map_at(tokens, i))->token;
        if (token->caller.expires != 0 && token->caller.expires <= filter_now(filter))
            selection_add(context, token->id);
    }
    return drop_if_any(filter, context, err);
}

bool expiry_run(struct filter *filter, struct error *err)
{
    bool aged, ok = revision_begin(filter, err);
    struct recipe recipe = court_open(filter).knowledge->recipe;
    const struct config_silence *silence = &filter->config.silence;
    struct pruning pruning = { .before = filter_now(filter) - silence->keep,
                               .keep = (size_t)silence->max_entries };
    court_close(filter);

    struct selection tokens = { 0 };
    ok = ok && advance_cutoff(filter, &recipe, &aged, err) &&
         prune(filter, &pruning, aged ? &recipe : NULL, err) &&
         writer_change(filter, drop_expired_tokens, &tokens, err);
    buf_free(&tokens.bytes);
    revision_end(filter);
    return ok;
}
