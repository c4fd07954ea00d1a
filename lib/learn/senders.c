#include "learn/senders.h"

#include <xxhash.h>

/* The newest labels are kept so that they can be taken back, and the oldest for when all are. */
#define KEPT_LABELS 4

/* An origin is everyone's once so many senders of ham and of spam are known, and it has this share
 * of each. Spam alone would not tell a gateway from a large provider, where wanted senders are too.
 */
static const int32_t shared_min_senders[2] = { 10, 20 };
#define SHARED_PERCENT 90

#define ANY_ORIGIN 2 /* the key of the sum; the hash of an origin is odd */

struct kept_label {
    uint64_t entry : 61; /* 0 in an empty place */
    uint64_t weight : 2, spam : 1;
};

struct user_record {
    struct record_key {
        uint64_t user, sender;
    } key;
    struct kept_label labels[KEPT_LABELS]; /* newest first */
};

struct total {
    uint64_t sender;
    int32_t users[2]; /* whose newest label is ham, and spam */
    uint64_t origin;  /* 0 for verified mail, and for mail without one */
};

struct origin_count {
    uint64_t origin;
    int32_t senders[2]; /* whom someone wants, and junks */
};

struct senders senders_empty(void)
{
    return (struct senders){ MAP_OF(struct user_record, key), MAP_OF(struct total, sender),
                             MAP_OF(struct origin_count, origin) };
}

/* Names the record that this sender has for mail with that result of authentication. */
static uint64_t record_name(const struct sender_key *sender, enum auth auth)
{
    const uint64_t parts[] = { sender->who, auth, auth == AUTH_PASSED ? 0 : sender->origin };
    return XXH3_64bits(parts, sizeof parts);
}

static struct origin_count *count_of(const struct senders *senders, uint64_t origin)
{
    return map_get(&senders->origins, &origin);
}

static void count_newest(struct senders *senders, struct total *total,
                         const struct user_record *record, int change)
{
    bool spam = record->labels[0].spam, counted = total->users[spam] > 0;
    total->users[spam] += change * (int)record->labels[0].weight;
    if (total->origin == 0 || counted == (total->users[spam] > 0))
        return;
    count_of(senders, total->origin)->senders[spam] += change;
    count_of(senders, ANY_ORIGIN)->senders[spam] += change;
}

bool senders_add_label(struct senders *senders, uint64_t user, const struct sender_key *sender,
                       int64_t entry, bool spam, unsigned weight)
{
    const struct record_key key = { user, record_name(sender, sender->auth) };
    if (sender->who == 0)
        return true;
    const uint64_t origin = sender->auth == AUTH_PASSED ? 0 : sender->origin;
    if (map_put(&senders->origins, &origin) == NULL ||
        map_put(&senders->origins, &(uint64_t){ ANY_ORIGIN }) == NULL)
        return false;
    struct total *total = map_put(&senders->totals, &key.sender);
    struct user_record *record = total == NULL ? NULL : map_put(&senders->by_user, &key);
    if (record == NULL)
        return false;
    total->origin = origin;
    struct kept_label *labels = record->labels;
    /* Repeating oneself, as past the daily cap, does not weaken what one has said. */
    if (labels[0].spam == spam && labels[0].weight > weight)
        weight = labels[0].weight;
    count_newest(senders, total, record, -1);
    memmove(labels + 1, labels,
            (KEPT_LABELS - (labels[KEPT_LABELS - 1].entry != 0 ? 2 : 1)) * sizeof *labels);
    labels[0] = (struct kept_label){ (uint64_t)entry, weight, spam };
    count_newest(senders, total, record, 1);
    return true;
}

void senders_remove_label(struct senders *senders, uint64_t user, const struct sender_key *sender,
                          int64_t entry)
{
    const struct record_key key = { user, record_name(sender, sender->auth) };
    struct user_record *record = map_get(&senders->by_user, &key);
    struct total *total = map_get(&senders->totals, &key.sender);
    for (size_t i = 0; record != NULL && i < KEPT_LABELS; i++) {
        struct kept_label *labels = record->labels;
        if (labels[i].entry != (uint64_t)entry)
            continue;
        count_newest(senders, total, record, -1);
        memmove(labels + i, labels + i + 1, (KEPT_LABELS - 1 - i) * sizeof *labels);
        labels[KEPT_LABELS - 1] = (struct kept_label){ 0 };
        count_newest(senders, total, record, 1);
    }
}

void senders_hide_user(struct senders *senders, uint64_t user)
{
    for (size_t i = senders->by_user.count; i-- > 0;) {
        const struct user_record record = *(struct user_record *)map_at(&senders->by_user, i);
        if (record.key.user != user)
            continue;
        count_newest(senders, map_get(&senders->totals, &record.key.sender), &record, -1);
        map_remove(&senders->by_user, &record.key);
    }
}

bool senders_share_origin(const struct senders *senders, uint32_t origin)
{
    const struct origin_count *own = count_of(senders, origin),
                              *all = count_of(senders, ANY_ORIGIN);
    bool shared = own != NULL;
    for (size_t spam = 0; shared && spam < COUNT_OF(own->senders); spam++)
        shared = all->senders[spam] >= shared_min_senders[spam] &&
                 INT64_C(100) * own->senders[spam] >= (int64_t)SHARED_PERCENT * all->senders[spam];
    return shared;
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

/* From the strongest proof down. Credit passes up to stronger proofs and blame down to weaker ones,
 * and a spam report ends the credit of the older labels below it. */
struct sender_record senders_find(const struct senders *senders, uint64_t user,
                                  const struct sender_key *sender)
{
    struct sender_record found = { .shared_origin = sender->auth != AUTH_PASSED &&
                                                    senders_share_origin(senders, sender->origin) };
    uint64_t newest_spam = 0;
    for (int auth = AUTH_PASSED; sender->who != 0 && auth >= AUTH_FAILED; auth--) {
        const struct record_key key = { user, record_name(sender, (enum auth)auth) };
        const struct total *total = map_get(&senders->totals, &key.sender);
        if (total == NULL)
            continue;
        const struct user_record *record = map_get(&senders->by_user, &key);
        struct kept_label own = record != NULL ? record->labels[0] : (struct kept_label){ 0 };
        if (auth >= sender->auth) {
            found.junked = larger(found.junked, total->users[true] - own.spam * own.weight);
            if (own.spam && own.entry > newest_spam) {
                newest_spam = own.entry;
                found.own = LABEL_SPAM;
            }
        }
        if (auth <= sender->auth) {
            found.wanted = larger(found.wanted, total->users[false] - !own.spam * own.weight);
            if (!own.spam && own.entry > newest_spam)
                found.own = LABEL_HAM;
        }
    }
    found.own_spam = found.own == LABEL_SPAM ? (int64_t)newest_spam : 0;
    return found;
}
