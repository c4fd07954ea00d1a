/* What is known of a message's sender, for one user, and what that is worth. */
#ifndef POLICY_SENDER_H
#define POLICY_SENDER_H
#include "accounts/contacts.h"
#include "learn/senders.h"

/* One user alone is no evidence for others, and is not to be found out by them. */
#define SEVERAL_USERS 2

/* Why a sender gets credit or blame: the first of these that applies. */
enum relation {
    RELATION_JUNKED,        /* the user's own last word on them is spam, which ends all credit */
    RELATION_BOUNCE,        /* it returns a message that the user sent */
    RELATION_REPLY,         /* it answers one */
    RELATION_CORRESPONDENT, /* the user writes to them */
    RELATION_WANTED,        /* the user has marked their mail as ham */
    RELATION_SITE,          /* several other users want their mail, or junk it */
    RELATION_NONE,
    RELATION_COUNT
};

struct sender_evidence {
    enum proof proof;
    enum relation relation;
    int wanted, junked; /* by so many other users; 0 for fewer than several */
    bool written_to;    /* the user writes to this address, whoever sent this message */
    bool known;         /* as for report_applies() */
    bool shared_origin; /* nearly all mail has its origin, which therefore proves nothing */
    int64_t junked_at;  /* the ledger entry behind RELATION_JUNKED, or 0 */
    double score;       /* to add */
};

struct sender_evidence sender_evidence(const struct sender *sender, struct sender_record record,
                                       struct contact_match match);
#endif
