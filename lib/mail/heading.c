#include "mail/heading.h"

#include "mail/auth.h"
#include "mail/bounds.h"
#include "mail/stream.h"
#include "mail/subject.h"
#include "mail/syntax.h"
#include "mail/verdict_headers.h"
#include "mail/words.h"

/* The first header of each of these names is kept whatever came before it. */
enum principal {
    PRINCIPAL_SUBJECT,
    PRINCIPAL_FROM,
    PRINCIPAL_REPLY_TO,
    PRINCIPAL_MESSAGE_ID
};

#define NAME(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }
static const struct span principals[] = {
    [PRINCIPAL_SUBJECT] = NAME("subject"),
    [PRINCIPAL_FROM] = NAME("from"),
    [PRINCIPAL_REPLY_TO] = NAME("reply-to"),
    [PRINCIPAL_MESSAGE_ID] = NAME("message-id"),
    NAME("to"),
    NAME("cc"),
    NAME("sender"),
    NAME("date"),
    NAME("content-type"),
    NAME("in-reply-to"),
    NAME("list-id"),
    NAME("list-unsubscribe"),
    NAME("user-agent"),
    NAME("x-mailer"),
};

static struct span decode(struct heading *heading, struct span value)
{
    if (span_search(value, LITERAL("=?")) == value.len)
        return value;
    heading->decoded.len = 0;
    words_decode(&heading->decoded, value);
    return buf_span(&heading->decoded);
}

static void add_record(struct heading *heading, struct span name, struct span text)
{
    struct span columns[] = { name, text };
    draft_add_record(heading->draft, SAMPLE_HEADERS, SIZE_MAX, columns, COUNT_OF(columns));
}

static void add_ordinary(struct heading *heading, struct span name, struct span value)
{
    if (heading->draft->field[SAMPLE_HEADERS].buf.len >= LIMIT_HEADERS)
        heading->draft->flags |= SAMPLE_TRUNCATED;
    else if (!header_is_foreign_verdict(name) &&
             !header_is_own_verdict(name, heading->options->header_prefix))
        add_record(heading, name, decode(heading, value));
}

static void add_subject(struct heading *heading, struct span value)
{
    struct passage *subject = &heading->draft->field[SAMPLE_SUBJECT];
    heading->decoded.len = 0;
    subject_add_untagged(&heading->decoded, value, heading->options->subject_tag);
    passage_add(subject, buf_span(&heading->decoded));
    /* Tagging gives a Subject to a message that had none. */
    if (subject->buf.len > 0)
        add_record(heading, principals[PRINCIPAL_SUBJECT], buf_span(&subject->buf));
}

static void add_mailbox(struct heading *heading, enum sample_field field, struct span value)
{
    struct passage *fields = heading->draft->field;
    heading->address.len = heading->name.len = 0;
    syntax_add_mailbox(&heading->address, &heading->name, value);
    ascii_lower_all(heading->address.data, heading->address.len);
    passage_add(&fields[field], buf_span(&heading->address));
    if (field == SAMPLE_FROM)
        passage_add(&fields[SAMPLE_FROM_NAME], decode(heading, buf_span(&heading->name)));
}

static void add_message_id(struct heading *heading, struct span value)
{
    if (span_find(value, '<') < value.len)
        span_cut(&value, '<');
    passage_add(&heading->draft->field[SAMPLE_MESSAGE_ID], span_cut(&value, '>'));
}

static void add_principal(struct heading *heading, size_t which, struct span value)
{
    if (which == PRINCIPAL_SUBJECT) {
        add_subject(heading, value);
        return;
    }
    add_record(heading, principals[which], decode(heading, value));
    if (which == PRINCIPAL_FROM)
        add_mailbox(heading, SAMPLE_FROM, value);
    else if (which == PRINCIPAL_REPLY_TO)
        add_mailbox(heading, SAMPLE_REPLY_TO, value);
    else if (which == PRINCIPAL_MESSAGE_ID)
        add_message_id(heading, value);
}

void heading_add(struct heading *heading, struct span name, struct span value)
{
    size_t which = 0;
    while (which < COUNT_OF(principals) && !span_equal(name, principals[which]))
        which++;
    if (which < COUNT_OF(principals) && (heading->seen & 1U << which) == 0) {
        heading->seen |= 1U << which;
        add_principal(heading, which, value);
        return;
    }
    heading->several_authors |= which == PRINCIPAL_FROM;
    if (span_equal(name, LITERAL("authentication-results")))
        auth_add_results(heading->draft, value, heading->options->authserv_id);
    else if (which != PRINCIPAL_SUBJECT)
        add_ordinary(heading, name, value);
}

void heading_finish(struct heading *heading)
{
    struct draft *draft = heading->draft;
    /* With two From headers, the verifier and the mail client may each have read another. */
    if (!heading->several_authors && auth_is_aligned(buf_span(&draft->field[SAMPLE_AUTH].buf),
                                                     buf_span(&draft->field[SAMPLE_FROM].buf)))
        draft->flags |= SAMPLE_AUTHENTICATED;
    draft_release(draft, &heading->decoded);
    draft_release(draft, &heading->address);
    draft_release(draft, &heading->name);
}
