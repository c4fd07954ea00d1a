#include "mail/sender.h"

#include <xxhash.h>

#include "base/text.h"
#include "mail/mime/syntax.h"
#include "mail/route.h"

#define MAX_REFERENCES 16 /* from each place */

static bool is_report(const struct sample *sample)
{
    return span_starts_fold(sample_header(sample, "content-type"), "multipart/report");
}

static bool is_bounce(const struct sample *sample)
{
    struct span path = route_return_path(sample), from = sample->field[SAMPLE_FROM];
    /* Spam and automatic replies use the null sender too. */
    bool from_server = span_starts(from, "mailer-daemon") || span_starts(from, "postmaster@") ||
                       !span_has(from, "@") || is_report(sample);
    return path.len > 0 ? span_is(path, "<>") && from_server : span_starts(from, "mailer-daemon@");
}

static uint64_t hash_on(uint64_t hash, struct span text)
{
    return XXH3_64bits_withSeed(text.data, text.len, hash);
}

/* "Tools <tools.example.net>" gives the part in brackets (RFC 2919). */
static struct span list_of(const struct sample *sample)
{
    struct span id = sample_header(sample, "list-id");
    if (id.len == 0)
        id = sample_header(sample, "list-post");
    id = span_after_last(id, '<');
    return span_cut(&id, '>');
}

/* To pass DMARC, a list may put its own address in From. The name then tells the authors apart. */
static bool is_lists_own_address(const struct sample *sample, struct span list)
{
    struct span from = sample->field[SAMPLE_FROM], domain = from, local = span_cut(&domain, '@');
    return span_has(sample->field[SAMPLE_FROM_NAME], " via ") ||
           span_has(sample_header(sample, "list-post"), from.data) ||
           (span_equal(span_cut(&list, '.'), local) && span_equal(list, domain));
}

static uint64_t hash_who(const struct sample *sample, const char *address, struct span list,
                         uint64_t key)
{
    struct span domain = span_of(address), local = span_cut(&domain, '@');
    uint64_t hash = hash_on(hash_on(hash_on(key, span_cut(&local, '+')), domain), list);
    if (list.len > 0 && is_lists_own_address(sample, list))
        hash = hash_on(hash, sample->field[SAMPLE_FROM_NAME]);
    return hash | 1;
}

static uint32_t hash_origin(struct span origin, uint64_t hash_key)
{
    return origin.len == 0 ? 0 : (uint32_t)hash_on(hash_key, origin) | 1;
}

void sender_of(const struct sample *sample, uint64_t hash_key, struct sender *sender)
{
    struct span from = sample->field[SAMPLE_FROM], list = list_of(sample);
    route_origin(sample, sender->origin);
    sender->key = (struct sender_key){ .origin = hash_origin(span_of(sender->origin), hash_key),
                                       .auth = auth_result(sample),
                                       .list = list.len > 0 ? (uint16_t)hash_on(0, list) | 1 : 0,
                                       .bounce = is_bounce(sample) };
    sender->entry_host = hash_origin(route_entry_of(sender->origin), hash_key);
    sender->usual_origin = hash_origin(sample->field[SAMPLE_USUAL_ORIGIN], hash_key);
    sender->address[0] = '\0';
    if (sender->key.bounce || !span_has(from, "@"))
        return;
    address_normalize(from, sender->address);
    sender->key.who = hash_who(sample, sender->address, list, hash_key);
}

bool sender_is_at_own_domain(const struct sender *sender)
{
    const char *at = strrchr(sender->address, '@');
    return at != NULL && strcmp(domain_registrable(at + 1), sender->origin) == 0;
}

bool sample_is_automatic(const struct sample *sample)
{
    static const char *const marks[] = { "x-autoreply", "x-autorespond", "x-sieve-redirected-from",
                                         "resent-from", "x-ms-exchange-inbox-rules-loop" };
    struct span submitted = sample_header(sample, "auto-submitted");
    struct span precedence = sample_header(sample, "precedence");
    bool marked = submitted.len > 0 && !span_is_fold(syntax_take_word(&submitted), "no");
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        marked |= sample_header(sample, marks[i]).len > 0;
    return marked || is_bounce(sample) || span_is(route_return_path(sample), "<>") ||
           span_is_fold(precedence, "auto_reply") || span_is_fold(precedence, "junk") ||
           is_report(sample);
}

/* The ledger stores the result, so this must stay as it is. */
struct digest message_key(const struct digest *fingerprint, struct span from)
{
    char kept[KEPT_FROM_SIZE], address[ADDRESS_SIZE];
    struct digest key = *fingerprint;
    if (from.len == 0)
        return key;
    text_copy_printable(kept, sizeof kept, from);
    address_normalize(span_of(kept), address);
    XXH128_canonical_t mixed;
    XXH128_canonicalFromHash(&mixed, XXH3_128bits_withSeed(fingerprint, sizeof *fingerprint,
                                                           hash_on(0, span_of(address))));
    memcpy(key.bytes, mixed.digest, sizeof key.bytes);
    return key;
}

struct digest sample_key(const struct sample *sample)
{
    return message_key(&sample->fingerprint, sample->field[SAMPLE_FROM]);
}

/* Each text in angle brackets that follows the marker. */
static void each_id(struct span text, struct span marker, reference_fn *each, void *context)
{
    for (size_t i = 0; i < MAX_REFERENCES; i++) {
        span_take(&text, span_search(text, marker));
        span_cut(&text, '<');
        if (text.len == 0)
            return;
        each(context, span_cut(&text, '>'));
    }
}

void sample_each_reference(const struct sample *sample, bool bounce, reference_fn *each,
                           void *context)
{
    each_id(sample_header(sample, "in-reply-to"), LITERAL("<"), each, context);
    each_id(sample_header(sample, "references"), LITERAL("<"), each, context);
    if (!bounce)
        return;
    /* A bounce attaches the message, or quotes its header as text. */
    each_id(sample->field[SAMPLE_ENCLOSED_ID], LITERAL("<"), each, context);
    each_id(sample->field[SAMPLE_TEXT], LITERAL("Message-I"), each, context);
    each_id(sample->field[SAMPLE_ATTACHED_TEXT], LITERAL("Message-I"), each, context);
}
