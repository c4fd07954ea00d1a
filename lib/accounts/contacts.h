/* Whom each user writes to: keyed hashes of their recipients and of the Message-IDs that they sent,
 * and no text. Additions count at once, and are saved to the ledger afterwards. No lock. */
#ifndef ACCOUNTS_CONTACTS_H
#define ACCOUNTS_CONTACTS_H
#include "accounts/addresses.h"
#include "mail/sender.h"
#include "store/ledger.h"

#define CONTACT_KEY_SIZE 16
#define MAX_CONTACTS 20000     /* records of one user; past it, those that expire first go */
#define CORRESPONDENT_DAYS 365 /* after the last message to them */
#define SENT_ID_DAYS 60
#define MAX_CONTACT_REFERENCES 48

/* The numbers are stored. */
enum contact_kind {
    CONTACT_ADDRESS, /* that the user wrote to */
    CONTACT_ORIGIN,  /* such an address, with an origin of its mail */
    CONTACT_SENT_ID,
    CONTACT_REPLY, /* such an id, with a sender who answered it */
    CONTACT_KIND_COUNT
};

extern const char *const contact_kind_names[CONTACT_KIND_COUNT];

struct contact {
    uint64_t hash;    /* its lowest two bits are the kind */
    int64_t import;   /* the ENTRY_SENT that made it; 0 once other mail has shown it too */
    uint32_t proof;   /* for CONTACT_REPLY: what the first reply showed of its sender */
    uint16_t expires; /* in days since 1970 */
    uint16_t unsaved;
};

struct user_contacts {
    struct digest key;
    char user[USER_SIZE];
    struct map contacts;
    size_t entries; /* of the ledger that hold them */
    bool unsaved;   /* some contact is */
    bool shrunk;    /* the ledger holds contacts that are gone from here */
};

struct contacts {
    uint8_t key[CONTACT_KEY_SIZE];
    struct map users;
};

struct contacts contacts_empty(const uint8_t key[CONTACT_KEY_SIZE]);
void contacts_free(struct contacts *contacts);

/* NULL for a user who has none. */
const struct user_contacts *contacts_of(const struct contacts *contacts, const char *user);

/* The hash of an address or a Message-ID, with the second text that its kind names, or "". */
uint64_t contact_hash(const struct contacts *contacts, enum contact_kind kind, struct span first,
                      const char *second);

/* Adds or renews a record, which expires as of that time. False without memory. */
bool contacts_add(struct contacts *contacts, const char *user, struct contact contact,
                  int64_t time);

/* NULL if there is none, or its import is among the `undone` entry numbers. `own` may be NULL. */
const struct contact *contacts_find(const struct user_contacts *own, uint64_t hash,
                                    const struct map *undone);

void contacts_remove_import(struct contacts *contacts, int64_t import);

/* The hashes by which an incoming message is looked up, which are the same for all its recipients.
 */
struct contact_query {
    uint64_t address, origin; /* 0 for a bounce and for list mail */
    uint32_t proof;
    size_t reference_count;
    struct {
        uint64_t sent_id, reply;
    } references[MAX_CONTACT_REFERENCES];
};

void contact_query_make(struct contact_query *query, const struct contacts *contacts,
                        const struct sample *sample, const struct sender *sender);

struct contact_match {
    bool written_to;      /* the user has written to the From address */
    bool known_origin;    /* and has had mail from it that came from the same origin */
    bool answers;         /* it names a message that the user sent */
    bool contradicted;    /* but this sender's first reply to that had another proof */
    uint64_t first_reply; /* if this is that first reply, the hash to add for it */
};

struct contact_match contacts_match(const struct user_contacts *own,
                                    const struct contact_query *query, const struct map *undone);

/* The data of an ENTRY_CONTACTS with all of them, or only the unsaved. NULL without memory. */
json_t *contacts_entry_data(const struct user_contacts *own, bool all);
bool contacts_apply(struct contacts *contacts, const struct entry *entry, struct error *err);

/* Adds to `to` what is unsaved in `from`. False without memory. */
bool contacts_keep_unsaved(struct contacts *to, const struct contacts *from);

void contacts_expire(struct contacts *contacts, int64_t now);
#endif
