/* Weak labels: from silence, unreported mail, traps and an earlier filter. */
#include "base/when.h"
#include "filter/expiry.h"
#include "filter/weak_labels.h"
#include "tests/unit/filter/site.h"

#define FLAG "X-Spam-Flag: YES"
#define TRAP "Trap@example.org"

static size_t infer_after(int64_t seconds)
{
    size_t learned;
    site_time += seconds;
    ck_assert_ok(filter_infer_labels(site, &learned, &site_error));
    return learned;
}

static size_t wait_out_grace(void)
{
    return infer_after(3 * WHEN_DAY);
}

/* Too little for the model to be so sure of new mail that it has nothing to learn. */
static void open_trained(const char *settings)
{
    site_open(settings);
    site_train_for_users(1000, 40);
    site_report(ANN, LABEL_SPAM, spam(0));
}

static const char *with(const char *header, const char *text)
{
    static char whole[8192];
    snprintf(whole, sizeof whole, "%s\r\n%s", header, text);
    return whole;
}

/* Each number is another network. */
static struct judgement deliver(unsigned network, const char *text, const char *user)
{
    char address[32];
    snprintf(address, sizeof address, "198.%u.%u.1", 18 + network / 256, network % 256);
    const struct envelope host = { address, "unknown", "relay.test", "bounce@relay.test" };
    return site_deliver_from(&host, text, user).judgement;
}

static int64_t weak(enum source source)
{
    return site_status().counts.weak[source];
}

static enum label label_of(const char *user, const char *text)
{
    struct sample *sample = site_read(text, NULL);
    const struct digest key = sample_key(sample);
    sample_free(sample);
    return filter_current_label(site, user, &key).label;
}

START_TEST(only_delivered_mail_of_a_reporter_teaches_by_silence)
{
    open_trained("");
    site_deliver(ham(1), ANN);
    site_deliver(ham(1), ANN);
    site_deliver(ham(2), BOB);
    site_check(ham(3), ANN);
    site_deliver(spam(4), ANN);
    site_report(ANN, LABEL_SPAM, spam(4));
    ck_assert_uint_eq(infer_after(1), 0);
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert(weak(SOURCE_SILENCE) == 1 && site_status().counts.site[LABEL_HAM] == 41);
    ck_assert_int_eq(site_status().counts.learned[LABEL_HAM], 40);

    ck_assert_int_eq(site_report(ANN, LABEL_SPAM, ham(1)).outcome, OUTCOME_LEARNED);
    ck_assert(weak(SOURCE_SILENCE) == 0 && site_status().counts.site[LABEL_HAM] == 40);
}
END_TEST

static void undo_batch(int64_t batch, size_t entries)
{
    struct undo_result result;
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = batch }, NULL, NULL, &result,
                             &site_error));
    ck_assert_uint_eq(result.entries, entries);
}

START_TEST(silence_can_be_turned_off_and_stays_undone)
{
    open_trained("silence.enabled=no");
    site_deliver(ham(1), ANN);
    ck_assert_uint_eq(wait_out_grace(), 0);
    site_open("");
    int64_t batch = site_status().counts.position + 1;
    ck_assert_uint_eq(wait_out_grace(), 1);
    undo_batch(batch, 1);
    ck_assert_ok(filter_open_batch(site, SOURCE_IMPORT, "a newer batch", &batch, &site_error));
    site_open("");
    ck_assert_uint_eq(wait_out_grace(), 0);
}
END_TEST

START_TEST(a_clock_that_was_ahead_does_not_stop_it)
{
    site_open("learning.traps=" TRAP);
    site_deliver(spam(1), TRAP);
    ck_assert_uint_eq(infer_after(365 * WHEN_DAY), 1);
    site_time -= 365 * WHEN_DAY - 1;
    site_deliver(spam(2), TRAP);
    ck_assert_uint_eq(infer_after(1), 1);
}
END_TEST

static bool count_entry(void *context, const struct entry *entry)
{
    (void)entry;
    ++*(size_t *)context;
    return true;
}

static size_t stored(enum entry_kind kind, enum source source)
{
    const struct ledger_query query = { .kinds = 1U << kind, .sources = 1U << source };
    size_t count = 0;
    ck_assert_ok(filter_read_ledger(site, &query, count_entry, &count, &site_error));
    return count;
}

