/* Sweeps on real mail. docs/sweep.md gives the method and the figures. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "eval/simulation.h"
#include "filter/sweep.h"
#include "tests/unit/filter/spamassassin.h"

enum {
    USERS = 20,
    TAUGHT_FIRST = 200,
    MESSAGE_SECONDS = 300,
    IN_AN_HOUR = WHEN_HOUR / MESSAGE_SECONDS,
    IN_A_DAY = WHEN_DAY / MESSAGE_SECONDS
};
#define REPORT_RATE 0.5
#define CARELESS_RATE 0.01

struct copy {
    size_t seen_at; /* when its user looks at it, counted in messages; 0 if they got none */
    bool in_junk;
};

static struct replay {
    struct copy copies[MESSAGES][USERS];
    struct digest ids[MESSAGES];
    size_t now;
    uint64_t random;
    size_t delivered[LABEL_COUNT], misfiled[LABEL_COUNT], mended[LABEL_COUNT], harmed[LABEL_COUNT];
    size_t warned, warned_of_ham;
} replay;

static char users[USERS][32];

static void deliver_copies(size_t mailboxes)
{
    size_t at = replay.now;
    struct copy *copies[USERS];
    const char *recipients[USERS];
    for (size_t sent = 0; sent < mailboxes;) {
        size_t user = (size_t)(simulation_draw(&replay.random) * USERS);
        struct copy *copy = copies[sent] = &replay.copies[at][user];
        if (copy->seen_at != 0)
            continue;
        copy->seen_at = at + 1 + (size_t)(simulation_draw(&replay.random) * IN_A_DAY);
        recipients[sent++] = users[user];
    }
    const struct scan_request request = { samples[at], recipients, mailboxes,
                                          .channel = CHANNEL_MILTER, .from_mta = true };
    struct scan_result result;
    struct found_scan scan;
    ck_assert_ok(
        filter_scan(site, &request, &result, &site_error) &&
        filter_find_scan(site, &(struct scan_lookup){ .id = result.id }, &scan, &site_error));
    replay.ids[at] = scan.record->id;
    for (size_t i = 0; i < mailboxes; i++) {
        copies[i]->in_junk =
            scan_recipient(scan.record, recipients[i])->judgement.verdict == VERDICT_SPAM;
        replay.misfiled[labels[at]] += copies[i]->in_junk != (labels[at] == LABEL_SPAM);
    }
    replay.delivered[labels[at]] += mailboxes;
    found_scan_free(&scan);
}

static void look_at_mail(void)
{
    for (size_t at = replay.now > IN_A_DAY ? replay.now - IN_A_DAY : 0; at < replay.now; at++)
        for (size_t user = 0; at < count && user < USERS; user++) {
            struct copy *copy = &replay.copies[at][user];
            if (copy->seen_at != replay.now || (samples[at]->flags & SAMPLE_EMPTY))
                continue;
            bool careless = simulation_draw(&replay.random) < CARELESS_RATE;
            bool spam = (labels[at] == LABEL_SPAM) != careless;
            if (simulation_draw(&replay.random) < REPORT_RATE && spam != copy->in_junk) {
                report(at, users[user], spam ? LABEL_SPAM : LABEL_HAM);
                copy->in_junk = spam;
            }
        }
}

/* Does what chaffctl would in Dovecot. */
static void sweep_copy(void *context, const struct finding *finding)
{
    (void)context;
    size_t at = 0, user = 0;
    while (!digest_equal(&replay.ids[at], &finding->id))
        at++;
    while (strcmp(users[user], finding->user) != 0)
        user++;
    struct copy *copy = &replay.copies[at][user];
    bool spam = finding->label == LABEL_SPAM, right = finding->label == labels[at];
    struct sweep_step step = { 0, finding->user, finding->id, finding->label,
                               .outcome = SWEEP_MOVED };
    if (spam && copy->seen_at <= replay.now) {
        step.outcome = SWEEP_READ;
        ++*(right ? &replay.warned : &replay.warned_of_ham);
    } else if (copy->in_junk == spam) {
        step.outcome = SWEEP_GONE;
    } else {
        copy->in_junk = spam;
        (right ? replay.mended : replay.harmed)[labels[at]]++;
    }
    ck_assert_ok(filter_note_step(site, &step, &site_error));
}

START_TEST(sweeps_recover_missed_spam_and_spare_ham)
{
    const char *spread = getenv("CHAFFD_TEST_SPREAD");
    int64_t mailboxes = USERS; /* that each message goes to */
    ck_assert(spread == NULL || text_to_int(span_of(spread), 1, USERS, &mailboxes));
    site_open("");
    replay.random = 1;
    for (size_t user = 0; user < USERS; user++)
        snprintf(users[user], sizeof users[user], "user%zu@example.org", user);
    for (; replay.now < TAUGHT_FIRST; replay.now++) {
        const struct feedback_request request = { NULL, labels[replay.now], samples[replay.now],
                                                  .source = SOURCE_IMPORT };
        ck_assert_ok(filter_feedback(site, &request, &(struct feedback_result){ 0 }, &site_error));
    }
    for (; replay.now < count + IN_A_DAY; replay.now++, site_time += MESSAGE_SECONDS) {
        if (replay.now < count)
            deliver_copies((size_t)mailboxes);
        look_at_mail();
        if (replay.now % IN_AN_HOUR == 0)
            ck_assert_ok(filter_infer_labels(site, &(size_t){ 0 }, &site_error) &&
                         filter_second_look(site, true, sweep_copy, NULL, &site_error));
    }
    printf("each message to %zu of %d: of %zu spam, %zu missed, %zu swept to Junk, %zu already read"
           ", %zu swept to the Inbox; of %zu ham, %zu junked, %zu swept to the Inbox, %zu swept to "
           "Junk, %zu named as read spam\n",
           (size_t)mailboxes, USERS, replay.delivered[LABEL_SPAM], replay.misfiled[LABEL_SPAM],
           replay.mended[LABEL_SPAM], replay.warned, replay.harmed[LABEL_SPAM],
           replay.delivered[LABEL_HAM], replay.misfiled[LABEL_HAM], replay.mended[LABEL_HAM],
           replay.harmed[LABEL_HAM], replay.warned_of_ham);
    ck_assert_uint_le(1000 * replay.harmed[LABEL_HAM], replay.delivered[LABEL_HAM]);
    if (mailboxes == USERS)
        ck_assert_uint_ge(2 * replay.mended[LABEL_SPAM], replay.misfiled[LABEL_SPAM]);
}
END_TEST

void unit_register(TCase *tests)
{
    use_corpus(tests);
    tcase_set_timeout(tests, 600);
    tcase_add_test(tests, sweeps_recover_missed_spam_and_spare_ham);
}
