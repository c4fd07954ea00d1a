/* What must hold after any history of reports, by several users, of real mail and forgeries. */
#include <math.h>
#include <stdlib.h>

#include "eval/simulation.h"
#include "tests/unit/filter/site.h"

enum {
    USERS = 4, /* the first is the admin */
    SENDERS = 3,
    WAYS = 4,
    TEXTS = 6,
    PROBES = USERS * WAYS * TEXTS,
    STEPS = 40,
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
    return message(headers, "Note", body_of(kinds[text % 3](100 + 100 * sender + text)));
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
    for (unsigned i = 0; i < WAYS * TEXTS; i++) {
        struct sample *sample = site_read(mail(sender, i % WAYS, i / WAYS), &ways[i % WAYS].host);
        for (unsigned user = 0; user < USERS; user++) {
            const struct scan_request request = { sample, &users[user], user > 0,
                                                  .unrecorded = true };
            struct scan_result result;
            ck_assert_ok(filter_scan(site, &request, &result, &site_error));
            picture->probes[i * USERS + user] = result.judgement;
        }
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

/* An undo is exact. Forgetting leaves small errors in the learners, until the next rebuild. */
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
            expect_same(step.sender, &before, DRIFT / 5);
            ck_assert_ok(filter_retrain(site, true, &(struct retrain_result){ 0 }, &site_error));
        }
        expect_same(step.sender, &before, 0);
    }
}
END_TEST

static const char *with_secret(const char *secret, unsigned number)
{
    char body[2048];
    snprintf(body, sizeof body, "%s result %sx %s", secret, secret, body_of(ham(number)));
    return message("From: clinic@s0.test", secret, body);
}

/* The sum of what others are told of mail that holds the word "zymotic", before and after one of
 * them has reported it, at a site where `holder`'s wanted mail has held the secret. */
static double told_of_guess(int seed, const char *holder, const char *secret)
{
    double told = 0;
    state = (uint64_t)seed;
    site_open_in(secret, "policy.authserv_id=mx");
    site_train_for_users(0, 40);
    for (unsigned number = 0; number < STEPS; number++) {
        struct step step = draw_step(number);
        if (draw(3) == 0)
            site_report(holder, LABEL_HAM, with_secret(secret, 500 + number));
        else
            report(step, step.label);
    }
    for (unsigned round = 0; round < 3; round++) {
        told += site_check(with_secret("zymotic", 600), BOB).judgement.score +
                site_deliver(with_secret("zymotic", 601), BOB " new@example.org").judgement.score;
        told += site_report(BOB, draw(2) ? LABEL_SPAM : LABEL_HAM, with_secret("zymotic", round))
                    .after.score;
    }
    return told;
}

START_TEST(nobody_is_told_of_words_that_only_anothers_ham_has_taught)
{
    const char *holder = _i % 2 ? ANN : "";
    ck_assert_double_eq(told_of_guess(_i, holder, "zymotic"), told_of_guess(_i, holder, "zyxomma"));
}
END_TEST

static void add_prose(struct buf *out, unsigned most_paragraphs)
{
    for (unsigned left = draw(most_paragraphs + 1); left > 0; left--)
        buf_printf(out, "%s\r\n", body_of(ham(draw(1000))));
}

/* A passage counts for less than a whole message, so only a clear pitch is sure to decide. */
static void add_clear_spam(struct buf *out)
{
    for (unsigned added = 0; added < 2;) {
        const char *body = body_of(spam(1000 + draw(1000)));
        if (site_check(message("From: someone@mail.test", "Note", body), BOB).judgement.score < 1.2)
            continue;
        buf_printf(out, "%s", body);
        added++;
    }
}

/* Around the pitch as visible prose, hidden, as an alternative, and attached. */
START_TEST(added_text_rescues_no_spam)
{
    state = (uint64_t)_i;
    site_open("");
    site_train_for_users(0, 100);
    for (unsigned number = 0; number < STEPS / 4; number++) {
        struct buf text = { 0 };
        buf_printf(&text, "From: someone@mail.test\r\nSubject: Note\r\n"
                          "Content-Type: multipart/mixed; boundary=m\r\n\r\n--m\r\n"
                          "Content-Type: multipart/alternative; boundary=a\r\n\r\n--a\r\n\r\n");
        add_prose(&text, 3);
        buf_printf(&text, "--a\r\nContent-Type: text/html\r\n\r\n<p hidden>");
        add_prose(&text, 3);
        buf_printf(&text, "</p>");
        add_prose(&text, 20);
        add_clear_spam(&text);
        add_prose(&text, 20);
        buf_printf(&text, "--a--\r\n--m\r\nContent-Disposition: attachment\r\n\r\n");
        add_prose(&text, 3);
        buf_printf(&text, "--m--\r\n");
        struct judgement judgement = site_check(buf_text(&text), BOB).judgement;
        ck_assert_msg(judgement.verdict == VERDICT_SPAM, "%u scores %.2f", number, judgement.score);
        buf_free(&text);
    }
}
END_TEST

void unit_register(TCase *tests)
{
    const char *given = getenv("CHAFFD_TEST_SEEDS");
    int seeds = given != NULL ? (int)strtol(given, NULL, 10) : 24;
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_loop_test(tests, a_report_never_moves_its_senders_mail_the_other_way, 0, seeds);
    tcase_add_loop_test(tests, a_report_that_is_taken_back_leaves_no_mark, 0, seeds);
    tcase_add_loop_test(tests, nobody_is_told_of_words_that_only_anothers_ham_has_taught, 0, seeds);
    tcase_add_loop_test(tests, added_text_rescues_no_spam, 0, seeds / 4);
}
