/* Conversations are written as text: ';' ends a packet and '|' stands for a NUL. */
#include <string.h>

#include "daemon/milter/answer.h"
#include "daemon/milter/report.h"
#include "tests/unit/unit.h"

#define ID "0123456789abcdef0123456789abcdef"

static struct config config;
static struct milter_session session;
static struct buf heard, scratch;
static struct error err;
static bool wants_pause;

static void on_open(void *context)
{
    buf_add_char(context, '(');
}

static bool on_content(void *context, struct span bytes)
{
    buf_add(context, bytes.data, bytes.len);
    return !wants_pause;
}

static void on_end(void *context)
{
    buf_add_char(context, ')');
}

static void on_abort(void *context)
{
    buf_add_char(context, '!');
}

static void set_up(void)
{
    static const struct milter_events events = { on_open, on_content, on_end, on_abort };
    config_defaults(&config);
    session =
        (struct milter_session){ .policy = &config.policy, .events = &events, .context = &heard };
}

static void tear_down(void)
{
    milter_session_free(&session);
    buf_free(&heard);
    buf_free(&scratch);
    wants_pause = false;
}

static bool feed(struct span bytes, size_t step)
{
    for (size_t at = 0; at < bytes.len; at += step) {
        struct span piece = { bytes.data + at, bytes.len - at < step ? bytes.len - at : step };
        if (!milter_session_read(&session, &piece, &err))
            return false;
    }
    return true;
}

static struct span packets(const char *text)
{
    buf_clear(&scratch);
    for (struct span rest = span_of(text); rest.len > 0;) {
        struct span packet = span_cut(&rest, ';');
        milter_reply_number(&scratch, (uint32_t)packet.len);
        for (size_t i = 0; i < packet.len; i++)
            buf_add_char(&scratch, packet.data[i] == '|' ? '\0' : packet.data[i]);
    }
    return buf_span(&scratch);
}

static void say(const char *text)
{
    ck_assert_msg(feed(packets(text), SIZE_MAX / 2), "%s", err.text);
}

/* Takes the output. A header's index shows as a number. */
static const char *replies(void)
{
    buf_clear(&scratch);
    for (size_t at = 0; at < session.output.len;) {
        size_t end = at + 4 + milter_read_number(session.output.data + at);
        char reply = session.output.data[at + 4];
        buf_add_char(&scratch, reply);
        at += 5;
        if (reply == MILTER_CHANGE_HEADER) {
            buf_printf(&scratch, "%u", milter_read_number(session.output.data + at));
            at += 4;
        }
        for (; at < end; at++)
            buf_add_char(&scratch, session.output.data[at] == '\0' ? '|' : session.output.data[at]);
        buf_add_char(&scratch, ';');
    }
    buf_clear(&session.output);
    return buf_text(&scratch);
}

static void offer(uint32_t version, uint32_t actions, uint32_t flags)
{
    buf_clear(&scratch);
    size_t start = milter_reply_begin(&scratch, MILTER_OPTIONS_REPLY);
    milter_reply_number(&scratch, version);
    milter_reply_number(&scratch, actions);
    milter_reply_number(&scratch, flags);
    milter_reply_end(&scratch, start);
    ck_assert(feed(buf_span(&scratch), 1));
}

static void negotiate(void)
{
    offer(6, 0x1ff, 0x1fffff);
    buf_clear(&session.output);
}

static const struct {
    uint32_t offered[3], answered[3];
} negotiations[] = {
    { { 6, 0x1ff, 0x1fffff }, { 6, 0x139, 0xff3c0 } },
    { { 9, 0x1ff, 0x1fffff }, { 6, 0x139, 0xff3c0 } },
    { { 4, 0x1ff, 0x3ff }, { 4, 0x39, 0x340 } },
    { { 2, 0x1ff, 0x7f }, { 2, 0x39, 0x40 } },
    { { 6, 0x01, 0 }, { 6, 0x01, 0 } },
};

START_TEST(negotiation_asks_only_for_what_is_offered)
{
    const uint32_t *offered = negotiations[_i].offered;
    offer(offered[0], offered[1], offered[2]);
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_eq(milter_read_number(session.output.data + 5 + 4 * i),
                          negotiations[_i].answered[i]);
    ck_assert_int_eq(session.output.len > 17, (session.actions & MILTER_MAY_LIST_MACROS) != 0);
}
END_TEST

