#include <string.h>

#include "daemon/core/header_edits.h"
#include "daemon/spamd/reply.h"
#include "daemon/spamd/rewrite.h"
#include "tests/unit/unit.h"

static struct spamd_request request;
static struct buf out, want;
static struct error err;

static void tear_down(void)
{
    spamd_request_free(&request);
    buf_free(&out);
    buf_free(&want);
}

/* A byte at a time. Returns what follows the head, or NULL after an error. */
static const char *read_request(const char *text)
{
    request = (struct spamd_request){ 0 };
    for (; *text != '\0' && !request.complete; text++)
        if (!spamd_request_read(&request, &(struct span){ text, 1 }, &err))
            return NULL;
    return text;
}

static const struct {
    const char *text;
    enum spamd_verb verb;
    enum label label;
    size_t mailboxes;
    const char *first;
} requests[] = {
    { "CHECK SPAMC/1.5\r\nUser: ann@x\r\nNew: 1\r\nContent-length: 4\r\n\r\nbody", SPAMD_CHECK,
      LABEL_NONE, 1, "ann@x" },
    { "REPORT_IFSPAM SPAMC/1.2\ncontent-LENGTH:4\nUser:\n\nbody", SPAMD_REPORT_IFSPAM, LABEL_NONE,
      0, NULL },
    { "TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: local,remote\r\n\r\nbody", SPAMD_TELL,
      LABEL_SPAM, 0, NULL },
    { "TELL SPAMC/1.5\r\nMessage-class: ham\r\nSet: local\r\nRemove: remote\r\n\r\nbody",
      SPAMD_TELL, LABEL_HAM, 0, NULL },
    { "TELL SPAMC/1.5\r\nMessage-class: spam\r\nRemove: local\r\n\r\nbody", SPAMD_TELL, LABEL_NONE,
      0, NULL },
    { "PING SPAMC/1.5\r\nbody", SPAMD_PING, LABEL_NONE, 0, NULL },
    { "CHECK RSPAMC/1.3\r\nUser: sender\r\nRcpt: <a@x>\r\nRcpt: <b@x>\r\n\r\nbody", SPAMD_CHECK,
      LABEL_NONE, 2, "<a@x>" },
    { "CHECK RSPAMC/1.3\r\nRcpt: <a@x>\r\nDeliver-To: c@x\r\nRcpt: <b@x>\r\n\r\nbody", SPAMD_CHECK,
      LABEL_NONE, 1, "c@x" },
};

START_TEST(requests_are_understood)
{
    ck_assert_pstr_eq(read_request(requests[_i].text), "body");
    ck_assert_int_eq(request.verb, requests[_i].verb);
    ck_assert_int_eq(request.label, requests[_i].label);
    ck_assert_uint_eq(request.smtp.recipient_count, requests[_i].mailboxes);
    ck_assert_pstr_eq(request.smtp.recipients.data, requests[_i].first);
}
END_TEST

static const char *const bad_requests[] = {
    "\r\n",
    "GET / HTTP/1.1\r\n",
    "CHECK SPAMC/2.0\r\n",
    "SCAN SPAMC/1.5\r\n",
    "TELL RSPAMC/1.3\r\n",
    "CHECK SPAMC/1.5\r\nno colon\r\n",
    "CHECK SPAMC/1.5\r\nContent-length: -1\r\n",
    "CHECK SPAMC/1.5\r\nContent-length: 99999999999999999999\r\n",
    "CHECK SPAMC/1.5\r\nContent-length: 1\r\nContent-length: 2\r\n",
    "CHECK SPAMC/1.5\r\nCompress: zlib\r\n",
    "TELL SPAMC/1.5\r\nSet: local\r\n\r\n",
    "TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: remote\r\n\r\n",
    "TELL SPAMC/1.5\r\nMessage-class: sp\ram\r\n",
};

START_TEST(a_bad_request_gets_one_line)
{
    ck_assert_ptr_null(read_request(bad_requests[_i]));
    spamd_reply_error(&out, &request, &err);
    const char *reply = buf_text(&out);
    ck_assert_ptr_nonnull(strstr(reply, " 76 "));
    ck_assert_str_eq(reply + strcspn(reply, "\r\n"), "\r\n");
}
END_TEST

/* '*' stands for the three verdict headers. */
static const struct {
    const char *message, *head, *body;
} rewrites[] = {
    { "To: a\nSubject: hi\n\nbody\n", "*To: a\nSubject: [SPAM] hi\n\n", "body\n" },
    { "Subject:\r\n hi\r\n you\r\n\r\n\r\nb", "*Subject: [SPAM] hi\r\n you\r\n\r\n", "\r\nb" },
    { "From a@x Mon\nSubject:  [SPAM]\n\n", "From a@x Mon\n*Subject:  [SPAM]\n\n", "" },
    { "From : a@x\n\nb", "*From : a@x\nSubject: [SPAM]\n\n", "b" },
    { "x-spam-flag : NO\n\tfolded\nodd line\nX-Chaffd-Id: 1\n\nX-Spam-Flag: NO\n",
      "*odd line\nSubject: [SPAM]\n\n", "X-Spam-Flag: NO\n" },
    { " indented\nTo: a", " indented\n*To: a\nSubject: [SPAM]\n", "" },
    { "no headers\nX-Spam-Flag: NO\n", "*Subject: [SPAM]\n\n", "no headers\nX-Spam-Flag: NO\n" },
    { "", "*Subject: [SPAM]\n", "" },
};

START_TEST(only_the_header_is_rewritten)
{
    static struct config config;
    config_defaults(&config);
    struct scan_result result = {
        .id = "1", .judgement = { .verdict = VERDICT_SPAM, .action = ACTION_TAG, .probability = 1 }
    };
    const char *newline = strchr(rewrites[_i].message, '\r') != NULL ? "\r\n" : "\n";
    struct span after = span_of(rewrites[_i].head), before = span_cut(&after, '*');
    char status[HEADER_VALUE_SIZE];
    buf_printf(&want, "%.*sX-Spam-Flag: YES%sX-Spam-Status: %s%sX-Chaffd-Id: 1%s%s",
               (int)before.len, before.data, newline, verdict_status(&result, status), newline,
               newline, after.data);

    struct span message = span_of(rewrites[_i].message);
    ck_assert(span_is(spamd_rewrite(&out, message, &result, &config.policy), rewrites[_i].body));
    ck_assert_str_eq(buf_text(&out), buf_text(&want));

    result.shadow = true;
    buf_clear(&out);
    struct span body = spamd_rewrite(&out, message, &result, &config.policy);
    buf_add(&out, body.data, body.len);
    ck_assert_str_eq(buf_text(&out), rewrites[_i].message);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    unit_add_table(tests, requests_are_understood, requests);
    unit_add_table(tests, a_bad_request_gets_one_line, bad_requests);
    unit_add_table(tests, only_the_header_is_rewritten, rewrites);
}
