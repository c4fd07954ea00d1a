/* Any bytes from an MTA: the replies must be well formed, and the same wherever reads are cut. */
#include <stdlib.h>
#include <string.h>

#include "daemon/milter/answer.h"
#include "daemon/milter/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct config config;

struct run {
    struct milter_session session;
    struct buf heard;
    bool is_open;
    unsigned messages;
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void on_open(void *context)
{
    struct run *run = context;
    require(!run->is_open);
    run->is_open = true;
}

static bool on_content(void *context, struct span bytes)
{
    struct run *run = context;
    require(run->is_open);
    buf_add(&run->heard, bytes.data, bytes.len);
    return run->heard.len % 3 != 0;
}

static void on_close(void *context)
{
    struct run *run = context;
    require(run->is_open);
    run->is_open = false;
    for (enum smtp_field field = 0; field < SMTP_FIELD_COUNT; field++)
        if (smtp_info_get(&run->session.smtp, field) != NULL)
            buf_add_text(&run->heard, smtp_info_get(&run->session.smtp, field));
}

static void answer(struct run *run)
{
    struct milter_session *session = &run->session;
    const struct scan_result result = {
        .id = "1",
        .judgement = { .verdict = VERDICT_SPAM,
                       .action = ++run->messages % ACTION_COUNT,
                       .probability = 1 },
    };
    struct milter_report report = { 0 };
    enum label label = LABEL_NONE;
    struct error err;
    if (!milter_report_find(&report, &config.report, &session->smtp))
        milter_answer(session, &result);
    else if (milter_report_label(&report, &session->smtp, &label, &err))
        milter_report_answer(&report, session, NULL);
    else
        milter_report_answer(&report, session, &err);
    milter_report_free(&report);
}

static bool converse(struct run *run, struct span input, size_t step)
{
    static const struct milter_events events = { on_open, on_content, on_close, on_close };
    struct milter_session *session = &run->session;
    *run =
        (struct run){ .session = { .policy = &config.policy, .events = &events, .context = run } };
    for (size_t at = 0; at < input.len && session->stage != STAGE_QUIT;) {
        struct span piece = { input.data + at, input.len - at < step ? input.len - at : step };
        struct error err;
        session->paused = false;
        if (!milter_session_read(session, &piece, &err))
            return false;
        at = (size_t)(piece.data - input.data);
        if (session->stage == STAGE_WAITING)
            answer(run);
    }
    return true;
}

static void check_replies(struct span output)
{
    for (size_t at = 0; at < output.len;) {
        size_t length = milter_read_number(output.data + at);
        require(length > 0 && length <= MILTER_MAX_REPLY && at + 4 + length <= output.len);
        at += 4 + length;
        require(length == 1 || output.data[at - length] == MILTER_OPTIONS_REPLY ||
                output.data[at - 1] == '\0');
    }
}

static bool same(const struct buf *a, const struct buf *b)
{
    return a->len == b->len && (a->len == 0 || memcmp(a->data, b->data, a->len) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    if (config.policy.tag == 0) {
        config_defaults(&config);
        require(config_assign(&config, "policy.tag=0.9", &err) &&
                config_assign(&config, "report.spam=s@x", &err) &&
                config_assign(&config, "report.ham=h@x", &err));
    }
    struct span input = { (const char *)data, size };
    struct run whole, cut;
    bool ok = converse(&whole, input, size);
    require(converse(&cut, input, 1 + size % 13) == ok);
    require(same(&whole.session.output, &cut.session.output));
    require(!ok || same(&whole.heard, &cut.heard));
    check_replies(buf_span(&whole.session.output));

    milter_session_free(&whole.session);
    milter_session_free(&cut.session);
    buf_free(&whole.heard);
    buf_free(&cut.heard);
    return 0;
}