START_TEST(weak_labels_are_capped_and_expire)
{
    open_trained("silence.max_entries=20 silence.keep=60d learning.traps=" TRAP);
    size_t learned = 0;
    for (unsigned round = 1; round < 15; round++) {
        deliver(round, ham(round), ANN);
        deliver(round, spam(round), TRAP);
        learned += wait_out_grace();
        ck_assert_uint_le(
            stored(ENTRY_FEEDBACK, SOURCE_SILENCE) + stored(ENTRY_FEEDBACK, SOURCE_TRAP), 20);
    }
    ck_assert_uint_gt(learned, 20);
    site_time += 61 * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_uint_eq(stored(ENTRY_FEEDBACK, SOURCE_SILENCE) + stored(ENTRY_FEEDBACK, SOURCE_TRAP),
                      0);
    ck_assert(weak(SOURCE_SILENCE) == 0 && site_status().counts.learned[LABEL_SPAM] == 41);
}
END_TEST

START_TEST(large_mail_is_not_copied_into_the_ledger)
{
    struct buf text = { 0 };
    site_open("learning.traps=" TRAP);
    buf_add_text(&text, spam(1));
    for (uint64_t i = 0, state = 1; i < WEAK_MAX_BYTES / 4; i++)
        buf_printf(&text, "%llx ", (unsigned long long)(state = state * 6364136223846793005U + 1));
    site_deliver(buf_text(&text), TRAP);
    site_deliver(spam(2), TRAP);
    ck_assert_uint_eq(infer_after(1), 1);
    ck_assert_int_eq(label_of("", spam(2)), LABEL_SPAM);
    buf_free(&text);
}
END_TEST

START_TEST(a_site_whose_users_report_only_spam_finds_its_ham)
{
    site_open("");
    for (unsigned i = 0; i < 90; i++) {
        deliver(i, ham(i), BOB);
        deliver(i, spam(i), i % 3 == 0 ? ANN : BOB);
        if (i % 3 == 0)
            site_report(ANN, LABEL_SPAM, spam(i));
    }
    deliver(1, with(FLAG, ham(100)), BOB);
    ck_assert_int_eq(site_check(spam(100), BOB).judgement.rule, RULE_UNTRAINED);
    ck_assert_uint_gt(infer_after(1), 60);
    size_t wrong = 0;
    for (unsigned i = 0; i < 90; i++)
        wrong += label_of(BOB, spam(i)) == LABEL_HAM;
    ck_assert_uint_le(wrong, 6);
    ck_assert_int_eq(label_of(BOB, ham(100)), LABEL_NONE);

    size_t caught = 0;
    for (unsigned i = 101; i < 121; i++) {
        caught += site_check(spam(i), BOB).judgement.verdict == VERDICT_SPAM;
        ck_assert_int_ne(site_check(ham(i), BOB).judgement.verdict, VERDICT_SPAM);
    }
    ck_assert_uint_ge(caught, 10);
    const struct judgement judgement = site_check(spam(100), BOB).judgement;
    site_train(200, 60);
    ck_assert(site_check(spam(100), BOB).judgement.parts[PART_CAUTION] >
              judgement.parts[PART_CAUTION] / 2);
}
END_TEST

START_TEST(a_reply_is_ham_though_nobody_reports)
{
    const char *to = "carol@lab.test";
    site_open("");
    struct sample *sent = site_read(message("Message-ID: <q@example.org>", "Hi", "Well?"), NULL);
    ck_assert_ok(filter_note_sent(site, &(struct sent_request){ BOB, sent, &to, 1, .time = 0 },
                                  &site_error));
    sample_free(sent);
    const char *reply =
        message("From: carol@lab.test\r\nIn-Reply-To: <q@example.org>", "Re", "Yes");
    site_deliver(reply, BOB);
    site_deliver(ham(1), BOB);
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert_int_eq(label_of(BOB, reply), LABEL_HAM);
}
END_TEST

START_TEST(flagged_mail_is_never_learned_as_ham)
{
    open_trained(_i ? "policy.shadow=yes" : "");
    site_deliver(with(FLAG, ham(1)), ANN);
    site_deliver(with("X-Spam: Yes", ham(2)), ANN);
    site_deliver(ham(3), ANN);
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert_int_eq(label_of(ANN, ham(3)), LABEL_HAM);
}
END_TEST

