#include "learn/learned.h"

#include <stdlib.h>
#include <xxhash.h>

/* Raise this when the same entries give another learned state, or a saved struct changes. */
#define LEARNED_VERSION 2

static const uint64_t layout[] = { LEARNED_VERSION,
                                   TOKENIZER_VERSION,
                                   MODEL_VERSION,
                                   sizeof(struct learned_user),
                                   sizeof(struct user_label),
                                   sizeof(struct message_votes) };

/* Takes over the model, which may be NULL after a failure. */
static struct learned *wrap(struct model *model)
{
    struct learned *learned = model == NULL ? NULL : calloc(1, sizeof *learned);
    if (learned == NULL) {
        model_free(model);
        return NULL;
    }
    learned->model = model;
    learned->users = MAP_OF(struct learned_user, key);
    learned->labels = MAP_OF(struct user_label, key);
    learned->messages = MAP_OF(struct message_votes, fingerprint);
    learned->undone = MAP_OF(struct undone, seq);
    return learned;
}

struct learned *learned_new(const struct learner_settings *settings)
{
    struct learned *learned = wrap(model_new((size_t)settings->max_features));
    if (learned != NULL)
        learned->settings = *settings;
    return learned;
}

static struct personal_model *personal_at(const struct learned *learned, size_t index)
{
    return &((struct learned_user *)map_at(&learned->users, index))->personal;
}

void learned_free(struct learned *learned)
{
    if (learned == NULL)
        return;
    for (size_t i = 0; i < learned->users.count; i++)
        personal_free(personal_at(learned, i));
    map_free(&learned->users);
    map_free(&learned->labels);
    map_free(&learned->messages);
    map_free(&learned->undone);
    model_free(learned->model);
    free(learned);
}

static uint64_t user_key(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

struct label_key label_key_of(const char *name, const struct digest *fingerprint)
{
    return (struct label_key){ user_key(name), *fingerprint };
}

const struct learned_user *learned_user(const struct learned *learned, const char *name)
{
    uint64_t key = user_key(name);
    return map_get(&learned->users, &key);
}

struct learned_user *learned_add_user(struct learned *learned, const char *name)
{
    uint64_t key = user_key(name);
    struct learned_user *user = map_put(&learned->users, &key);
    if (user != NULL)
        snprintf(user->name, sizeof user->name, "%s", name);
    return user;
}

struct current_label learned_label(const struct learned *learned, const char *name,
                                   const struct digest *fingerprint)
{
    struct label_key key = label_key_of(name, fingerprint);
    const struct user_label *label = map_get(&learned->labels, &key);
    return label == NULL ? (struct current_label){ 0 } : label->current;
}

double learned_trust(const struct learned *learned, const struct learned_user *user, int64_t time)
{
    if (user->personal_only)
        return 0;
    return learned->settings.trust_everyone ? 1 : trust_level(&user->trust, time);
}

size_t learned_bytes(const struct learned *learned)
{
    size_t bytes = model_size(learned->model).bytes + map_bytes(&learned->users) +
                   map_bytes(&learned->labels) + map_bytes(&learned->messages);
    for (size_t i = 0; i < learned->users.count; i++)
        bytes += personal_bytes(personal_at(learned, i));
    return bytes;
}

size_t learned_validation_count(const struct learned *learned)
{
    uint64_t scores = (uint64_t)learned->counts.validation;
    return scores < MAX_VALIDATION_SCORES ? scores : MAX_VALIDATION_SCORES;
}

static size_t unconfirmed_bytes(const struct learned *learned)
{
    return offsetof(struct unconfirmed_reports, items) +
           learned->unconfirmed.count * sizeof(struct unconfirmed_report);
}

bool learned_save(const struct learned *learned, FILE *out)
{
    size_t scores = learned_validation_count(learned);
    bool ok = fwrite(layout, sizeof layout, 1, out) == 1 && model_save(learned->model, out) &&
              fwrite(&learned->settings, sizeof learned->settings, 1, out) == 1 &&
              fwrite(&learned->counts, sizeof learned->counts, 1, out) == 1 &&
              fwrite(&learned->unconfirmed, unconfirmed_bytes(learned), 1, out) == 1 &&
              fwrite(learned->validation, sizeof(struct validation_score), scores, out) == scores &&
              map_save(&learned->labels, out) && map_save(&learned->messages, out) &&
              map_save(&learned->undone, out) && map_save(&learned->users, out);
    for (size_t i = 0; ok && i < learned->users.count; i++)
        ok = personal_save(personal_at(learned, i), out);
    return ok;
}

static bool load_unconfirmed(struct unconfirmed_reports *reports, FILE *in)
{
    return fread(&reports->count, sizeof reports->count, 1, in) == 1 &&
           reports->count <= MAX_UNCONFIRMED &&
           fread(reports->items, sizeof *reports->items, reports->count, in) == reports->count;
}

static bool load_users(struct learned *learned, FILE *in)
{
    bool ok = map_load(&learned->users, in);
    for (size_t i = 0; i < learned->users.count; i++) {
        /* The saved records hold another process's pointers. */
        *personal_at(learned, i) = (struct personal_model){ 0 };
        ok = ok && personal_load(personal_at(learned, i), in);
    }
    return ok;
}

struct learned *learned_load(FILE *in)
{
    uint64_t saved[COUNT_OF(layout)];
    if (fread(saved, sizeof saved, 1, in) != 1 || memcmp(saved, layout, sizeof layout) != 0)
        return NULL;
    struct learned *learned = wrap(model_load(in));
    if (learned != NULL && fread(&learned->settings, sizeof learned->settings, 1, in) == 1 &&
        fread(&learned->counts, sizeof learned->counts, 1, in) == 1 &&
        load_unconfirmed(&learned->unconfirmed, in) &&
        fread(learned->validation, sizeof(struct validation_score),
              learned_validation_count(learned), in) == learned_validation_count(learned) &&
        map_load(&learned->labels, in) && map_load(&learned->messages, in) &&
        map_load(&learned->undone, in) && load_users(learned, in))
        return learned;
    learned_free(learned);
    return NULL;
}
