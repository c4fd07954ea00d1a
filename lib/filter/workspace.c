/* Lends each calling thread its tools, and keeps a few warm. */
#include <stdlib.h>

#include "filter/internal.h"

#define MAX_SPARE 16

static void workspace_free(struct workspace *workspace)
{
    if (workspace->store != NULL)
        store_close(workspace->store);
    if (workspace->tokenizer != NULL)
        tokenizer_free(workspace->tokenizer);
    if (workspace->codec != NULL)
        sample_codec_free(workspace->codec);
    features_free(&workspace->features);
    free(workspace);
}

static struct workspace *take_spare(struct filter *filter)
{
    pthread_mutex_lock(&filter->spare_lock);
    struct workspace *workspace = filter->spare;
    if (workspace != NULL) {
        filter->spare = workspace->next;
        filter->spare_count--;
    }
    pthread_mutex_unlock(&filter->spare_lock);
    return workspace;
}

struct workspace *workspace_take(struct filter *filter, struct error *err)
{
    struct workspace *workspace = take_spare(filter);
    if (workspace != NULL)
        return workspace;
    if ((workspace = calloc(1, sizeof *workspace)) != NULL) {
        workspace->tokenizer = tokenizer_new(filter->keys.features);
        workspace->codec = sample_codec_new();
        if (workspace->tokenizer != NULL && workspace->codec != NULL)
            return workspace;
        workspace_free(workspace);
    }
    error_no_memory(err);
    return NULL;
}

bool workspace_connect(struct filter *filter, struct workspace *workspace, struct error *err)
{
    if (workspace->store == NULL)
        workspace->store = store_open_reader(filter->writer.store, err);
    return workspace->store != NULL;
}

struct workspace *filter_borrow(struct filter *filter, struct error *err)
{
    struct workspace *workspace = workspace_take(filter, err);
    if (workspace == NULL || workspace_connect(filter, workspace, err))
        return workspace;
    filter_return(filter, workspace);
    return NULL;
}

void filter_return(struct filter *filter, struct workspace *workspace)
{
    if (workspace == NULL)
        return;
    pthread_mutex_lock(&filter->spare_lock);
    bool keep = filter->spare_count < MAX_SPARE;
    if (keep) {
        workspace->next = filter->spare;
        filter->spare = workspace;
        filter->spare_count++;
    }
    pthread_mutex_unlock(&filter->spare_lock);
    if (!keep)
        workspace_free(workspace);
}

void workspaces_free(struct filter *filter)
{
    for (struct workspace *workspace; (workspace = take_spare(filter)) != NULL;)
        workspace_free(workspace);
}

bool filter_tutor_open(struct filter *filter, struct tutor *tutor, struct error *err)
{
    struct store *store = store_open_reader(filter->writer.store, err);
    *tutor = (struct tutor){ 0 };
    return store != NULL && tutor_open(tutor, store, filter->keys.features, err);
}

void filter_tutor_close(struct tutor *tutor)
{
    if (tutor->store != NULL)
        store_close(tutor->store);
    tutor_close(tutor);
}