START_TEST(a_verdict_that_nobody_saw_is_not_confirmed_by_silence)
{
    open_trained(_i ? "policy.shadow=yes" : "");
    ck_assert_int_eq(site_deliver(spam(1), ANN).judgement.verdict, VERDICT_SPAM);
    ck_assert_uint_eq(wait_out_grace(), !_i);
}
END_TEST

START_TEST(a_pitch_under_prose_is_not_learned_as_ham)
{
    struct buf text = { 0 };
    open_trained("policy.spam=0.999999 policy.unsure=0.9999");
    buf_add_text(&text, ham(1));
    for (unsigned i = 2; i < 8; i++)
        buf_add_text(&text, body_of(ham(i)));
    buf_add_text(&text, body_of(spam(1)));
    ck_assert_int_eq(site_deliver(buf_text(&text), ANN).judgement.verdict, VERDICT_HAM);
    ck_assert_uint_eq(wait_out_grace(), 0);
    buf_free(&text);
}
END_TEST

/* What the 100 messages share, and how many of them teach. */
static const struct {
    bool sender, network, text;
    int64_t least, most;
} floods[] = {
    { false, false, false, 100, 100 },
    { true, false, false, 8, 8 },
    { false, true, false, 40, 45 },
    { false, false, true, 4, 16 },
};

START_TEST(one_sender_network_or_campaign_has_a_quota)
{
    site_open("learning.traps=@traps.test");
    for (unsigned i = 0; i < 100; i++) {
        char from[64], subject[32];
        snprintf(from, sizeof from, "From: x%u@offers.test", floods[_i].sender ? 0 : i);
        snprintf(subject, sizeof subject, "Offer %u", i);
        deliver(floods[_i].network ? 0 : i,
                message(from, subject, body_of(spam(floods[_i].text ? 0 : i))), "a@traps.test");
        if (i % 50 == 49) {
            infer_after(1);
            site_open("learning.traps=@traps.test");
        }
    }
    ck_assert_int_ge(weak(SOURCE_TRAP), floods[_i].least);
    ck_assert_int_le(weak(SOURCE_TRAP), floods[_i].most);
}
END_TEST

START_TEST(only_a_gateway_that_brings_the_wanted_mail_has_no_quota)
{
    site_open("learning.traps=" TRAP);
    for (unsigned i = 0; i < 100; i++) {
        const char *text = i < 15 && _i ? ham(i) : spam(i);
        site_deliver(text, i < 15 ? ANN : TRAP);
        if (i < 15)
            site_report(ANN, _i ? LABEL_HAM : LABEL_SPAM, text);
    }
    ck_assert_uint_eq(infer_after(1), _i ? 85 : 44);
}
END_TEST

START_TEST(a_trap_teaches_spam_but_no_bounce_or_good_sender)
{
    const struct envelope bouncer = { "203.0.113.9", "unknown", "mx.test", "" };
    const char *to = "person4@mail.test";
    site_open("learning.traps=" TRAP);
    site_deliver(newsletter(1), ANN);
    site_report(ANN, LABEL_HAM, newsletter(1));
    struct sample *sent = site_read(message("Message-ID: <q@example.org>", "Hi", "Well?"), NULL);
    ck_assert_ok(filter_note_sent(site, &(struct sent_request){ BOB, sent, &to, 1, .time = 0 },
                                  &site_error));
    sample_free(sent);

    site_deliver(spam(1), "<trap+x@EXAMPLE.org>");
    site_deliver(spam(6), TRAP " " BOB);
    site_deliver(with("List-Id: <a.lists.test>", spam(7)), TRAP);
    site_deliver(spam(2), BOB);
    site_check(spam(3), TRAP);
    site_deliver(ham(4), TRAP);
    site_deliver(newsletter(2), TRAP);
    site_deliver_from(&bouncer, spam(5), TRAP);
    ck_assert_uint_eq(infer_after(1), 1);
    ck_assert_int_eq(label_of("", spam(1)), LABEL_SPAM);
    undo_batch(site_status().counts.position - 1, 1);
    site_open("learning.traps=" TRAP);
    ck_assert_uint_eq(infer_after(1), 0);
}
END_TEST

