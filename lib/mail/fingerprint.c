/* Version 1 is keyed BLAKE2b-128 of the body, a NUL and the Subject. Both go without bytes up to
 * the space, and without the '>' that start a line, which mbox files add. */
#include "mail/fingerprint.h"

#include "mail/block.h"

enum {
    BLOCK_SIZE = 2048
};

static const unsigned char version[crypto_generichash_blake2b_PERSONALBYTES] = "chaffd mail 1";

void fingerprint_begin(struct fingerprint *fingerprint, const uint8_t *key, size_t key_size)
{
    static const unsigned char no_salt[crypto_generichash_blake2b_SALTBYTES];
    crypto_generichash_blake2b_init_salt_personal(&fingerprint->hash, key, key_size,
                                                  sizeof(struct digest), no_salt, version);
    fingerprint->at_line_start = true;
}

/* Copies the bytes above the space. */
static inline size_t squeeze_block(const char *in, unsigned char *out)
{
    size_t len = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof(block); i++) {
        out[len] = (unsigned char)in[i];
        len += (unsigned char)in[i] > ' ';
    }
    return len;
}

static size_t squeeze(struct fingerprint *fingerprint, struct span in, unsigned char *out)
{
    size_t len = 0;
    for (size_t at = 0; at < in.len;) {
        /* A block at a time, unless a quotation mark may start a line in it. */
        for (; at + sizeof(block) < in.len && !(fingerprint->at_line_start && in.data[at] == '>');
             at += sizeof(block)) {
            block here = block_at(in.data + at);
            if (block_first(here <= ' ') == sizeof(block)) {
                memcpy(out + len, &here, sizeof here);
                len += sizeof here;
            } else if (block_first((here == '\n') & (block_at(in.data + at + 1) == '>')) ==
                       sizeof(block)) {
                len += squeeze_block(in.data + at, out + len);
            } else {
                break;
            }
            fingerprint->at_line_start = false;
        }
        for (size_t end = at + sizeof(block); at < end && at < in.len; at++) {
            unsigned char c = out[len] = (unsigned char)in.data[at];
            bool quotes = fingerprint->at_line_start & (c == '>');
            len += (c > ' ') & !quotes;
            fingerprint->at_line_start = quotes | (c == '\n');
        }
    }
    return len;
}

void fingerprint_add_body(struct fingerprint *fingerprint, struct span chunk)
{
    while (chunk.len > 0) {
        unsigned char out[BLOCK_SIZE];
        size_t len = squeeze(fingerprint, span_take(&chunk, sizeof out), out);
        crypto_generichash_blake2b_update(&fingerprint->hash, out, len);
    }
}

struct digest fingerprint_finish(struct fingerprint *fingerprint, struct span untagged_subject)
{
    struct digest digest;
    crypto_generichash_blake2b_update(&fingerprint->hash, (const unsigned char *)"", 1);
    fingerprint->at_line_start = true;
    fingerprint_add_body(fingerprint, untagged_subject);
    crypto_generichash_blake2b_final(&fingerprint->hash, digest.bytes, sizeof digest.bytes);
    return digest;
}
