#include "mail/headers.h"

#include "base/text.h"
#include "mail/auth.h"
#include "mail/bounds.h"
#include "mail/mime/encoded_words.h"
#include "mail/mime/syntax.h"
#include "mail/subject.h"
#include "mail/verdict_headers.h"

/* The first header of each of these names is kept whatever came before it. The enum
 * numbers the first four. */
enum essential {
    ESSENTIAL_SUBJECT,
    ESSENTIAL_FROM,
    ESSENTIAL_REPLY_TO,
    ESSENTIAL_MESSAGE_ID
};

static const char *const essentials[] = { "subject",     "from",    "reply-to",
                                          "message-id",  "to",      "cc",
                                          "sender",      "date",    "content-type",
                                          "in-reply-to", "list-id", "list-unsubscribe",
                                          "user-agent",  "x-mailer" };

static struct span decode(struct headers *headers, struct span value)
{
    if (!span_has(value, "=?"))
        return value;
    headers->decoded.len = 0;
    words_decode(&headers->decoded, value);
    return buf_span(&headers->decoded);
}

static void add_record(struct headers *headers, struct span name, struct span text)
{
    struct span columns[] = { name, text };
    builder_add_record(headers->builder, SAMPLE_HEADERS, SIZE_MAX, columns, COUNT_OF(columns));
}

static void add_ordinary(struct headers *headers, struct span name, struct span value)
{
    if (headers->builder->field[SAMPLE_HEADERS].buf.len >= LIMIT_HEADERS)
        headers->builder->flags |= SAMPLE_TRUNCATED;
    else if (!header_is_foreign_verdict(name) &&
             !header_is_own_verdict(name, headers->header_prefix))
        add_record(headers, name, decode(headers, value));
}

static void add_subject(struct headers *headers, struct span value)
{
    struct bounded_text *subject = &headers->builder->field[SAMPLE_SUBJECT];
    headers->decoded.len = 0;
    subject_add_untagged(&headers->decoded, value, headers->subject_tag);
    bounded_add(subject, buf_span(&headers->decoded));
    /* Tagging gives a Subject to a message that had none. */
    if (subject->buf.len > 0)
        add_record(headers, LITERAL("subject"), buf_span(&subject->buf));
}

/* Takes the next mailbox off *value, into headers->address and name. */
static void take_mailbox(struct headers *headers, struct span *value)
{
    headers->address.len = headers->name.len = 0;
    syntax_take_mailbox(&headers->address, &headers->name, value);
    ascii_lower_all(headers->address.data, headers->address.len);
}

static void add_from(struct headers *headers, struct span value, bool first)
{
    struct bounded_text *fields = headers->builder->field;
    struct buf whole = { 0 };
    struct span rest = value;
    take_mailbox(headers, &rest);
    /* RFC 2047 forbids encoding the address too, but mail clients decode and show it. */
    if (!span_has(buf_span(&headers->address), "@") ||
        span_starts(buf_span(&headers->address), "=?")) {
        words_decode(&whole, value);
        rest = buf_span(&whole);
        take_mailbox(headers, &rest);
    }
    if (first) {
        bounded_add(&fields[SAMPLE_FROM], buf_span(&headers->address));
        bounded_add(&fields[SAMPLE_FROM_NAME], decode(headers, buf_span(&headers->name)));
    }
    for (bool other = !first; other || rest.len > 0; other = false) {
        if (!other)
            take_mailbox(headers, &rest);
        struct span address = buf_span(&headers->address);
        if (span_has(address, "@") && !span_equal(address, buf_span(&fields[SAMPLE_FROM].buf)))
            builder_add_record(headers->builder, SAMPLE_OTHER_FROM, LIMIT_OTHER_FROM, &address, 1);
    }
    builder_release(headers->builder, &whole);
}

static void add_message_id(struct headers *headers, struct span value)
{
    if (span_has(value, "<"))
        span_cut(&value, '<');
    bounded_add(&headers->builder->field[SAMPLE_MESSAGE_ID], span_cut(&value, '>'));
}

static void add_essential(struct headers *headers, int which, struct span value)
{
    if (which == ESSENTIAL_SUBJECT) {
        add_subject(headers, value);
        return;
    }
    add_record(headers, span_of(essentials[which]), decode(headers, value));
    if (which == ESSENTIAL_FROM) {
        add_from(headers, value, true);
    } else if (which == ESSENTIAL_REPLY_TO) {
        take_mailbox(headers, &value);
        bounded_add(&headers->builder->field[SAMPLE_REPLY_TO], buf_span(&headers->address));
    } else if (which == ESSENTIAL_MESSAGE_ID) {
        add_message_id(headers, value);
    }
}

void headers_add(struct headers *headers, struct span name, struct span value)
{
    int which = text_choice(name, essentials, COUNT_OF(essentials));
    if (which >= 0 && (headers->seen & 1U << which) == 0) {
        headers->seen |= 1U << which;
        add_essential(headers, which, value);
        return;
    }
    if (which == ESSENTIAL_FROM)
        add_from(headers, value, false);
    auth_read_header(&headers->auth, headers->builder, name, value);
    headers->stated |= 1U << header_stated_verdict(name, value);
    if (span_equal(name, LITERAL("x-chaffd-id"))) {
        char id[DIGEST_TEXT_SIZE];
        text_copy_printable(id, sizeof id, span_trim(value));
        digest_parse(id, &headers->scan_id);
    }
    if (which != ESSENTIAL_SUBJECT)
        add_ordinary(headers, name, value);
}

static bool has_stated(const struct headers *headers, enum stated_verdict verdict)
{
    return (headers->stated & 1U << verdict) != 0;
}

/* A filter that writes X-Spam-Flag first removes a forged X-Spam-Status. Other filters do not, so
 * nothing in that header weakens their verdict. */
static unsigned verdict_flags(const struct headers *headers)
{
    if (has_stated(headers, STATED_SPAM) || has_stated(headers, STATED_CLEARLY_SPAM))
        return SAMPLE_FLAGGED | SAMPLE_SURELY_FLAGGED;
    /* A mailbox copy has chaffd's own verdict. Mail on its way in may only pretend to. */
    bool is_copy = headers->builder->field[SAMPLE_MAIL_FROM].buf.len == 0;
    if (is_copy && has_stated(headers, STATED_BY_CHAFFD))
        return 0;
    if (has_stated(headers, STATED_BARELY_SPAM))
        return SAMPLE_FLAGGED;
    return has_stated(headers, STATED_FLAG) ? SAMPLE_FLAGGED | SAMPLE_SURELY_FLAGGED : 0;
}

void headers_finish(struct headers *headers)
{
    struct sample_builder *builder = headers->builder;
    builder->flags |= verdict_flags(headers);
    builder_release(builder, &headers->decoded);
    builder_release(builder, &headers->address);
    builder_release(builder, &headers->name);
}
