#include "learn/learned.h"

#include <xxhash.h>

#include "base/array.h"

/* Raise this when the same entries give another learned state, or a saved struct changes. */
#define LEARNED_VERSION 8

static const uint64_t layout[] = { LEARNED_VERSION,
                                   TOKENIZER_VERSION,
                                   MODEL_VERSION,
                                   sizeof(struct learned_counts),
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
    learned->messages = MAP_OF(struct message_votes, message);
    learned->current = learned->undone = MAP_OF(struct entry_number, seq);
    learned->senders = senders_empty();
    learned->quota = weak_quota_empty();
    return learned;
}

struct learned *learned_new(const struct learner_settings *settings)
{
    struct learned *learned = wrap(model_new((size_t)settings->max_features));
    if (learned != NULL)
        learned->settings = *settings;
    return learned;
}

static struct learned_user *user_at(const struct learned *learned, size_t index)
{
    return map_at(&learned->users, index);
}

/* Every map, in the order in which they are saved. */
#define MAPS_OF(learned)                                                                           \
    {                                                                                              \
        &(learned)->labels, &(learned)->messages, &(learned)->current, &(learned)->undone,         \
            &(learned)->senders.by_user, &(learned)->senders.totals, &(learned)->senders.origins,  \
            &(learned)->quota, &(learned)->users                                                   \
    }

void learned_free(struct learned *learned)
{
    if (learned == NULL)
        return;
    struct map *maps[] = MAPS_OF(learned);
    for (size_t i = 0; i < learned->users.count; i++) {
        personal_free(&user_at(learned, i)->personal);
        free(user_at(learned, i)->corrections.items);
    }
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    contributions_free(&learned->contributions);
    model_free(learned->model);
    free(learned);
}

