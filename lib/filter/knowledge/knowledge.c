/* Making, looking up, saving and loading. learn.c holds the changes. */
#include "filter/knowledge/knowledge.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Raise this when the same entries give other knowledge, or a saved struct changes. */
#define KNOWLEDGE_VERSION 2

static const uint64_t layout[] = { KNOWLEDGE_VERSION,      TOKENIZER_VERSION,
                                   MODEL_VERSION,          sizeof(struct person),
                                   sizeof(struct opinion), sizeof(struct topic) };

/* Takes over the model, which may be NULL after a failure. */
static struct knowledge *wrap(struct model *model)
{
    struct knowledge *knowledge = model == NULL ? NULL : calloc(1, sizeof *knowledge);
    if (knowledge == NULL) {
        model_free(model);
        return NULL;
    }
    knowledge->model = model;
    knowledge->people = MAP_OF(struct person, key);
    knowledge->opinions = MAP_OF(struct opinion, key);
    knowledge->topics = MAP_OF(struct topic, fingerprint);
    knowledge->undone = MAP_OF(struct undone, seq);
    return knowledge;
}

struct knowledge *knowledge_new(const struct recipe *recipe)
{
    struct knowledge *knowledge = wrap(model_new((size_t)recipe->max_features));
    if (knowledge != NULL)
        knowledge->recipe = *recipe;
    return knowledge;
}

static struct personal *layer_at(const struct knowledge *knowledge, size_t index)
{
    return &((struct person *)map_at(&knowledge->people, index))->layer;
}

void knowledge_free(struct knowledge *knowledge)
{
    if (knowledge == NULL)
        return;
    for (size_t i = 0; i < knowledge->people.count; i++)
        personal_free(layer_at(knowledge, i));
    map_free(&knowledge->people);
    map_free(&knowledge->opinions);
    map_free(&knowledge->topics);
    map_free(&knowledge->undone);
    model_free(knowledge->model);
    free(knowledge);
}

static uint64_t person_key(const char *user)
{
    return XXH3_64bits(user, strlen(user));
}

struct opinion_key opinion_key_of(const char *user, const struct digest *fingerprint)
{
    return (struct opinion_key){ person_key(user), *fingerprint };
}

const struct person *knowledge_person(const struct knowledge *knowledge, const char *user)
{
    uint64_t key = person_key(user);
    return map_get(&knowledge->people, &key);
}

struct person *knowledge_enrol(struct knowledge *knowledge, const char *user)
{
    uint64_t key = person_key(user);
    struct person *person = map_put(&knowledge->people, &key);
    if (person != NULL)
        snprintf(person->name, sizeof person->name, "%s", user);
    return person;
}

struct current_label knowledge_standing(const struct knowledge *knowledge, const char *user,
                                        const struct digest *fingerprint)
{
    struct opinion_key key = opinion_key_of(user, fingerprint);
    const struct opinion *opinion = map_get(&knowledge->opinions, &key);
    return opinion == NULL ? (struct current_label){ 0 } : opinion->standing;
}

double knowledge_trust(const struct knowledge *knowledge, const struct person *person, int64_t time)
{
    if (person->personal_only)
        return 0;
    return knowledge->recipe.trust_everyone ? 1 : record_trust(&person->record, time);
}

size_t knowledge_bytes(const struct knowledge *knowledge)
{
    size_t bytes = model_size(knowledge->model).bytes + map_bytes(&knowledge->people) +
                   map_bytes(&knowledge->opinions) + map_bytes(&knowledge->topics);
    for (size_t i = 0; i < knowledge->people.count; i++)
        bytes += personal_bytes(layer_at(knowledge, i));
    return bytes;
}

static size_t trials_kept(const struct knowledge *knowledge)
{
    uint64_t trials = (uint64_t)knowledge->tally.trials;
    return trials < FILTER_MAX_TRIALS ? trials : FILTER_MAX_TRIALS;
}

static size_t lone_bytes(const struct knowledge *knowledge)
{
    return offsetof(struct lone_reports, items) +
           knowledge->lone.count * sizeof(struct lone_report);
}

bool knowledge_save(const struct knowledge *knowledge, FILE *out)
{
    size_t trials = trials_kept(knowledge);
    bool ok = fwrite(layout, sizeof layout, 1, out) == 1 && model_save(knowledge->model, out) &&
              fwrite(&knowledge->recipe, sizeof knowledge->recipe, 1, out) == 1 &&
              fwrite(&knowledge->tally, sizeof knowledge->tally, 1, out) == 1 &&
              fwrite(&knowledge->lone, lone_bytes(knowledge), 1, out) == 1 &&
              fwrite(knowledge->trials, sizeof(struct trial), trials, out) == trials &&
              map_save(&knowledge->opinions, out) && map_save(&knowledge->topics, out) &&
              map_save(&knowledge->undone, out) && map_save(&knowledge->people, out);
    for (size_t i = 0; ok && i < knowledge->people.count; i++)
        ok = personal_save(layer_at(knowledge, i), out);
    return ok;
}

static bool load_lone(struct lone_reports *lone, FILE *in)
{
    return fread(&lone->count, sizeof lone->count, 1, in) == 1 && lone->count <= MAX_LONE_REPORTS &&
           fread(lone->items, sizeof *lone->items, lone->count, in) == lone->count;
}

static bool load_people(struct knowledge *knowledge, FILE *in)
{
    bool ok = map_load(&knowledge->people, in);
    for (size_t i = 0; i < knowledge->people.count; i++) {
        /* The saved records hold another process's pointers. */
        *layer_at(knowledge, i) = (struct personal){ 0 };
        ok = ok && personal_load(layer_at(knowledge, i), in);
    }
    return ok;
}

struct knowledge *knowledge_load(FILE *in)
{
    uint64_t saved[COUNT_OF(layout)];
    if (fread(saved, sizeof saved, 1, in) != 1 || memcmp(saved, layout, sizeof layout) != 0)
        return NULL;
    struct knowledge *knowledge = wrap(model_load(in));
    if (knowledge != NULL && fread(&knowledge->recipe, sizeof knowledge->recipe, 1, in) == 1 &&
        fread(&knowledge->tally, sizeof knowledge->tally, 1, in) == 1 &&
        load_lone(&knowledge->lone, in) &&
        fread(knowledge->trials, sizeof(struct trial), trials_kept(knowledge), in) ==
            trials_kept(knowledge) &&
        map_load(&knowledge->opinions, in) && map_load(&knowledge->topics, in) &&
        map_load(&knowledge->undone, in) && load_people(knowledge, in))
        return knowledge;
    knowledge_free(knowledge);
    return NULL;
}
