#include "base/verdict.h"

#include <sodium.h>
#include <string.h>

const char *const label_names[] = { "forget", "ham", "spam" };
const char *const verdict_names[] = { "ham", "unsure", "spam" };
const char *const rule_names[] = { "threshold", "untrained", "correction", "allow",
                                   "block",     "gtube",     "mailboxes",  "unconfirmed" };
const char *const action_names[] = { "accept", "tag", "hold", "reject" };
const char *const channel_names[] = { "http", "milter", "spamd", "rspamd" };

const char *digest_format(const struct digest *digest, char out[DIGEST_TEXT_SIZE])
{
    return sodium_bin2hex(out, DIGEST_TEXT_SIZE, digest->bytes, sizeof digest->bytes);
}

bool digest_parse(const char *text, struct digest *digest)
{
    size_t len;
    return sodium_hex2bin(digest->bytes, sizeof digest->bytes, text, strlen(text), NULL, &len,
                          NULL) == 0 &&
           len == sizeof digest->bytes;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}
