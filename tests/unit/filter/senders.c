/* Credit and blame follow a sender's proof: correspondents, rescues, forgeries and allow entries.
 */
#include "base/when.h"
#include "filter/expiry.h"
#include "tests/unit/filter/site.h"

#define CAT "cat@example.org"
#define DAN "dan@example.org"
#define SHOP "orders@shop.test"
#define FROM "From: " SHOP
#define PASS "Authentication-Results: mx; dmarc=pass header.from=shop.test\r\n"
#define FAIL "Authentication-Results: mx; dmarc=fail header.from=shop.test\r\n"
#define ANSWER "In-Reply-To: <q1@example.org>\r\n"

static const struct envelope home = { "198.51.100.7", "out.mailer.test", "mailer.test", SHOP };
static const struct envelope away = { "203.0.113.9", "unknown", "mailer.test", SHOP };

static void open_trained(void)
{
    site_open("policy.authserv_id=mx");
    site_train(0, 40);
}

/* Each call gives other words. */
static const char *offer(const char *headers)
{
    static unsigned number = 100;
    return message(headers, "Your order", strstr(spam(number++), "\r\n\r\n") + 4);
}

static double credit(const struct envelope *host, const char *headers, const char *user)
{
    const struct judgement judgement = site_deliver_from(host, offer(headers), user).judgement;
    return -(judgement.parts[PART_SENDER] + judgement.parts[PART_REPLY]);
}

static void send_as(const char *user, const char *headers, const char *to)
{
    struct sample *sample = site_read(message(headers, "Leaflets", "Could you quote?"), NULL);
    const struct sent_request request = { user, sample, &to, to != NULL, .time = 0 };
    ck_assert_ok(filter_note_sent(site, &request, &site_error));
    sample_free(sample);
}

static void ann_writes(void)
{
    send_as(ANN, "Message-ID: <q1@example.org>", "<Orders@Shop.test>");
}

START_TEST(a_reply_and_later_mail_with_its_proof_get_credit)
{
    open_trained();
    ann_writes();
    ck_assert(credit(&home, FROM, ANN) == 0); /* anyone could write that */
    ck_assert(credit(&away, PASS FROM, ANN) > 0);
    ck_assert(credit(&home, FAIL ANSWER FROM, ANN) == 0);
    ck_assert(credit(&home, ANSWER FROM, BOB) == 0);
    ck_assert(credit(&away, "In-Reply-To: <q2@example.org>\r\n" FROM, ANN) == 0);

    site_deliver_from(&home, message("References: <a@b> <q1@example.org>\r\n" FROM, "Re", "Yes"),
                      ANN);
    for (int restarts = 0; restarts < 2; restarts++, site_open("policy.authserv_id=mx")) {
        ck_assert(credit(&home, ANSWER FROM, ANN) > 0 && credit(&home, FROM, ANN) > 0);
        ck_assert(credit(&away, ANSWER FROM, ANN) == 0 && credit(&away, FROM, ANN) == 0);
    }
}
END_TEST

START_TEST(answering_a_message_shows_where_its_sender_writes_from)
{
    open_trained();
    site_train(40, 200);
    ck_assert_int_eq(site_deliver_from(&away, offer(FROM), ANN).judgement.verdict, VERDICT_SPAM);
    site_deliver_from(&home, message(FROM, "Hello", "May we help?"), ANN);
    site_deliver_from(&away, offer(FROM), ANN);
    send_as(ANN, "To: Shop <" SHOP ">, x@y.test", NULL);
    ck_assert(credit(&home, FROM, ANN) > 0 && credit(&away, FROM, ANN) == 0);
}
END_TEST

START_TEST(credit_is_no_free_pass_and_one_report_ends_it)
{
    open_trained();
    site_train(40, 200);
    ann_writes();
    const char *reply = message(ANSWER FROM, "Re", "Yes");
    site_deliver_from(&home, reply, ANN);
    ck_assert_int_eq(site_deliver_from(&home, offer(ANSWER FROM), ANN).judgement.verdict,
                     VERDICT_SPAM);
    site_report(ANN, LABEL_SPAM, reply);
    ann_writes();
    ck_assert(credit(&home, ANSWER FROM, ANN) == 0 && credit(&home, FROM, ANN) == 0);
    site_report(ANN, LABEL_NONE, message(ANSWER FROM, "Re", "Yes"));
    ck_assert(credit(&home, FROM, ANN) > 0);
}
END_TEST

