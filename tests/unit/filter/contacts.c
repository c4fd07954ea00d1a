/* Whom users write to: what makes a correspondent, the credit for it, and how it ends. */
#include "base/when.h"
#include "filter/expiry.h"
#include "tests/unit/filter/shop.h"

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

static const char *const automatic[] = { "Auto-Submitted: auto-replied", "Return-Path: <>",
                                         ("X-Sieve-Redirected-From: " ANN) };

START_TEST(automatic_mail_makes_no_correspondent)
{
    site_open("policy.authserv_id=mx");
    send_as(ANN, automatic[_i], SHOP);
    ck_assert(credit(&home, PASS FROM, ANN) == 0);
}
END_TEST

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

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, a_reply_and_later_mail_with_its_proof_get_credit);
    tcase_add_test(tests, answering_a_message_shows_where_its_sender_writes_from);
    unit_add_table(tests, automatic_mail_makes_no_correspondent, automatic);
    tcase_add_loop_test(tests, only_a_bounce_of_our_own_mail_gets_credit, 0, 3);
    tcase_add_test(tests, contacts_expire_and_go_with_their_user);
    tcase_add_loop_test(tests, an_undo_takes_the_contacts_of_just_the_imports_that_it_covers, 0, 6);
    tcase_add_test(tests, an_undone_imports_contacts_stay_away_once_the_undo_is_deleted);
    tcase_add_test(tests, contacts_are_bounded_and_the_oldest_go);
}