static uint64_t user_key(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

struct label_key label_key_of(const char *name, const struct digest *message)
{
    return (struct label_key){ user_key(name), *message };
}

const struct learned_user *learned_user(const struct learned *learned, const char *name)
{
    uint64_t key = user_key(name);
    const struct learned_user *user = map_get(&learned->users, &key);
    bool hidden = user != NULL && user->name[0] != name[0];
    return hidden ? NULL : user;
}

struct learned_user *learned_add_user(struct learned *learned, const char *name)
{
    uint64_t key = user_key(name);
    struct learned_user *user = map_put(&learned->users, &key);
    if (user == NULL || user->owner != 0)
        return user;
    size_t number = OWNER_SITE + learned->users.count;
    user->owner = name[0] == '\0'         ? OWNER_SITE
                  : number < OWNER_NOBODY ? (uint16_t)number
                                          : OWNER_NOBODY;
    snprintf(user->name, sizeof user->name, "%s", name);
    return user;
}

void learned_hide_user(struct learned *learned, struct learned_user *user)
{
    for (size_t i = learned->labels.count; i-- > 0;) {
        const struct user_label label = *(struct user_label *)map_at(&learned->labels, i);
        if (label.key.user == user->key)
            map_remove(&learned->labels, &label.key);
    }
    senders_hide_user(&learned->senders, user->key);
    personal_free(&user->personal);
    free(user->corrections.items);
    /* The record stays, since votes refer to it. */
    *user =
        (struct learned_user){ user->key, .owner = OWNER_NOBODY, .taught_ham = user->taught_ham };
}

bool learned_is_stand_in(const struct learned *learned)
{
    return learned->counts.rebuilt_at == 0;
}

void learned_count_ham(struct learned *learned, struct learned_user *user, int change)
{
    int64_t *most = &learned->counts.most_ham;
    bool most_falls = change < 0 && user->taught_ham == *most;
    user->taught_ham += change;
    if (most_falls || user->taught_ham > *most)
        *most = user->taught_ham;
    for (size_t i = 0; most_falls && i < learned->users.count; i++)
        if (user_at(learned, i)->taught_ham > *most)
            *most = user_at(learned, i)->taught_ham;
}

struct viewer learned_viewer(const struct learned *learned, const struct learned_user *user)
{
    if (user == NULL || user->taught_ham == 0)
        return VIEWER_NOBODY;
    return (struct viewer){ user->owner,
                            (float)user->taught_ham / (float)learned->counts.most_ham };
}

struct current_label learned_label(const struct learned *learned, const char *name,
                                   const struct digest *message)
{
    struct label_key key = label_key_of(name, message);
    const struct user_label *label = map_get(&learned->labels, &key);
    return label == NULL ? (struct current_label){ 0 } : label->current;
}

double learned_trust(const struct learned *learned, const struct learned_user *user, int64_t time)
{
    if (user->personal_only)
        return 0;
    return learned->settings.trust_everyone ? 1 : trust_level(&user->trust, time);
}

bool learned_knows_sender(const struct learned *learned, const char *name,
                          const struct sender_key *sender)
{
    struct sender_record record = senders_find(&learned->senders, user_key(name), sender);
    return record.own != LABEL_NONE || record.wanted + record.junked > 0;
}

size_t learned_bytes(const struct learned *learned)
{
    const struct map *maps[] = MAPS_OF(learned);
    size_t bytes = model_size(learned->model).bytes + contributions_bytes(&learned->contributions);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        bytes += map_bytes(maps[i]);
    for (size_t i = 0; i < learned->users.count; i++)
        bytes += personal_bytes(&user_at(learned, i)->personal) +
                 user_at(learned, i)->corrections.count * sizeof(struct report);
    return bytes;
}

int64_t learned_weak_count(const struct learned_counts *counts)
{
    int64_t count = 0;
    for (size_t source = 0; source < SOURCE_COUNT; source++)
        count += counts->weak[source];
    return count;
}

size_t learned_validation_count(const struct learned *learned)
{
    uint64_t scores = (uint64_t)learned->counts.validation;
    return scores < MAX_VALIDATION_SCORES ? scores : MAX_VALIDATION_SCORES;
}

bool learned_save(const struct learned *learned, FILE *out)
{
    const struct map *maps[] = MAPS_OF(learned);
    bool ok = array_write(layout, sizeof layout, 1, out) && model_save(learned->model, out) &&
              array_write(&learned->settings, sizeof learned->settings, 1, out) &&
              array_write(&learned->counts, sizeof learned->counts, 1, out) &&
              array_write(learned->validation, sizeof *learned->validation,
                          learned_validation_count(learned), out) &&
              contributions_save(&learned->contributions, out);
    for (size_t i = 0; ok && i < COUNT_OF(maps); i++)
        ok = map_save(maps[i], out);
    for (size_t i = 0; ok && i < learned->users.count; i++)
        ok = personal_save(&user_at(learned, i)->personal, out) &&
             corrections_save(&user_at(learned, i)->corrections, out);
    return ok;
}

static bool load_rest(struct learned *learned, FILE *in)
{
    struct map *maps[] = MAPS_OF(learned);
    bool ok = fread(&learned->settings, sizeof learned->settings, 1, in) == 1 &&
              fread(&learned->counts, sizeof learned->counts, 1, in) == 1 &&
              fread(learned->validation, sizeof *learned->validation,
                    learned_validation_count(learned), in) == learned_validation_count(learned) &&
              contributions_load(&learned->contributions, in);
    for (size_t i = 0; ok && i < COUNT_OF(maps); i++)
        ok = map_load(maps[i], in);
    for (size_t i = 0; i < learned->users.count; i++) {
        /* The saved records hold another process's pointers. */
        struct learned_user *user = user_at(learned, i);
        user->personal.weights = NULL;
        user->corrections.items = NULL;
        ok = ok && personal_load(&user->personal, in) && corrections_load(&user->corrections, in);
    }
    return ok;
}

struct learned *learned_load(FILE *in)
{
    uint64_t saved[COUNT_OF(layout)];
    if (fread(saved, sizeof saved, 1, in) != 1 || memcmp(saved, layout, sizeof layout) != 0)
        return NULL;
    struct learned *learned = wrap(model_load(in));
    if (learned != NULL && load_rest(learned, in))
        return learned;
    learned_free(learned);
    return NULL;
}