static enum outcome teach_as(enum source source, enum label label, const char *text, bool if_junked)
{
    struct sample *sample = site_read(text, &home);
    const struct feedback_request request = { ANN, label, sample, .source = source,
                                              .if_junked = if_junked };
    struct feedback_result result;
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    sample_free(sample);
    return result.outcome;
}

START_TEST(an_implied_label_says_nothing_of_the_sender_until_a_report_repeats_it)
{
    open_trained();
    const char *text = message(FROM, "Hello", "May we help?");
    ck_assert_int_eq(teach_as(SOURCE_IMPLIED, LABEL_HAM, text, false), OUTCOME_LEARNED);
    ck_assert(credit(&home, FROM, ANN) == 0);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, text, false), OUTCOME_LEARNED);
    ck_assert_int_eq(teach_as(SOURCE_IMPLIED, LABEL_HAM, text, false), OUTCOME_DUPLICATE);
    teach_as(SOURCE_IMPLIED, LABEL_SPAM, message(FROM, "Other", "Something else"), false);
    ck_assert(credit(&home, FROM, ANN) > 0);
}
END_TEST

START_TEST(a_conditional_rescue_counts_only_for_junked_mail)
{
    open_trained();
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, ham(90), true), OUTCOME_UNKNOWN);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, spam(90), true), OUTCOME_LEARNED);
    teach_as(SOURCE_REPORT, LABEL_SPAM, ham(90), false);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, ham(90), true), OUTCOME_RELABELLED);
}
END_TEST

static const char *const automatic[] = { "Auto-Submitted: auto-replied", "Return-Path: <>",
                                         ("X-Sieve-Redirected-From: " ANN) };

START_TEST(automatic_mail_makes_no_correspondent)
{
    site_open("policy.authserv_id=mx");
    send_as(ANN, automatic[_i], SHOP);
    ck_assert(credit(&home, PASS FROM, ANN) == 0);
}
END_TEST

#define BOUNCE "From: MAILER-DAEMON@far.test\r\nContent-Type: multipart/report; boundary=b"
#define RETURNING(type, id)                                                                        \
    "--b\r\n\r\nNot delivered.\r\n--b\r\nContent-Type: " type "\r\n\r\nMessage-ID: <" id           \
    "@example.org>\r\n\r\nHi\r\n--b--"

START_TEST(only_a_bounce_of_our_own_mail_gets_credit)
{
    const struct envelope far = { "203.0.113.9", "far.test", "far.test", "" };
    const char *const bodies[] = { RETURNING("message/rfc822", "q1"),
                                   RETURNING("text/rfc822-headers", "q1"),
                                   RETURNING("message/rfc822", "q2") };
    site_open("");
    ann_writes();
    struct judgement got =
        site_deliver_from(&far, message(BOUNCE, "Returned", bodies[_i]), ANN).judgement;
    ck_assert((got.parts[PART_REPLY] < 0) == (_i < 2));
}
END_TEST

static void count_contact(void *count, const struct contact *contact)
{
    (void)contact;
    ++*(size_t *)count;
}

static size_t contacts_kept(const char *user)
{
    size_t count = 0;
    ck_assert_ok(filter_contacts(site, user, count_contact, &count, &site_error));
    return count;
}

static bool count_entry(void *count, const struct entry *entry)
{
    ck_assert(!span_has(entry->data, "shop") && !span_has(entry->data, "q1"));
    return ++*(size_t *)count > 0;
}

static size_t contact_entries(void)
{
    size_t count = 0;
    ck_assert_ok(filter_read_ledger(site, &(struct ledger_query){ .kinds = 1 << ENTRY_CONTACTS },
                                    count_entry, &count, &site_error));
    return count;
}

START_TEST(contacts_expire_and_go_with_their_user)
{
    site_open("policy.authserv_id=mx");
    ann_writes();
    site_open("policy.authserv_id=mx");
    send_as(ANN, "Message-ID: <q2@example.org>", "x@y.test");
    send_as(CAT, "Message-ID: <q3@example.org>", SHOP);
    ck_assert_ok(filter_rename_user(site, ANN, BOB, &site_error));
    ck_assert_ok(filter_erase_user(site, CAT, &site_error));
    ck_assert(contacts_kept(ANN) == 0 && contacts_kept(BOB) == 4 && contacts_kept(CAT) == 0);
    ck_assert_uint_eq(contact_entries(), 2);

    site_time += (SENT_ID_DAYS + 1) * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    site_open("policy.authserv_id=mx");
    ck_assert(contact_entries() == 1 && contacts_kept(BOB) == 2);
    ck_assert(credit(&home, ANSWER FROM, BOB) == 0 && credit(&home, PASS FROM, BOB) > 0);
    site_time += CORRESPONDENT_DAYS * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert(contact_entries() == 0 && contacts_kept(BOB) == 0);
}
END_TEST

