#include "mail/domain.h"

#include <libpsl.h>
#include <unicode/uidna.h>
#include <xxhash.h>

#include "base/text.h"

#define MAX_UNICODE_BYTES 1024
#define REMEMBERED_NAMES 128
#define REMEMBERED_SIZE 63

static struct span to_ascii(struct span domain, char room[DOMAIN_SIZE])
{
    UErrorCode status = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    UIDNA *idna = uidna_openUTS46(UIDNA_NONTRANSITIONAL_TO_ASCII, &status);
    int32_t len = uidna_nameToASCII_UTF8(idna, domain.data, (int32_t)domain.len, room, DOMAIN_SIZE,
                                         &info, &status);
    uidna_close(idna);
    return U_SUCCESS(status) && info.errors == 0 ? (struct span){ room, (size_t)len } : domain;
}

bool domain_normalize(struct span domain, char out[DOMAIN_SIZE])
{
    char ascii[DOMAIN_SIZE];
    domain = span_trim(domain);
    if (!span_is_ascii(domain) && domain.len <= MAX_UNICODE_BYTES)
        domain = to_ascii(domain, ascii);
    while (span_ends(domain, "."))
        domain.len--;
    bool valid = domain.len > 0 && domain.len < DOMAIN_SIZE;
    span_take(&domain, domain.len < DOMAIN_SIZE ? 0 : domain.len - (DOMAIN_SIZE - 1));
    for (size_t i = 0; i < domain.len; i++) {
        char c = out[i] = ascii_lower(domain.data[i]);
        valid &= c == '.' ? i > 0 && out[i - 1] != '.' : ascii_is_alnum(c) || c == '-' || c == '_';
    }
    out[domain.len] = '\0';
    return valid;
}

bool address_normalize(struct span address, char out[ADDRESS_SIZE])
{
    char domain[DOMAIN_SIZE];
    address = span_trim(address);
    struct span after = span_after_last(address, '@');
    bool valid = domain_normalize(after, domain);
    size_t local = address.len - after.len, room = ADDRESS_SIZE - 1 - strlen(domain);
    size_t len = local < room ? local : room;
    for (size_t i = 0; i < len; i++)
        out[i] = i + 1 < len ? ascii_lower(address.data[i]) : '@';
    memcpy(out + len, domain, strlen(domain) + 1);
    return valid && local != 1 && local <= room;
}

/* The list is slow to search, and a message names the same few hosts many times. */
const char *domain_registrable(const char *domain)
{
    static _Thread_local struct remembered {
        char name[REMEMBERED_SIZE];
        uint8_t start;
    } recent[REMEMBERED_NAMES];
    size_t len = strlen(domain);
    struct remembered *last = &recent[XXH3_64bits(domain, len) % REMEMBERED_NAMES];
    if (strcmp(last->name, domain) == 0)
        return domain + last->start;

    const char *registrable = psl_registrable_domain(psl_builtin(), domain);
    size_t start = registrable != NULL ? (size_t)(registrable - domain) : 0;
    if (len < REMEMBERED_SIZE) {
        memcpy(last->name, domain, len + 1);
        last->start = (uint8_t)start;
    }
    return domain + start;
}

bool domain_is_public_suffix(const char *domain)
{
    return psl_is_public_suffix(psl_builtin(), domain);
}

bool domain_has_known_end(const char *domain)
{
    static const char *const reserved[] = { "example", "invalid", "localhost", "test" };
    struct span last = span_after_last(span_of(domain), '.');
    return text_choice(last, reserved, COUNT_OF(reserved)) >= 0 ||
           (last.len > 0 &&
            psl_is_public_suffix2(psl_builtin(), last.data, PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE));
}