START_TEST(where_the_bytes_are_cut_makes_no_difference)
{
    offer(2, 0x1ff, 0x7f);
    buf_clear(&session.output);
    ck_assert(feed(packets("Cmx.example|6ppIPv6:2001:db8::1|;Hhello|;DMi|Q1|{auth_authen}|ann|;"
                           "M<a@x>|SIZE=9|;R<B@y>|;R<c@y>|;T;DLi|Q2|;LSubject|a\n\tb|;LEmpty||;N;"
                           "Bone\r\n;Uxyz|;Etwo"),
                   (size_t)_i));
    ck_assert_str_eq(buf_text(&heard), "(Subject: a\n\tb\r\nEmpty: \r\n\r\none\r\ntwo)");
    ck_assert_str_eq(replies(), "c;c;c;c;c;c;c;c;c;c;c;");
    static const char *const smtp[SMTP_FIELD_COUNT] = { "2001:db8::1", "mx.example", "hello",
                                                        "<a@x>",       "Q2",         "ann" };
    for (enum smtp_field field = 0; field < SMTP_FIELD_COUNT; field++)
        ck_assert_pstr_eq(smtp_info_get(&session.smtp, field), smtp[field]);
    ck_assert_uint_eq(session.smtp.recipient_count, 2);
}
END_TEST

static const char *const between_messages[] = { "", "A", "Hagain|;A;A" };

START_TEST(nothing_of_one_message_reaches_the_next)
{
    negotiate();
    say("C[192.0.2.1]|4pp192.0.2.1|;DMi|Q1|{auth_authen}|ann|;M<a@x>|;R<b@y>|;LX-Spam-Flag|NO|;E");
    milter_answer(&session, NULL);
    ck_assert_str_eq(replies(), "m1X-Spam-Flag||;c;");
    say(between_messages[_i]);
    say("M<>|;R<c@y>|;E");
    ck_assert_pstr_eq(smtp_info_get(&session.smtp, SMTP_LOGIN), NULL);
    ck_assert_pstr_eq(smtp_info_get(&session.smtp, SMTP_QUEUE_ID), NULL);
    ck_assert_pstr_eq(smtp_info_get(&session.smtp, SMTP_CLIENT_NAME), NULL);
    ck_assert_pstr_eq(smtp_info_get(&session.smtp, SMTP_CLIENT_ADDRESS), "192.0.2.1");
    ck_assert_uint_eq(session.smtp.recipient_count, 1);
    milter_answer(&session, NULL);
    ck_assert_str_eq(replies(), "c;");
}
END_TEST

static const char *const interruptions[] = { "A", "K", "Q", "M<b@x>|", "Cname|U" };

START_TEST(an_open_message_is_aborted_once)
{
    negotiate();
    say("M<a@x>|;LTo|b|");
    say(interruptions[_i]);
    say("A");
    ck_assert_str_eq(buf_text(&heard), "(To: b\r\n!");
    ck_assert_str_eq(replies(), "");
}
END_TEST

static const struct {
    const char *packets, *error;
} mistakes[] = {
    { ";", "length is 0" },
    { "Z", "unknown command" },
    { "Oabcdefghijkl", "once" },
    { "M", "NUL" },
    { "R<a@x>", "NUL" },
    { "Cname", "family" },
    { "Cname|4p", "lacks an address" },
    { "LSubject|no end", "name or value" },
    { "Bbody;LLate|x|", "after the body" },
    { "LTo|b|;R<a@x>|", "after the message" },
};

START_TEST(a_broken_packet_is_named)
{
    negotiate();
    ck_assert(!feed(packets(mistakes[_i].packets), 3));
    ck_assert_msg(strstr(err.text, mistakes[_i].error) != NULL, "%s", err.text);
}
END_TEST

START_TEST(a_pause_leaves_the_rest_unread)
{
    negotiate();
    wants_pause = true;
    struct span input = packets("Bone;Btwo");
    ck_assert(milter_session_read(&session, &input, &err));
    ck_assert_str_eq(buf_text(&heard), "(From -\r\n\r\none");
    ck_assert_uint_eq(input.len, 8);
}
END_TEST

static const struct {
    const char *setting, *headers;
    enum action action;
    const char *before, *after; /* our three headers; `after` is NULL where they are not added */
} answers[] = {
    { "policy.tag=off", "Lx-spam-flag|NO|;LX-Spam-Flag |NO|;LX-Chaffd-ID|1|;LX-Spam-Flags|1|",
      ACTION_ACCEPT, "m2x-spam-flag||;m1X-Spam-Flag||;m1X-Chaffd-ID||;", "c;" },
    { "policy.tag=0.9", "LSubject|hi|;LSubject|two|", ACTION_TAG, "", "m1Subject|[SPAM] hi|;c;" },
    { "policy.tag=0.9", "LTo|b|", ACTION_TAG, "", "hSubject|[SPAM]|;c;" },
    { "policy.tag=0.9", "LSubject|[SPAM] hi|", ACTION_TAG, "", "c;" },
    { "policy.tag=0.9", "LSubject|hi|", ACTION_HOLD, "",
      "m1Subject|[SPAM] hi|;qchaffd judged it spam|;c;" },
    { "policy.tag=off", "LSubject|hi|", ACTION_HOLD, "", "qchaffd judged it spam|;c;" },
    { "policy.reject_text=100% spam", "LTo|b|", ACTION_REJECT, "y550 5.7.1 100%% spam|;", NULL },
    { "policy.shadow=yes", "LX-Spam-Flag|NO|", ACTION_ACCEPT, "c;", NULL },
};

