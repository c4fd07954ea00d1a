/* What must hold after any history of reports, by several users, of real mail and forgeries. */
#include <math.h>

#include "eval/simulation.h"
#include "tests/unit/filter/site.h"

enum {
    USERS = 4, /* the first is the admin */
    SENDERS = 3,
    WAYS = 4,
    TEXTS = 6,
    PROBES = USERS * WAYS * TEXTS,
    STEPS = 40,
    SEEDS = 24,
};

static const char *const users[USERS] = { "", ANN, BOB, "cat@example.org" };

static const struct way {
    const char *results;
    struct envelope host;
} ways[WAYS] = {
    { "dmarc=pass", { "198.51.100.7", .client_name = "out.mailer.test" } },
    { "dmarc=none", { "198.51.100.7", .client_name = "out.mailer.test" } },
    { "dmarc=none", { "203.0.113.9", .client_name = "unknown" } },
    { "dmarc=fail", { "203.0.113.9", .client_name = "unknown" } },
};

static uint64_t state;

static unsigned draw(unsigned count)
{
    return (unsigned)(simulation_draw(&state) * count);
}

/* Texts 0 to 2 are a spam, a ham and an edition of a newsletter; higher numbers give others. */
static const char *mail(unsigned sender, unsigned way, unsigned text)
{
    char headers[128];
    const char *(*const kinds[])(unsigned) = { spam, ham, newsletter };
    snprintf(headers, sizeof headers, "Authentication-Results: mx; %s\r\nFrom: news@s%u.test",
             ways[way].results, sender);
    return message(headers, "Note",
                   strstr(kinds[text % 3](100 + 100 * sender + text), "\r\n\r\n") + 4);
}

struct step {
    unsigned user, sender, way, text;
    enum label label;
};

static struct step draw_step(unsigned number)
{
    /* Each step has a text of its own, so that it replaces no earlier label. */
    struct step step = { .user = draw(USERS) };
    step.sender = draw(SENDERS);
    step.way = draw(WAYS);
    step.text = TEXTS + 3 * number + draw(3);
    step.label = draw(2) ? LABEL_SPAM : LABEL_HAM;
    return step;
}

static int64_t report(struct step step, enum label label)
{
    return site_report_from(&ways[step.way].host, users[step.user], label,
                            mail(step.sender, step.way, step.text))
        .entry;
}

static void undo(int64_t entry)
{
    struct undo_result result;
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = entry }, NULL, NULL, &result,
                             &site_error));
}

struct picture {
    struct judgement probes[PROBES];
    double trust[USERS];
};

static void take_picture(unsigned sender, struct picture *picture)
{
    for (unsigned i = 0; i < PROBES; i++) {
        unsigned way = i % WAYS, user = i / WAYS % USERS;
        struct sample *sample = site_read(mail(sender, way, i / WAYS / USERS), &ways[way].host);
        const struct scan_request request = { sample, &users[user], user > 0, .unrecorded = true };
        struct scan_result result;
        ck_assert_ok(filter_scan(site, &request, &result, &site_error));
        picture->probes[i] = result.judgement;
        sample_free(sample);
    }
    for (unsigned user = 0; user < USERS; user++) {
        struct user_info info;
        filter_user(site, users[user], &info);
        picture->trust[user] = info.trust;
    }
}

static void start(int seed)
{
    state = (uint64_t)seed;
    site_open("policy.authserv_id=mx");
    site_train(0, 40);
}

/* Any example shifts the learners' scores of all other mail a little, in either direction. So a
 * verdict may go the wrong way only from within this distance of the threshold. */
#define DRIFT 0.1

START_TEST(a_report_never_moves_its_senders_mail_the_other_way)
{
    struct picture before, after;
    start(_i);
    for (unsigned number = 0; number < STEPS; number++) {
        struct step step = draw_step(number);
        take_picture(step.sender, &before);
        int64_t entry = report(step, step.label);
        take_picture(step.sender, &after);
        for (unsigned i = 0; i < PROBES; i++) {
            const struct judgement *then = &before.probes[i], *now = &after.probes[i];
            bool was_junked = then->verdict == VERDICT_SPAM,
                 is_junked = now->verdict == VERDICT_SPAM;
            bool wrong_way =
                step.label == LABEL_SPAM ? was_junked && !is_junked : is_junked && !was_junked;
            ck_assert_msg(!wrong_way || fabs(then->score - now->score) < DRIFT,
                          "step %u, probe %u: from %.2f to %.2f", number, i, then->score,
                          now->score);
        }
        if (draw(6) == 0)
            undo(entry);
    }
}
END_TEST

static void expect_same(unsigned sender, const struct picture *before, double tolerance)
{
    struct picture after;
    take_picture(sender, &after);
    for (unsigned i = 0; i < PROBES; i++)
        ck_assert_msg(fabs(before->probes[i].score - after.probes[i].score) <= tolerance,
                      "probe %u: from %.4f to %.4f", i, before->probes[i].score,
                      after.probes[i].score);
    for (unsigned user = 0; user < USERS; user++)
        ck_assert(before->trust[user] == after.trust[user]);
}

/* An undo is exact. Forgetting leaves rounding errors in the learners, until the next rebuild. */
START_TEST(a_report_that_is_taken_back_leaves_no_mark)
{
    struct picture before;
    start(_i);
    for (unsigned number = 0; number < STEPS; number++) {
        struct step step = draw_step(number);
        if (draw(2) == 0) {
            report(step, step.label);
            continue;
        }
        take_picture(step.sender, &before);
        int64_t entry = report(step, step.label);
        if (draw(2) == 0) {
            undo(entry);
        } else {
            report(step, LABEL_NONE);
            expect_same(step.sender, &before, DRIFT / 10);
            ck_assert_ok(filter_retrain(site, true, &(struct retrain_result){ 0 }, &site_error));
        }
        expect_same(step.sender, &before, 0);
    }
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_loop_test(tests, a_report_never_moves_its_senders_mail_the_other_way, 0, SEEDS);
    tcase_add_loop_test(tests, a_report_that_is_taken_back_leaves_no_mark, 0, SEEDS);
}