START_TEST(an_earlier_verdict_stands_until_the_model_knows_better)
{
    site_open(_i ? "policy.upstream=yes policy.reject=0.96" : "policy.reject=0.96");
    struct judgement judgement = site_deliver(with(FLAG, spam(1)), ANN).judgement;
    ck_assert(judgement.verdict == VERDICT_SPAM && judgement.rule == RULE_UPSTREAM &&
              judgement.action == ACTION_ACCEPT);
    site_report(NULL, LABEL_HAM, ham(1));
    ck_assert_int_ne(site_deliver(with(FLAG, ham(1)), ANN).judgement.verdict, VERDICT_SPAM);
    site_train_for_users(1000, 20);
    judgement = site_deliver(with(FLAG, newsletter(1)), ANN).judgement;
    ck_assert(judgement.verdict == VERDICT_SPAM && judgement.action == ACTION_ACCEPT);
    ck_assert((judgement.parts[PART_UPSTREAM] > 0) == _i);
    site_report(ANN, LABEL_HAM, newsletter(1));
    ck_assert_int_eq(site_deliver(with(FLAG, newsletter(2)), ANN).judgement.verdict, VERDICT_HAM);
}
END_TEST

START_TEST(neither_a_trap_nor_a_forged_flag_teaches_wanted_mail_as_spam)
{
    open_trained("policy.upstream=yes learning.traps=" TRAP);
    for (unsigned i = 1; i <= 10; i++)
        deliver(i, _i ? with(FLAG, ham(i)) : ham(i), _i ? BOB : TRAP);
    deliver(1, _i ? with(FLAG, spam(1)) : spam(1), _i ? BOB : TRAP);
    ck_assert_uint_eq(infer_after(1), 1);
    ck_assert_int_eq(label_of(_i ? BOB : "", spam(1)), LABEL_SPAM);
}
END_TEST

START_TEST(a_later_filters_verdict_counts_at_delivery_and_teaches_no_ham)
{
    const char *const users[] = { ANN };
    open_trained("");
    site_deliver(ham(1), ANN);
    site_deliver(newsletter(1), ANN);
    for (unsigned i = 0; i < 2; i++) {
        struct sample *copy = site_read(with(FLAG, i == 0 ? ham(1) : newsletter(1)), NULL);
        const struct scan_request request = { copy, users, 1, .from_mta = true,
                                              .at_delivery = true };
        struct scan_result result;
        ck_assert_ok(filter_scan(site, &request, &result, &site_error));
        ck_assert(i == 0 || result.judgement.rule == RULE_UPSTREAM);
        sample_free(copy);
    }
    site_deliver(ham(3), ANN);
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert_int_eq(label_of(ANN, ham(3)), LABEL_HAM);
}
END_TEST

static const char *post(unsigned number)
{
    return with("List-Id: <garden.lists.test>\r\nSender: garden-bounces@lists.test", spam(number));
}

START_TEST(one_user_cannot_junk_a_list_for_a_young_site)
{
    site_open("");
    for (unsigned i = 0; i < 30; i++)
        site_report(ANN, LABEL_SPAM, post(i));
    for (unsigned i = 0; i < 40; i++)
        site_report(NULL, LABEL_HAM, ham(i));
    ck_assert_int_eq(site_check(post(100), ANN).judgement.verdict, VERDICT_SPAM);
    ck_assert_int_eq(site_check(post(100), BOB).judgement.rule, RULE_UNCONFIRMED);
}
END_TEST

START_TEST(a_few_labelled_hams_do_not_stall_a_new_site)
{
    site_open("");
    site_train(1000, 15);
    for (unsigned i = 0; i < 40; i++) {
        deliver(i, ham(i), BOB);
        if (i < 9)
            site_report(ANN, LABEL_SPAM, spam(i));
    }
    infer_after(1);
    ck_assert(site_status().trained);
}
END_TEST

#define SURE (SAMPLE_FLAGGED | SAMPLE_SURELY_FLAGGED)
#define OURS "X-Spam-Status: Yes, score=7.0 required=5.0 probability=0.99 rule="

