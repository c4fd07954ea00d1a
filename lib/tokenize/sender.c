#include "tokenize/host.h"
#include "tokenize/parts.h"

#define SENDER_FEATURES 100
#define NAME_WORDS 10

/* "dkim=pass", and the same with the domain. */
static void collect_authentication(struct tokenizer *tokenizer)
{
    struct family family = tokenizer->families[FAMILY_AUTH];
    for (struct span rest = tokenizer->sample->field[SAMPLE_AUTH]; rest.len > 0;) {
        struct span record = span_cut(&rest, '\n'), domain = record;
        struct span method = span_cut(&domain, '\t'), result = span_cut(&domain, '\t');
        size_t len = method.len + 1 + result.len;
        collect_value(tokenizer, &family,
                      (struct span){ record.data, len < record.len ? len : record.len });
        if (domain.len > 0)
            collect_value(tokenizer, &family, record);
    }
    if (tokenizer->out->sender.key.auth == AUTH_PASSED)
        collect_value(tokenizer, &family, span_of("aligned"));
}

static bool names_another_address(struct span name, const struct host *from)
{
    for (span_cut(&name, '@'); name.len > 0; span_cut(&name, '@')) {
        size_t len = 0;
        while (len < name.len && strchr(" \"'(),:;<>@[]|!?/", name.data[len]) == NULL)
            len++;
        struct host shown;
        host_parse(span_take(&name, len), &shown);
        if (hosts_differ(from, &shown) && host_is_public(&shown))
            return true;
    }
    return false;
}

void collect_sender(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    /* What is known of a sender says nothing of mail that was shown not to be theirs. */
    bool failed = tokenizer->out->sender.key.auth == AUTH_FAILED;
    struct family sender = tokenizer->families[failed ? FAMILY_FAILED_SENDER : FAMILY_SENDER];
    struct family name = tokenizer->families[FAMILY_SENDER_NAME];
    struct family mismatch = tokenizer->families[FAMILY_MISMATCH];
    struct host from, other;
    tokenizer->out->deceptive = failed;
    collect_allow(tokenizer, SENDER_FEATURES);
    host_of_address(field[SAMPLE_FROM], &from);
    collect_value(tokenizer, &sender, field[SAMPLE_FROM]);
    collect_host(tokenizer, &sender, &from);
    collect_words(tokenizer, &name, field[SAMPLE_FROM_NAME], NAME_WORDS);

    host_of_address(field[SAMPLE_REPLY_TO], &other);
    if (hosts_differ(&from, &other))
        collect_value(tokenizer, &mismatch, span_of("reply-to"));
    if (names_another_address(field[SAMPLE_FROM_NAME], &from)) {
        collect_value(tokenizer, &mismatch, span_of("sender-name"));
        tokenizer->out->deceptive = true;
    }
    host_of_address(field[SAMPLE_MESSAGE_ID], &other);
    if (hosts_differ(&from, &other))
        collect_value(tokenizer, &mismatch, span_of("message-id"));
    collect_authentication(tokenizer);
}
