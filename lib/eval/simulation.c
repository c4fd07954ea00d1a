#include "eval/simulation.h"

#include <errno.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/array.h"
#include "filter/query.h"

#define USER_FORMAT "reader%u@example.org"
#define START_TIME 1000000000
#define MESSAGE_SECONDS 300
#define SILENCE_EVERY 12 /* messages: an hour */
#define OPEN_FOLDERS 8

/* Feedback that is not yet due. */
struct pending {
    int64_t due;
    struct sample *sample;
    enum label label;
    unsigned user;
    bool imported;
};

struct seen_sender {
    uint64_t hash;
};

struct simulation {
    struct feedback_mode mode;
    struct filter *filter;
    char folder[CONFIG_TEXT_SIZE];
    _Atomic int64_t delivered;
    uint64_t random;
    unsigned user;                  /* who gets the next message */
    bool flagged;                   /* by the earlier filter */
    bool junked;                    /* what that user saw of the last one */
    struct map senders;             /* hashes of the From addresses so far */
    ARRAY_OF(struct pending) queue; /* the first counts.taught of them have been given */
    struct simulation_counts counts;
};

/* SplitMix64. */
double simulation_draw(uint64_t *state)
{
    uint64_t mixed = *state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    return (double)((mixed ^ (mixed >> 31)) >> 11) * 0x1p-53;
}

static int64_t read_clock(void *context)
{
    const struct simulation *simulation = context;
    return START_TIME + simulation->delivered * MESSAGE_SECONDS;
}

static bool make_folder(struct simulation *simulation, struct error *err)
{
    const char *parent = getenv("TMPDIR");
    if (parent == NULL || *parent == '\0')
        parent = P_tmpdir;
    snprintf(simulation->folder, sizeof simulation->folder, "%s/chaffd-eval-XXXXXX", parent);
    if (mkdtemp(simulation->folder) != NULL)
        return true;
    simulation->folder[0] = '\0';
    return error_set(err, ERROR_UNAVAILABLE, "cannot make a folder in %s: %s", parent,
                     strerror(errno));
}

static bool open_filter(struct simulation *simulation, struct config config, struct error *err)
{
    const struct feedback_mode *mode = &simulation->mode;
    memcpy(config.server.state, simulation->folder, sizeof config.server.state);
    config.store.postgres[0] = config.users.aliases[0] = '\0';
    config.silence.enabled = config.silence.enabled && mode->grace > 0;
    config.silence.grace = mode->grace * MESSAGE_SECONDS;
    config.policy.upstream = mode->upstream > 0;
    config.history.keep += config.silence.grace;
    const struct filter_simulation setting = { mode->seed, read_clock, simulation };
    simulation->filter = filter_open(&config, &setting, err);
    return simulation->filter != NULL;
}

