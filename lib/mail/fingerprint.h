/* Names a message by what survives delivery. Ledgers hold these values, so any change to what is
 * hashed needs a new version. */
#ifndef MAIL_FINGERPRINT_H
#define MAIL_FINGERPRINT_H
#include <sodium.h>

#include "base/span.h"
#include "base/verdict.h"

struct fingerprint {
    crypto_generichash_blake2b_state hash;
    bool at_line_start; /* nothing but '>' so far in this line */
};

void fingerprint_begin(struct fingerprint *fingerprint, const uint8_t *key, size_t key_size);
void fingerprint_add_body(struct fingerprint *fingerprint, struct span chunk);
struct digest fingerprint_finish(struct fingerprint *fingerprint, struct span untagged_subject);
#endif