static void import_sent(const char *user, int64_t batch)
{
    const char *to = SHOP;
    struct sample *sample = site_read(message("Message-ID: <q1@example.org>", "Hi", "Hi"), NULL);
    const struct sent_request request = { user, sample, &to, 1, .batch = batch };
    ck_assert_ok(filter_note_sent(site, &request, &site_error));
    sample_free(sample);
}

static bool answers_count_for(const char *user)
{
    return credit(&home, ANSWER FROM, user) > 0;
}

START_TEST(an_undo_takes_the_contacts_of_just_the_imports_that_it_covers)
{
    struct undo_result undone;
    open_trained();
    import_sent(CAT, site_train(50, 1));
    site_time += 100;
    int64_t batch = site_train(51, 1);
    import_sent(ANN, batch);
    import_sent(BOB, batch);
    const struct {
        struct undo_request request;
        bool ann, bob, cat; /* keep theirs */
    } undos[] = {
        { { .user = ANN }, false, true, true },
        { { .user = ANN, .batch = batch }, false, true, true },
        { { .since = site_time }, false, false, true },
        { { .until = site_time, .user = CAT }, true, true, false },
        { { .since = site_time, .sources = 1 << SOURCE_IMPORT }, false, false, true },
        { { .user = ANN, .sources = 1 << SOURCE_REPORT }, true, true, true },
    };
    ck_assert_ok(filter_undo(site, &undos[_i].request, NULL, NULL, &undone, &site_error));
    for (int month = 0; month < 2; month++) {
        site_time += month * 31 * WHEN_DAY;
        ck_assert_ok(expiry_run(site, &site_error));
        ck_assert(answers_count_for(ANN) == undos[_i].ann &&
                  answers_count_for(BOB) == undos[_i].bob &&
                  answers_count_for(CAT) == undos[_i].cat);
    }
    import_sent(ANN, site_train(52, 1));
    ck_assert(answers_count_for(ANN));
}
END_TEST

START_TEST(an_undone_imports_contacts_stay_away_once_the_undo_is_deleted)
{
    struct undo_result undone;
    open_trained();
    int64_t batch = site_train(50, 1);
    import_sent(ANN, batch);
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = batch }, NULL, NULL, &undone,
                             &site_error));
    site_time += WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_uint_gt(contacts_kept(ANN), 0); /* the undo can still be undone */
    site_time += 30 * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    site_open("policy.authserv_id=mx");
    ck_assert(contacts_kept(ANN) == 0 && credit(&home, PASS FROM, ANN) == 0);
}
END_TEST

START_TEST(contacts_are_bounded_and_the_oldest_go)
{
    site_open("policy.authserv_id=mx");
    ann_writes();
    for (unsigned i = 0; i < MAX_CONTACTS; i++) {
        char header[64];
        snprintf(header, sizeof header, "Message-ID: <n%u@example.org>", i);
        site_time += i % 1000 == 0 ? WHEN_DAY : 0;
        send_as(ANN, header, NULL);
    }
    ck_assert_uint_le(contacts_kept(ANN), MAX_CONTACTS);
    ck_assert(credit(&home, ANSWER FROM, ANN) == 0 && credit(&home, PASS FROM, ANN) > 0);
    ck_assert(credit(&home, "In-Reply-To: <n19999@example.org>\r\n" FROM, ANN) > 0);
}
END_TEST

/* The ways in which mail can claim this sender. */
static const struct way {
    const struct envelope *host;
    const char *headers;
} ways[] = {
    { &away, PASS FROM }, { &home, FROM },      { &away, FROM },
    { &home, FAIL FROM }, { &away, FAIL FROM },
};

/* By the way of the reported message, a mark for each way of a later one. */
static const char *const credited[] = { "x....", "cx...", "x.x..", "cx.x.", "x.x.x" };
static const char *const blamed[] = { "xxxxx", ".xtxt", "..x.x", "...xt", "....x" };

