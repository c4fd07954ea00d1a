#include "base/verdict.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

const char *const label_names[] = { "forget", "ham", "spam" };
const char *const verdict_names[] = { "ham", "unsure", "spam" };
const char *const rule_names[] = { "threshold", "untrained", "correction",  "allow",  "block",
                                   "gtube",     "mailboxes", "unconfirmed", "sender", "upstream" };
const char *const proof_names[] = { "failed", "claimed", "familiar", "verified" };
const char *const part_names[] = { "bayes",   "perceptron", "unfamiliar",     "starter",
                                   "passage", "withheld",   "personal_model", "sender",
                                   "reply",   "caution",    "upstream",       "correction" };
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

static double log_odds(double probability)
{
    const double edge = 1e-9;
    probability = fmax(edge, fmin(1 - edge, probability));
    return log(probability / (1 - probability));
}

/* One point for each factor of e in the odds, counted from the threshold. */
double judgement_points(const struct judgement *judgement)
{
    double points = SPAM_POINTS + log_odds(judgement->probability) - log_odds(judgement->threshold);
    double tenths = round(10 * points), border = 10 * SPAM_POINTS;
    tenths = judgement->verdict == VERDICT_SPAM ? fmax(tenths, border) : fmin(tenths, border - 1);
    return tenths == 0 ? 0 : tenths / 10; /* never -0.0 */
}