struct simulation *simulation_open(const struct config *config, const struct feedback_mode *mode,
                                   struct error *err)
{
    struct simulation *simulation = or_no_memory(calloc(1, sizeof *simulation), err);
    if (simulation == NULL)
        return NULL;
    simulation->mode = *mode;
    simulation->random = mode->seed;
    simulation->senders = MAP_OF(struct seen_sender, hash);
    if (make_folder(simulation, err) && open_filter(simulation, *config, err))
        return simulation;
    simulation_close(simulation);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void simulation_close(struct simulation *simulation)
{
    if (simulation == NULL)
        return;
    for (size_t i = simulation->counts.taught; i < simulation->queue.count; i++)
        sample_free(simulation->queue.items[i].sample);
    array_free(&simulation->queue);
    map_free(&simulation->senders);
    filter_close(simulation->filter);
    if (simulation->folder[0] != '\0')
        nftw(simulation->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(simulation);
}

/* Whether the address is new. */
static bool note_sender(struct simulation *simulation, struct span address)
{
    size_t known = simulation->senders.count;
    if (address.len > 0)
        map_put(&simulation->senders, &(uint64_t){ XXH3_64bits(address.data, address.len) });
    return simulation->senders.count > known;
}

/* The message's sample, for the caller to free, or NULL. */
static struct sample *scan(struct simulation *simulation, struct span message, bool recorded,
                           struct simulated *simulated, struct error *err)
{
    char name[USER_SIZE];
    const char *const user[] = { name };
    snprintf(name, sizeof name, USER_FORMAT, simulation->user);
    struct mail_reader *reader = filter_reader(simulation->filter, FORM_IMPORTED);
    if (reader != NULL)
        mail_reader_feed(reader, message);
    struct sample *sample = reader != NULL ? mail_reader_finish(reader, NULL) : NULL;
    /* The verdicts that old filters left in the mail must not count as chaffd's. */
    const unsigned flags = SAMPLE_FLAGGED | SAMPLE_SURELY_FLAGGED;
    if (sample != NULL)
        sample->flags = (sample->flags & ~flags) | (simulation->flagged ? flags : 0);
    const struct scan_request request = { sample,
                                          user,
                                          simulation->mode.errors_only,
                                          .channel = CHANNEL_MILTER,
                                          .from_mta = simulation->mode.errors_only,
                                          .unrecorded = !recorded };
    struct scan_result result;
    if (sample != NULL ? filter_scan(simulation->filter, &request, &result, err)
                       : error_no_memory(err)) {
        simulated->judgement = result.judgement;
        simulation->junked =
            result.shadow ? simulation->flagged : result.judgement.verdict == VERDICT_SPAM;
        simulated->new_sender = note_sender(simulation, sample->field[SAMPLE_FROM]);
        return sample;
    }
    sample_free(sample);
    return NULL;
}

bool simulation_judge(struct simulation *simulation, struct span message, bool spam,
                      struct simulated *result, struct error *err)
{
    simulation->flagged = false;
    struct sample *sample = scan(simulation, message, false, result, err);
    bool ok = sample != NULL;
    result->spam = spam;
    sample_free(sample);
    return ok;
}

/* Takes over the sample. */
static bool queue_feedback(struct simulation *simulation, struct sample *sample,
                           const struct simulated *result, struct error *err)
{
    const struct feedback_mode *mode = &simulation->mode;
    bool mistaken = simulation_draw(&simulation->random) < mode->noise;
    bool willing = simulation_draw(&simulation->random) < mode->report_rate;
    bool first =
        mode->errors_only && !mode->new_site && simulation->delivered < SIMULATION_TAUGHT_FIRST;
    bool spam = result->spam != mistaken;
    bool agrees = mode->errors_only && spam == simulation->junked;
    if (mode->new_site)
        willing = simulation->user < SIMULATION_REPORTERS && (willing || !spam);
    if ((sample->flags & SAMPLE_EMPTY) || (!first && (!willing || agrees))) {
        sample_free(sample);
        return true;
    }
    const struct pending pending = { .due = simulation->delivered + (first ? 0 : mode->delay),
                                     .sample = sample,
                                     .label = spam ? LABEL_SPAM : LABEL_HAM,
                                     .user = simulation->user,
                                     .imported = first || !mode->errors_only };
    if (array_add(&simulation->queue, pending))
        return true;
    sample_free(sample);
    return error_no_memory(err);
}

static bool give_due_feedback(struct simulation *simulation, struct error *err)
{
    for (size_t *taught = &simulation->counts.taught; *taught < simulation->queue.count;
         ++*taught) {
        const struct pending *next = &simulation->queue.items[*taught];
        if (next->due > simulation->delivered)
            break;
        char user[USER_SIZE];
        snprintf(user, sizeof user, USER_FORMAT, next->user);
        const struct feedback_request request = { simulation->mode.errors_only ? user : NULL,
                                                  next->label, next->sample,
                                                  .source = next->imported ? SOURCE_IMPORT
                                                                           : SOURCE_REPORT };
        struct feedback_result result;
        if (!filter_feedback(simulation->filter, &request, &result, err))
            return false;
        sample_free(next->sample);
    }
    return true;
}

bool simulation_deliver(struct simulation *simulation, struct span message, bool spam,
                        struct simulated *result, struct error *err)
{
    bool silence = simulation->mode.errors_only && simulation->mode.grace > 0;
    if (simulation->mode.new_site) {
        simulation->user = (unsigned)(SIMULATION_MAILBOXES * simulation_draw(&simulation->random));
        simulation->flagged =
            simulation_draw(&simulation->random) < simulation->mode.upstream && spam;
    }
    struct sample *sample = scan(simulation, message, silence, result, err);
    result->spam = spam;
    if (sample == NULL || !queue_feedback(simulation, sample, result, err) ||
        !give_due_feedback(simulation, err))
        return false;
    size_t learned = 0;
    bool ok = !silence || simulation->delivered % SILENCE_EVERY != 0 ||
              filter_infer_labels(simulation->filter, &learned, err);
    simulation->counts.silence += learned;
    simulation->delivered++;
    return ok;
}

struct simulation_counts simulation_counts(struct simulation *simulation)
{
    struct filter_status status;
    filter_status(simulation->filter, &status);
    simulation->counts.features = status.model_features;
    return simulation->counts;
}