static const char *edition(const struct way *way, unsigned number)
{
    return message(way->headers, "This week", strstr(newsletter(number), "\r\n\r\n") + 4);
}

/* x: the sender has credit. c: only near-copies have. */
START_TEST(credit_never_goes_to_a_weaker_proof)
{
    open_trained();
    for (unsigned i = 10; i < 14; i++)
        site_report(BOB, LABEL_SPAM, newsletter(i));
    site_report(CAT, LABEL_SPAM, newsletter(14));
    site_report_from(ways[_i].host, ANN, LABEL_HAM, edition(&ways[_i], 1));
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        ck_assert_msg((credit(ways[k].host, ways[k].headers, ANN) > 0) == (credited[_i][k] == 'x'),
                      "%zu", k);
        struct judgement ann = site_deliver_from(ways[k].host, edition(&ways[k], 2), ANN).judgement;
        ck_assert_msg((ann.parts[PART_SENDER] + ann.parts[PART_CORRECTION] < 0) ==
                          (credited[_i][k] != '.'),
                      "%zu", k);
        ck_assert(credit(ways[k].host, ways[k].headers, BOB) == 0);
    }
}
END_TEST

START_TEST(a_forger_gains_nothing_from_the_words_of_a_rescue)
{
    open_trained();
    const struct way *forged = &ways[_i];
    double before = site_deliver_from(forged->host, edition(forged, 2), ANN).judgement.score;
    site_report_from(&home, ANN, LABEL_HAM, edition(&ways[1], 1));
    struct judgement after = site_deliver_from(forged->host, edition(forged, 2), ANN).judgement;
    ck_assert(after.parts[PART_WITHHELD] > 0.2);
    ck_assert_double_eq_tol(after.score, before, 0.05);
}
END_TEST

/* x and t: the next edition is junked, by its sender or by its text alone. The sender's earlier
 * mail came from home. */
START_TEST(blame_never_goes_to_a_stronger_proof)
{
    open_trained();
    site_deliver_from(&home, message(FROM, "Hello", "May we help?"), ANN);
    site_report_from(ways[_i].host, ANN, LABEL_SPAM, edition(&ways[_i], 1));
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        struct judgement ann = site_deliver_from(ways[k].host, edition(&ways[k], 2), ANN).judgement;
        ck_assert_msg((ann.verdict == VERDICT_SPAM) == (blamed[_i][k] != '.'), "%zu", k);
    }
}
END_TEST

START_TEST(several_users_are_evidence_for_all)
{
    enum label label = _i == 0 ? LABEL_HAM : LABEL_SPAM;
    open_trained();
    site_report_from(&home, ANN, label, message(FROM, "One", "first"));
    site_report_from(&home, ANN, label, message(FROM, "Two", "second"));
    ck_assert(credit(&home, FROM, CAT) == 0);
    site_report_from(&home, BOB, label, message(FROM, "Three", "third"));
    double given = credit(&home, FROM, CAT);
    ck_assert(label == LABEL_HAM ? given > 0 : given < 0);
    ck_assert(credit(&away, FROM, CAT) == 0);
    site_report_from(&home, DAN, label == LABEL_HAM ? LABEL_SPAM : LABEL_HAM,
                     message(FROM, "Four", "fourth"));
    ck_assert(label == LABEL_HAM ? credit(&home, FROM, DAN) == 0 : credit(&home, FROM, DAN) > 0);
}
END_TEST

#define FOOTER                                                                                     \
    "\n-- \nThis mail reaches you as a member of the tulip growers' circle. To leave the circle, " \
    "change how often you hear from it or read what was written before, visit the members' pages " \
    "or write to the secretary."
#define LIST "List-Id: <tulips.circle.test>\r\n"

START_TEST(a_report_spares_mail_that_only_shares_its_frame)
{
    const char *const pairs[][4] = {
        { LIST "From: a@one.test", "Cheap watches." FOOTER, LIST "From: b@two.test",
          "Plant them deep." FOOTER },
        { BOUNCE, RETURNING("text/plain", "x1") FOOTER, BOUNCE,
          RETURNING("text/plain", "x2") FOOTER },
    };
    open_trained();
    const char *const *pair = pairs[_i];
    site_report(ANN, LABEL_SPAM, message(pair[0], "Note", pair[1]));
    ck_assert_int_eq(site_check(message(pair[0], "Note", pair[1]), ANN).judgement.verdict,
                     VERDICT_SPAM);
    ck_assert_int_ne(site_check(message(pair[2], "Note", pair[3]), ANN).judgement.verdict,
                     VERDICT_SPAM);
}
END_TEST

