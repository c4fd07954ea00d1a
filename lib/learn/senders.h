/* The senders' records: what each user last said of mail from each sender, and how many users want
 * or junk it. A sender has a record for verified mail, and one for each origin of other mail, so
 * that a forger and the real sender never share one. */
#ifndef LEARN_SENDERS_H
#define LEARN_SENDERS_H
#include "base/map.h"
#include "mail/sender.h"

struct senders {
    struct map by_user, totals, origins;
};

struct senders senders_empty(void);

/* `weight` is how many users this one counts for in the totals, from 0 to 3. False without memory.
 */
bool senders_add_label(struct senders *senders, uint64_t user, const struct sender_key *sender,
                       int64_t entry, bool spam, unsigned weight);
void senders_remove_label(struct senders *senders, uint64_t user, const struct sender_key *sender,
                          int64_t entry);
void senders_hide_user(struct senders *senders, uint64_t user);

/* Whether nearly all unverified senders, of spam and of ham alike, have this origin. It is then a
 * gateway that does not say where it took mail from, and shows nothing of who wrote. A large
 * provider has many senders too, but not nearly all. */
bool senders_share_origin(const struct senders *senders, uint32_t origin);

/* What applies to a message with this proof. */
struct sender_record {
    enum label own;     /* the user's own last word on the sender */
    int wanted, junked; /* by so many other users */
    int64_t own_spam;   /* the entry of that last word, if it is spam */
    bool shared_origin; /* the message is unverified, and senders_share_origin() */
};

struct sender_record senders_find(const struct senders *senders, uint64_t user,
                                  const struct sender_key *sender);
#endif
