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

static size_t squeeze_line(struct span line, unsigned char *out)
{
    size_t len = 0;
    /* Base64, which is most of a large message, has nothing to leave out. */
    for (; len + sizeof(block) <= line.len; len += sizeof(block)) {
        block here = block_at(line.data + len);
        if (block_first(here <= ' ') < sizeof(block))
            break;
        memcpy(out + len, &here, sizeof here);
    }
#pragma GCC unroll 4
    for (size_t i = len; i < line.len; i++) {
        unsigned char c = (unsigned char)line.data[i];
        out[len] = c;
        len += c > ' ';
    }
    return len;
}

static size_t squeeze(struct fingerprint *fingerprint, struct span in, unsigned char *out)
{
    size_t len = 0;
    while (in.len > 0) {
        if (fingerprint->at_line_start && in.data[0] == '>') {
            span_take(&in, 1);
            continue;
        }
        struct span line = span_take(&in, span_find(in, '\n') + 1);
        len += squeeze_line(line, out + len);
        fingerprint->at_line_start = line.data[line.len - 1] == '\n';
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