START_TEST(the_same_text_from_two_senders_is_two_messages)
{
    site_open(_i == 0 ? "" : "history.text=no");
    const char *real = message(FROM, "Invoice", "Please pay."),
               *fake = message("From: orders@sh0p.test", "Invoice", "Please pay.");
    site_deliver_from(&home, real, ANN);
    struct scan_result scan = site_deliver_from(&away, fake, ANN);
    ck_assert_int_eq(site_report(ANN, LABEL_HAM, real).outcome, OUTCOME_LEARNED);
    ck_assert_int_eq(site_report(ANN, LABEL_SPAM, fake).outcome, OUTCOME_LEARNED);
    struct feedback_result result;
    ck_assert_ok(filter_feedback(site, &(struct feedback_request){ ANN, LABEL_NONE, .id = scan.id },
                                 &result, &site_error));
    ck_assert(site_status().counts.learned[LABEL_HAM] == 1 &&
              site_status().counts.learned[LABEL_SPAM] == 0);
}
END_TEST

static struct added_entry added;

static bool add_entry(const char *owner, const char *sender, enum list_kind kind)
{
    return filter_list_add(site, &(struct list_entry){ owner, sender, .kind = kind }, &added,
                           &site_error);
}

static bool is_allowed(const struct envelope *host, const char *headers)
{
    return site_deliver_from(host, offer(headers), ANN).judgement.rule == RULE_ALLOW;
}

START_TEST(an_allow_entry_holds_for_the_origin_of_earlier_mail)
{
    site_open("");
    site_train(0, 40);
    const char *reported = offer(FROM);
    site_deliver_from(&away, reported, ANN);
    site_report(ANN, LABEL_SPAM, reported);
    ck_assert_int_eq(site_deliver_from(&away, offer(FROM), ANN).judgement.verdict, VERDICT_SPAM);
    site_deliver_from(&home, message(FROM, "Hello", "May we help?"), ANN);
    site_deliver_from(&away, offer(FROM), ANN);
    ck_assert_ok(add_entry(_i == 0 ? ANN : "", _i == 0 ? SHOP : "shop.test", LIST_ALLOW));
    ck_assert_str_eq(added.origins, "mailer.test");
    site_open("");
    ck_assert(!added.waits && is_allowed(&home, FROM) && !is_allowed(&away, FROM));
}
END_TEST

START_TEST(an_allow_entry_for_a_stranger_waits_for_a_ham_label)
{
    site_open("");
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    ck_assert(added.waits && !is_allowed(&home, FROM) && !is_allowed(&home, FROM));
    site_report_from(&home, ANN, LABEL_HAM, offer(FROM));
    ck_assert(is_allowed(&home, FROM) && !is_allowed(&away, FROM));
}
END_TEST

START_TEST(junked_mail_shows_an_origin_only_if_rescued_or_from_its_own_domain)
{
    const struct envelope own = { "192.0.2.7", "mx.shop.test", "shop.test", SHOP };
    const char *const expected[] = { "", "mailer.test", "shop.test" };
    open_trained();
    site_train(40, 200);
    const char *text = offer(FROM);
    ck_assert_int_eq(site_deliver_from(_i == 2 ? &own : &home, text, BOB).judgement.verdict,
                     VERDICT_SPAM);
    if (_i == 1)
        site_report(BOB, LABEL_HAM, text);
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert_str_eq(added.origins, expected[_i]);
}
END_TEST

START_TEST(a_spam_report_ends_an_origin_of_an_older_allow_entry)
{
    open_trained();
    site_deliver_from(&away, message(FROM, "Hello", "May we help?"), ANN);
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    ck_assert(is_allowed(&away, FROM));
    site_report_from(&away, ANN, LABEL_SPAM, offer(FROM));
    ck_assert(!is_allowed(&away, FROM));
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    site_open("");
    ck_assert(is_allowed(&away, FROM));
}
END_TEST

static const struct envelope gateway = { "192.0.2.1", "out.gate.test", "gate.test", SHOP };

