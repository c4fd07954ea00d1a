/* Header edits, noted as a message passes piece by piece. */
#include "daemon/rspamd/reply.h"
#include "tests/unit/unit.h"

static struct config config;
static struct header_edits edits;
static const struct scan_result tagged = {
    .id = "1", .judgement = { .verdict = VERDICT_SPAM, .action = ACTION_TAG, .probability = 1 }
};

static void set_up(void)
{
    config_defaults(&config);
    header_edits_begin(&edits, &config.policy);
}

static void tear_down(void)
{
    header_edits_free(&edits);
}

static const struct header_case {
    const char *message, *forged, *subject;
} header_cases[] = {
    { "x-spam-FLAG: a\r\nX-Spam-Flag : b\r\nSUBJECT: one\r\n\ttwo\r\nSubject: late\r\n\r\n",
      "{\"x-spam-FLAG\":0,\"X-Spam-Flag \":0}", "[SPAM] one\r\n\ttwo" },
    { "To: a\n X-Spam-Flag: folded\n\nX-Spam-Flag: body\nSubject: body\n", "{}", "[SPAM]" },
    { "To: a\r\n\r\nX-Spam-Flag: body\r\n", "{}", "[SPAM]" },
    { "Subject: s\nno colon\n more\nX-Chaffd-Id: 1", "{\"X-Chaffd-Id\":0}", "[SPAM] s" },
};

START_TEST(headers_are_noted_wherever_the_bytes_are_cut)
{
    const struct header_case *c = &header_cases[_i];
    json_t *forged = json_loads(c->forged, 0, NULL);
    for (size_t cut = 0; cut <= strlen(c->message); cut++) {
        struct span rest = span_of(c->message);
        header_edits_feed(&edits, span_take(&rest, cut));
        header_edits_feed(&edits, rest);
        header_edits_decide(&edits, &tagged, &config.policy);
        json_t *removals = rspamd_removals(&edits);
        ck_assert_msg(json_equal(removals, forged) && !edits.too_many, "cut %zu", cut);
        ck_assert_str_eq(buf_text(&edits.new_subject), c->subject);
        json_decref(removals);
        tear_down();
        set_up();
    }
    json_decref(forged);
}
END_TEST

START_TEST(an_overlong_subject_is_given_up)
{
    header_edits_feed(&edits, span_of("Subject:"));
    for (int i = 0; i < EDITS_MAX_SUBJECT; i++)
        header_edits_feed(&edits, span_of(" word\n"));
    header_edits_feed(&edits, span_of("X-Spam-Flag: NO\n"));
    header_edits_decide(&edits, &tagged, &config.policy);
    ck_assert_uint_eq(edits.new_subject.len, 0);
    ck_assert_uint_le(edits.subject.len, EDITS_MAX_SUBJECT + 1);
    ck_assert_uint_eq(edits.forged.count, 1);
}
END_TEST

START_TEST(spellings_have_a_limit)
{
    for (int i = 0; i < 2 * (EDITS_MAX_SPELLINGS + _i); i++) {
        char line[32];
        snprintf(line, sizeof line, "X-Chaffd-%d: 1\n", i / 2);
        header_edits_feed(&edits, span_of(line));
    }
    ck_assert_int_eq(edits.too_many, _i);
    ck_assert_uint_eq(edits.forged.count, EDITS_MAX_SPELLINGS);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    unit_add_table(tests, headers_are_noted_wherever_the_bytes_are_cut, header_cases);
    tcase_add_test(tests, an_overlong_subject_is_given_up);
    tcase_add_loop_test(tests, spellings_have_a_limit, 0, 2);
}