START_TEST(the_answer_follows_the_action)
{
    ck_assert(config_assign(&config, answers[_i].setting, &err));
    negotiate();
    say(answers[_i].headers);
    say("E");
    const struct scan_result result = {
        .id = ID,
        .judgement = { .verdict = VERDICT_SPAM, .action = answers[_i].action, .probability = 1 },
    };
    milter_answer(&session, &result);

    struct buf want = { 0 };
    char status[HEADER_VALUE_SIZE];
    buf_add_text(&want, answers[_i].before);
    if (answers[_i].after != NULL)
        buf_printf(&want, "hX-Spam-Flag|YES|;hX-Spam-Status|%s|;hX-Chaffd-Id|" ID "|;%s",
                   verdict_status(&result, status), answers[_i].after);
    ck_assert_str_eq(replies(), buf_text(&want));
    buf_free(&want);
}
END_TEST

START_TEST(a_reload_midway_does_not_misplace_deletions)
{
    negotiate();
    say("LX-Spam-Flag|NO|");
    ck_assert(config_assign(&config, "policy.header_prefix=X-Other", &err));
    say("LX-Other-Flag|NO|;E");
    milter_answer(&session, NULL);
    ck_assert_str_eq(replies(), "m1X-Spam-Flag||;c;");
}
END_TEST

START_TEST(forged_headers_past_the_limit_refuse_the_message)
{
    negotiate();
    for (int i = 0; i < EDITS_MAX_FORGED + _i; i++)
        say("LX-Spam-Status|No|");
    say("E");
    milter_answer(&session, NULL);
    ck_assert_int_eq(replies()[0], _i == 0 ? MILTER_CHANGE_HEADER : MILTER_REPLY_CODE);
}
END_TEST

static const struct {
    const char *envelope, *answer; /* NULL if it is ordinary mail */
} reports[] = {
    { "DM{auth_authen}|ann|;M<a@x>|;R<SPAM@x>|", "d;" },
    { "DM{auth_authen}|ann|;M<a@x>|;Rham@x|;R<bob@x>|", "-ham@x|;c;" },
    { "DM{auth_authen}|ann|;M<a@x>|;R<spam@x>|;R<ham@x>|", "y550 5.6.0" },
    { "DM{auth_authen}|ann|;M<a@x>|;R<spam@x.example>|", NULL },
    { "M<ann@x>|;R<spam@x>|", "y550 5.7.1" },
    { "M<ann@x>|;R<spam@x>|;R<bob@x>|", NULL },
};

START_TEST(reports_need_a_login_and_one_label)
{
    ck_assert(config_assign(&config, "report.spam=junk@x, spam@x", &err));
    ck_assert(config_assign(&config, "report.ham=ham@x", &err));
    negotiate();
    say(reports[_i].envelope);
    say("E");
    struct milter_report report = { 0 };
    bool found = milter_report_find(&report, &config.report, &session.smtp);
    ck_assert_int_eq(found, reports[_i].answer != NULL);
    if (found) {
        enum label label = LABEL_NONE;
        bool taken = milter_report_label(&report, &session.smtp, &label, &err);
        milter_report_answer(&report, &session, taken ? NULL : &err);
        ck_assert(span_starts_fold(span_of(replies()), reports[_i].answer));
    }
    milter_report_free(&report);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    unit_add_table(tests, negotiation_asks_only_for_what_is_offered, negotiations);
    tcase_add_loop_test(tests, where_the_bytes_are_cut_makes_no_difference, 1, 12);
    unit_add_table(tests, nothing_of_one_message_reaches_the_next, between_messages);
    unit_add_table(tests, an_open_message_is_aborted_once, interruptions);
    unit_add_table(tests, a_broken_packet_is_named, mistakes);
    tcase_add_test(tests, a_pause_leaves_the_rest_unread);
    unit_add_table(tests, the_answer_follows_the_action, answers);
    tcase_add_test(tests, a_reload_midway_does_not_misplace_deletions);
    tcase_add_loop_test(tests, forged_headers_past_the_limit_refuse_the_message, 0, 2);
    unit_add_table(tests, reports_need_a_login_and_one_label, reports);
}