#define TAKEN_FROM(host) "Received: from x (" host ") by in.gate.test with ESMTPS\r\n"
#define REAL TAKEN_FROM("out.mailer.test [198.51.100.7]")
#define FORGED TAKEN_FROM("unknown [203.0.113.9]") REAL

START_TEST(a_gateway_passes_on_where_mail_came_from)
{
    open_trained();
    site_deliver_from(&gateway, message(REAL FROM, "Hello", "May we help?"), ANN);
    ann_writes();
    ck_assert(credit(&gateway, REAL FROM, ANN) > 0 && credit(&gateway, FORGED FROM, ANN) == 0);
    ck_assert(credit(&away, REAL FROM, ANN) == 0);
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert(is_allowed(&gateway, REAL FROM) && !is_allowed(&gateway, FORGED FROM));
}
END_TEST

static void admin_labels_stranger(const struct envelope *host, enum label label, unsigned number)
{
    char from[64];
    snprintf(from, sizeof from, "From: a@stranger%u.test", number);
    site_report_from(
        host, "", label,
        message(from, "Note", body_of(label == LABEL_HAM ? ham(number) : spam(number))));
}

/* As a gateway; as a provider that brings all the spam but only some of the ham; and as one that
 * brings all the spam while hardly any ham is labelled. */
START_TEST(an_origin_that_nearly_all_senders_have_proves_nothing)
{
    bool provider = _i > 0;
    open_trained();
    const char *hello = message(FROM, "Hello", "May we help?");
    site_deliver_from(&gateway, hello, ANN);
    site_report_from(&gateway, BOB, LABEL_HAM, hello);
    ann_writes();
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    for (unsigned i = 0; _i < 2 && i < 9; i++)
        admin_labels_stranger(provider ? &home : &gateway, LABEL_HAM, 50 + i);
    for (unsigned i = 0; i < 20; i++)
        admin_labels_stranger(&gateway, LABEL_SPAM, 60 + i);
    for (int restarts = 0; restarts < 2; restarts++, site_open("policy.authserv_id=mx")) {
        ck_assert((credit(&gateway, FROM, ANN) > 0) == provider &&
                  (credit(&gateway, FROM, BOB) > 0) == provider);
        ck_assert(is_allowed(&gateway, FROM) == provider);
    }
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert_str_eq(added.origins, provider ? "gate.test" : "");
    ck_assert(credit(&gateway, PASS FROM, BOB) > 0 && credit(&gateway, ANSWER FROM, ANN) > 0);
    admin_labels_stranger(&gateway, LABEL_NONE, 60);
    ck_assert(credit(&gateway, FROM, BOB) > 0);
}
END_TEST

static const struct spelling {
    const char *typed, *stored; /* NULL: refused */
    const char *headers;        /* that it blocks */
} spellings[] = {
    { "The Shop <Orders@Shop.test>", SHOP, FROM "." },
    { " mailto:" SHOP " ", SHOP, "From: =?utf-8?q?Shop_=3Corders=40shop=2Etest=3E?=" },
    { "*@shop.test.", "shop.test", "From: a@ok.test, B <b@x.shop.test>" },
    { "shop.test", "shop.test", "From: a@ok.test\r\n" FROM },
    { "Bücher.test", "xn--bcher-kva.test", "From: a@xn--bcher-kva.test" },
    { "a@xn--bcher-kva.test", "a@xn--bcher-kva.test", "From: a@BÜCHER.test" },
    { ".xyz", "xyz", "From: a@b.xyz" },
    { "ru", "ru", "From: a@b.ru" },
    { .typed = "Amazon" },
    { .typed = ".nosuchending" },
    { .typed = "https://shop.test/a" },
    { .typed = "shop.test/a" },
    { .typed = "a@b..test" },
    { .typed = "a@" },
    { .typed = "a@b@c.test" },
    { .typed = "sh*p.test" },
    { .typed = "a b@c.test" },
    { .typed = "a@b.test, c@d.test" },
    { .typed = "A <a@b.test>, C <c@d.test>" },
    { .typed = "" },
    { .typed = "a\x01@b.test" },
};