/* In a copy without an envelope. */
static const struct {
    const char *headers;
    unsigned flags;
} stated[] = {
    { "X-Spam: yes", SURE },
    { "X-Spam-Flag: NO\r\nX-Spam: No", 0 },
    { "X-Bogosity: Spam, tests=bogofilter", SURE },
    { FLAG "\r\nX-Spam-Status: Yes, score=6.4 tagged_above=2 required=6.31\r\n\ttests=[A]",
      SAMPLE_FLAGGED },
    { FLAG "\r\nX-Spam-Status: Yes, score=9.4 required=6.31\r\n\ttests=[A]", SURE },
    { FLAG "\r\n" OURS "threshold", 0 },
    { FLAG "\r\n" OURS "upstream", SURE },
    { FLAG "\r\nX-Spam-Status: No, probability=0", SURE },
    { "X-Spam: Yes\r\n" OURS "threshold", SURE },
    { "X-Spam: Yes\r\nX-Spam-Status: Yes, score=5.0 required=5.0", SURE },
};

START_TEST(other_filters_headers_are_read)
{
    site_open("");
    struct sample *sample = site_read(with(stated[_i].headers, ham(1)), NULL);
    ck_assert_uint_eq(sample->flags & SURE, stated[_i].flags);
    sample_free(sample);
}
END_TEST

START_TEST(no_header_earns_credit)
{
    open_trained("policy.upstream=yes");
    const char *forged = with("X-Spam-Flag: NO\r\nX-Spam-Status: No, score=-99 required=5\r\n"
                              "X-Spam: No\r\nX-Rspamd-Action: no action",
                              spam(1));
    ck_assert(site_deliver(forged, BOB).judgement.score ==
              site_deliver(spam(1), BOB).judgement.score);
    forged = with("X-Spam-Status: No, probability=0.01\r\n" FLAG, spam(1));
    ck_assert(site_deliver(forged, BOB).judgement.parts[PART_UPSTREAM] > 0);
}
END_TEST

START_TEST(only_sure_verdicts_teach_and_a_report_overrides_them)
{
    site_open(_i ? "policy.upstream=yes" : "");
    site_deliver(with("X-Spam-Status: Yes, score=9.1 required=5.0\r\n" FLAG, spam(1)), ANN);
    site_deliver(with("X-Spam-Status: Yes, score=5.2 required=5.0\r\n" FLAG, spam(2)), ANN);
    site_check(with(FLAG, spam(3)), ANN);
    ck_assert_uint_eq(infer_after(1), _i);
    ck_assert_int_eq(label_of(ANN, spam(1)), _i ? LABEL_SPAM : LABEL_NONE);
    site_report(BOB, LABEL_HAM, spam(1));
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 0);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, only_delivered_mail_of_a_reporter_teaches_by_silence);
    tcase_add_test(tests, silence_can_be_turned_off_and_stays_undone);
    tcase_add_test(tests, a_clock_that_was_ahead_does_not_stop_it);
    tcase_add_test(tests, weak_labels_are_capped_and_expire);
    tcase_add_test(tests, large_mail_is_not_copied_into_the_ledger);
    tcase_add_test(tests, a_site_whose_users_report_only_spam_finds_its_ham);
    tcase_add_test(tests, a_reply_is_ham_though_nobody_reports);
    tcase_add_loop_test(tests, flagged_mail_is_never_learned_as_ham, 0, 2);
    tcase_add_loop_test(tests, a_verdict_that_nobody_saw_is_not_confirmed_by_silence, 0, 2);
    tcase_add_test(tests, a_pitch_under_prose_is_not_learned_as_ham);
    unit_add_table(tests, one_sender_network_or_campaign_has_a_quota, floods);
    tcase_add_loop_test(tests, only_a_gateway_that_brings_the_wanted_mail_has_no_quota, 0, 2);
    tcase_add_loop_test(tests, neither_a_trap_nor_a_forged_flag_teaches_wanted_mail_as_spam, 0, 2);
    tcase_add_test(tests, a_later_filters_verdict_counts_at_delivery_and_teaches_no_ham);
    tcase_add_test(tests, one_user_cannot_junk_a_list_for_a_young_site);
    tcase_add_test(tests, a_few_labelled_hams_do_not_stall_a_new_site);
    unit_add_table(tests, other_filters_headers_are_read, stated);
    tcase_add_test(tests, a_trap_teaches_spam_but_no_bounce_or_good_sender);
    tcase_add_loop_test(tests, an_earlier_verdict_stands_until_the_model_knows_better, 0, 2);
    tcase_add_test(tests, no_header_earns_credit);
    tcase_add_loop_test(tests, only_sure_verdicts_teach_and_a_report_overrides_them, 0, 2);
}
