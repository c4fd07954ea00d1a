/* What a message's words can and cannot do: starter examples, passages, attachments and codes. The
 * English mail here is model-written. */
#include "tests/unit/filter/site.h"

#define RESET                                                                                      \
    "We received a request to reset the password for your account. Click the link below to "       \
    "choose a new password. The link expires in one hour. If you did not ask for this, you can "   \
    "ignore this email."

static const char *const pitches[] = {
    "Your account has won a prize. Click the link below to claim your reward",
    "We have a special offer for your account, and you can click here to request it",
    "If you want a new loan, click the link in this email. The offer expires soon",
    "You did not claim your bonus. Confirm your password to receive it in one hour",
};

static const char *const letters[] = {
    "If you did not get the notes, you can ask for a new copy of this in the morning",
    "We received the draft and hope to read it in one hour, so ignore the old one",
    "Thanks for your email. Choose a day below, and we can meet for a walk",
};

/* A site whose only notices are spam. */
static void open_with_english_spam(const char *settings)
{
    site_open(settings);
    for (unsigned i = 0; i < 300; i++) {
        char body[1024];
        snprintf(body, sizeof body, "%s %s", pitches[i % COUNT_OF(pitches)], body_of(spam(i)));
        site_report(NULL, LABEL_SPAM, message("From: a@offers.test", "Your account", body));
        snprintf(body, sizeof body, "%s %s", i % 2 == 0 ? letters[i % COUNT_OF(letters)] : "",
                 body_of(ham(i)));
        site_report(NULL, LABEL_HAM, message("From: b@office.test", "Monday", body));
    }
}

static struct judgement judge_reset(const char *headers)
{
    return site_check(message(headers, "Reset your password", RESET), NULL).judgement;
}

START_TEST(starter_examples_spare_a_notice_and_can_be_left_out)
{
    open_with_english_spam("");
    struct judgement with = judge_reset("From: help@shop.test");
    for (int i = 0; i < PART_COUNT; i++)
        ck_assert_msg(with.verdict != VERDICT_SPAM && with.parts[PART_STARTER] < 0, "%.2f",
                      with.score);
    ck_assert_int_eq(site_status().counts.learned[LABEL_HAM], 300);

    site_open("learning.starter=no");
    ck_assert_ok(filter_retrain(site, true, &(struct retrain_result){ 0 }, &site_error));
    struct judgement without = judge_reset("From: help@shop.test");
    ck_assert(without.verdict == VERDICT_SPAM && without.parts[PART_STARTER] == 0);
}
END_TEST

static const char *const deceptions[] = {
    "Authentication-Results: mx; dmarc=fail\r\nFrom: help@shop.test",
    "From: \"help@example.org\" <someone@example.net>",
    ("From: help@shop.test\r\nContent-Type: text/html\r\n\r\n"
     "<a href=\"https://elsewhere.example.net/\">https://shop.example.org/</a>"),
};

START_TEST(starter_examples_do_not_help_an_imitation)
{
    open_with_english_spam("policy.authserv_id=mx");
    struct judgement judgement = judge_reset(deceptions[_i]);
    ck_assert(judgement.verdict == VERDICT_SPAM && judgement.parts[PART_STARTER] == 0);
}
END_TEST

START_TEST(the_sites_labels_outweigh_starter_examples)
{
    open_with_english_spam("");
    for (unsigned i = 0; i < 5; i++) {
        char from[32];
        snprintf(from, sizeof from, "From: help@shop%u.test", i);
        site_report(NULL, LABEL_SPAM, message(from, "Reset your password", RESET));
    }
    struct judgement judgement = judge_reset("From: help@another.test");
    ck_assert(judgement.score - judgement.personal > 0.5);
}
END_TEST

START_TEST(mail_of_unknown_words_is_not_sure)
{
    char body[1024];
    site_open("");
    site_train(0, 100);
    snprintf(body, sizeof body, "%.24s", body_of(spam(500)));
    for (size_t i = 0, at = strlen(body); i < 150; i++)
        at += (size_t)snprintf(body + at, sizeof body - at, " q%c%cx", (int)('a' + i % 26),
                               (int)('a' + i / 26));
    ck_assert(site_check(message("From: a@b.test", "", body), NULL).judgement.probability < 0.9);
}
END_TEST

/* Three paragraphs of ham, and then two of spam, each after the prefix. */
static struct judgement judge_holding_spam(const char *subject, const char *prefix)
{
    char body[3000];
    snprintf(body, sizeof body, "%s%s%s%s%s%s%s", body_of(ham(500)), body_of(ham(501)),
             body_of(ham(502)), prefix, body_of(spam(500)), prefix, body_of(spam(501)));
    return site_check(message("From: pat@mail.test", subject, body), NULL).judgement;
}

START_TEST(a_passage_decides_unless_a_reply_quotes_it)
{
    site_open("");
    site_train(0, 100);
    struct judgement padded = judge_holding_spam("Note", "");
    ck_assert(padded.verdict == VERDICT_SPAM && padded.parts[PART_PASSAGE] > 0);
    ck_assert_int_eq(judge_holding_spam("Note", "> ").verdict, VERDICT_SPAM);
    ck_assert_int_ne(judge_holding_spam("Re: Note", "> ").verdict, VERDICT_SPAM);
}
END_TEST

static double score_with_attachment(const char *text, const char *attached)
{
    char body[3000];
    snprintf(body, sizeof body,
             "--m\r\n\r\n%s\r\n--m\r\nContent-Disposition: attachment\r\n\r\n%s\r\n--m--", text,
             attached);
    const char *headers = "From: pat@mail.test\r\nContent-Type: multipart/mixed; boundary=m";
    return site_check(message(headers, "Note", body), NULL).judgement.score;
}

START_TEST(attached_text_counts_only_against_a_message)
{
    site_open("");
    site_train(0, 100);
    ck_assert_double_eq(score_with_attachment(body_of(spam(500)), body_of(ham(500))),
                        score_with_attachment(body_of(spam(500)), "."));
    ck_assert(score_with_attachment("See attached", body_of(spam(500))) >
              score_with_attachment("See attached", ".") + 0.5);
}
END_TEST

static const char *const codes[][2] = {
    { "482913", "771204" },
    { "DE44500105175407324931", "DE02120300000000202051" },
    { "K7P2QX", "M4T9ZB" },
    { "4821 9930", "7710 3358" },
};

START_TEST(codes_are_not_learned_even_from_spam)
{
    site_open("");
    site_train(0, 40);
    site_report(ANN, LABEL_SPAM, message("From: a@b.test", codes[_i][0], codes[_i][0]));
    const char *guess = message("From: c@d.test", codes[_i][0], codes[_i][0]);
    const char *other = message("From: c@d.test", codes[_i][1], codes[_i][1]);
    ck_assert_double_eq(site_check(guess, BOB).judgement.score,
                        site_check(other, BOB).judgement.score);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, starter_examples_spare_a_notice_and_can_be_left_out);
    tcase_add_loop_test(tests, starter_examples_do_not_help_an_imitation, 0, COUNT_OF(deceptions));
    tcase_add_test(tests, the_sites_labels_outweigh_starter_examples);
    tcase_add_test(tests, mail_of_unknown_words_is_not_sure);
    tcase_add_test(tests, a_passage_decides_unless_a_reply_quotes_it);
    tcase_add_test(tests, attached_text_counts_only_against_a_message);
    tcase_add_loop_test(tests, codes_are_not_learned_even_from_spam, 0, COUNT_OF(codes));
}
