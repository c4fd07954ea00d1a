#include "daemon/milter/outgoing.h"

#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>

#include "mail/route.h"
#include "mail/sender.h"

#define SLOTS (1 << 16) /* a new mark takes the place of the old one in its slot */

static _Atomic uint64_t slots[SLOTS];
static unsigned char key[crypto_shorthash_KEYBYTES];

static void make_key(void)
{
    crypto_shorthash_keygen(key);
}

static uint64_t hash(struct span bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint64_t result;
    pthread_once(&once, make_key);
    crypto_shorthash((unsigned char *)&result, (const unsigned char *)bytes.data, bytes.len, key);
    return result;
}

/* A filter may add a disclaimer, and a site may remove the Received field that shows the origin, so
 * there is a mark that survives each. The Message-ID alone would not do: recipients know it. */
static void make_marks(const struct sample *sample, uint64_t marks[2])
{
    const struct digest message = sample_key(sample);
    char origin[DOMAIN_SIZE];
    route_origin(sample, origin);
    const uint64_t parts[] = { hash(sample->field[SAMPLE_MESSAGE_ID]),
                               hash(sample->field[SAMPLE_FROM]), hash(span_of(origin)) };
    marks[0] = hash((struct span){ (const char *)message.bytes, sizeof message.bytes });
    marks[1] = sample->field[SAMPLE_MESSAGE_ID].len == 0
                   ? marks[0]
                   : hash((struct span){ (const char *)parts, sizeof parts });
}

void outgoing_note(const struct sample *sample)
{
    uint64_t marks[2];
    make_marks(sample, marks);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        slots[marks[i] % SLOTS] = marks[i];
}

bool outgoing_is_back(const struct sample *sample)
{
    uint64_t marks[2];
    if (sample_header(sample, "received").len == 0)
        return false; /* it has been nowhere yet */
    make_marks(sample, marks);
    return slots[marks[0] % SLOTS] == marks[0] || slots[marks[1] % SLOTS] == marks[1];
}