START_TEST(an_entry_is_cleaned_up_or_refused)
{
    const struct spelling *c = &spellings[_i];
    site_open("");
    ck_assert_msg(add_entry(ANN, c->typed, LIST_BLOCK) == (c->stored != NULL), "%s", c->typed);
    if (c->stored == NULL) {
        ck_assert_int_eq(site_error.kind, ERROR_INVALID);
        return;
    }
    ck_assert_str_eq(added.sender, c->stored);
    ck_assert_int_eq(site_check(offer(c->headers), ANN).judgement.rule, RULE_BLOCK);
    ck_assert_ok(filter_list_remove(site, ANN, c->typed, &site_error));
}
END_TEST

START_TEST(a_domain_without_its_at_sign_invents_no_user)
{
    site_open("users.default_domain=example.org");
    ck_assert(!add_entry("example.org", SHOP, LIST_BLOCK));
    ck_assert_ok(add_entry("mary.jane", SHOP, LIST_BLOCK));
    site_report("ann.li", LABEL_HAM, ham(1));
    ck_assert_ok(add_entry("ann.li", SHOP, LIST_BLOCK));
}
END_TEST

START_TEST(undoing_one_source_leaves_the_others_label)
{
    struct sample *sample;
    struct feedback_result first, second;
    struct undo_result undone;
    site_open("");
    const struct feedback_request report = { ANN, LABEL_SPAM,
                                             .sample = sample = site_read(spam(1), NULL) };
    const struct feedback_request import = { ANN, LABEL_SPAM, sample, .source = SOURCE_IMPORT };
    ck_assert_ok(filter_feedback(site, _i == 0 ? &import : &report, &first, &site_error));
    for (int repeats = 0; repeats < 2; repeats++) {
        ck_assert_ok(filter_feedback(site, _i == 0 ? &report : &import, &second, &site_error));
        ck_assert(second.outcome == OUTCOME_DUPLICATE && (second.entry == 0) == repeats);
    }
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = first.entry }, NULL, NULL,
                             &undone, &site_error));
    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], 1);
    sample_free(sample);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, a_reply_and_later_mail_with_its_proof_get_credit);
    tcase_add_test(tests, answering_a_message_shows_where_its_sender_writes_from);
    tcase_add_test(tests, credit_is_no_free_pass_and_one_report_ends_it);
    tcase_add_test(tests, an_implied_label_says_nothing_of_the_sender_until_a_report_repeats_it);
    tcase_add_test(tests, a_conditional_rescue_counts_only_for_junked_mail);
    unit_add_table(tests, automatic_mail_makes_no_correspondent, automatic);
    tcase_add_loop_test(tests, only_a_bounce_of_our_own_mail_gets_credit, 0, 3);
    tcase_add_test(tests, contacts_expire_and_go_with_their_user);
    tcase_add_loop_test(tests, an_undo_takes_the_contacts_of_just_the_imports_that_it_covers, 0, 6);
    tcase_add_test(tests, an_undone_imports_contacts_stay_away_once_the_undo_is_deleted);
    tcase_add_test(tests, contacts_are_bounded_and_the_oldest_go);
    unit_add_table(tests, credit_never_goes_to_a_weaker_proof, ways);
    tcase_add_loop_test(tests, a_forger_gains_nothing_from_the_words_of_a_rescue, 2,
                        COUNT_OF(ways));
    unit_add_table(tests, blame_never_goes_to_a_stronger_proof, ways);
    tcase_add_loop_test(tests, several_users_are_evidence_for_all, 0, 2);
    tcase_add_loop_test(tests, a_report_spares_mail_that_only_shares_its_frame, 0, 2);
    tcase_add_loop_test(tests, the_same_text_from_two_senders_is_two_messages, 0, 2);
    tcase_add_loop_test(tests, an_allow_entry_holds_for_the_origin_of_earlier_mail, 0, 2);
    tcase_add_test(tests, an_allow_entry_for_a_stranger_waits_for_a_ham_label);
    tcase_add_loop_test(tests, junked_mail_shows_an_origin_only_if_rescued_or_from_its_own_domain,
                        0, 3);
    tcase_add_test(tests, a_spam_report_ends_an_origin_of_an_older_allow_entry);
    tcase_add_test(tests, a_gateway_passes_on_where_mail_came_from);
    tcase_add_loop_test(tests, an_origin_that_nearly_all_senders_have_proves_nothing, 0, 3);
    unit_add_table(tests, an_entry_is_cleaned_up_or_refused, spellings);
    tcase_add_test(tests, a_domain_without_its_at_sign_invents_no_user);
    tcase_add_loop_test(tests, undoing_one_source_leaves_the_others_label, 0, 2);
}
