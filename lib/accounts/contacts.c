#include "accounts/contacts.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/when.h"

#define KIND_BITS 3U

/* Even, so that it is no origin's hash. */
#define PROOF_OF_VERIFIED 2

const char *const contact_kind_names[] = { "address", "origin", "message_id", "reply" };

struct contacts contacts_empty(const uint8_t key[CONTACT_KEY_SIZE])
{
    struct contacts contacts = { .users = MAP_OF(struct user_contacts, key) };
    memcpy(contacts.key, key, sizeof contacts.key);
    return contacts;
}

void contacts_free(struct contacts *contacts)
{
    for (size_t i = 0; i < contacts->users.count; i++)
        map_free(&((struct user_contacts *)map_at(&contacts->users, i))->contacts);
    map_free(&contacts->users);
}

const struct user_contacts *contacts_of(const struct contacts *contacts, const char *user)
{
    struct digest key = name_key(user, "");
    return map_get(&contacts->users, &key);
}

static struct user_contacts *add_user(struct contacts *contacts, const char *user)
{
    struct digest key = name_key(user, "");
    struct user_contacts *own = map_put(&contacts->users, &key);
    if (own != NULL && own->contacts.record_size == 0) {
        own->contacts = MAP_OF(struct contact, hash);
        snprintf(own->user, sizeof own->user, "%s", user);
    }
    return own;
}

static uint64_t siphash(const struct contacts *contacts, const void *data, size_t len)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, data, len, contacts->key);
    return hash;
}

uint64_t contact_hash(const struct contacts *contacts, enum contact_kind kind, struct span first,
                      const char *second)
{
    const uint64_t both[] = { siphash(contacts, first.data, first.len),
                              siphash(contacts, second, strlen(second)) };
    return (le64toh(siphash(contacts, both, sizeof both)) & ~(uint64_t)KIND_BITS) | kind;
}

/* Removes those that expire before this day, until only `keep` are left. */
static void remove_before(struct user_contacts *own, unsigned day, size_t keep)
{
    for (size_t i = own->contacts.count; i-- > 0 && own->contacts.count > keep;) {
        struct contact contact = *(const struct contact *)map_at(&own->contacts, i);
        if (contact.expires < day) {
            map_remove(&own->contacts, &contact.hash);
            own->shrunk = true;
        }
    }
}

/* A quarter goes at once, so that this is rare. */
static void make_room(struct user_contacts *own)
{
    const size_t keep = MAX_CONTACTS - MAX_CONTACTS / 4;
    while (own->contacts.count > keep) {
        unsigned first = UINT16_MAX;
        for (size_t i = 0; i < own->contacts.count; i++) {
            const struct contact *contact = map_at(&own->contacts, i);
            first = contact->expires < first ? contact->expires : first;
        }
        remove_before(own, first + 1, keep);
    }
}

static bool is_saved_by(const struct contact *contact, const struct contact *other)
{
    return !other->unsaved && other->expires == contact->expires &&
           other->import == contact->import;
}

/* Of two records with one hash, the one that lasts longer stays. It needs no import if either
 * needed none, and otherwise the newer one. */
static bool merge(struct user_contacts *own, struct contact contact)
{
    if (own->contacts.count >= MAX_CONTACTS)
        make_room(own);
    struct contact *kept = map_put(&own->contacts, &contact.hash);
    if (kept == NULL)
        return false;
    struct contact merged = contact.expires > kept->expires ? contact : *kept;
    if (kept->expires != 0 && (kept->import == 0 || contact.import == 0))
        merged.import = 0;
    else
        merged.import = contact.import > kept->import ? contact.import : kept->import;
    merged.unsaved = !is_saved_by(&merged, kept) && !is_saved_by(&merged, &contact);
    *kept = merged;
    own->unsaved |= merged.unsaved;
    return true;
}

bool contacts_add(struct contacts *contacts, const char *user, struct contact contact, int64_t time)
{
    bool lasting = (contact.hash & KIND_BITS) < CONTACT_SENT_ID;
    contact.expires = (uint16_t)(time / WHEN_DAY + (lasting ? CORRESPONDENT_DAYS : SENT_ID_DAYS));
    contact.unsaved = true;
    struct user_contacts *own = add_user(contacts, user);
    return own != NULL && merge(own, contact);
}

const struct contact *contacts_find(const struct user_contacts *own, uint64_t hash,
                                    const struct map *undone)
{
    const struct contact *contact = own != NULL ? map_get(&own->contacts, &hash) : NULL;
    return contact != NULL && map_get(undone, &contact->import) == NULL ? contact : NULL;
}

void contacts_remove_import(struct contacts *contacts, int64_t import)
{
    for (size_t i = 0; i < contacts->users.count; i++) {
        struct user_contacts *own = map_at(&contacts->users, i);
        for (size_t k = own->contacts.count; k-- > 0;) {
            const struct contact contact = *(const struct contact *)map_at(&own->contacts, k);
            if (contact.import == import) {
                map_remove(&own->contacts, &contact.hash);
                own->shrunk = true;
            }
        }
    }
}

struct referring {
    struct contact_query *query;
    const struct contacts *contacts;
    const struct sender *sender;
};

static void add_reference(void *context, struct span id)
{
    const struct referring *from = context;
    struct contact_query *query = from->query;
    if (query->reference_count == MAX_CONTACT_REFERENCES)
        return;
    query->references[query->reference_count].sent_id =
        contact_hash(from->contacts, CONTACT_SENT_ID, id, "");
    query->references[query->reference_count++].reply =
        from->sender->key.bounce
            ? 0
            : contact_hash(from->contacts, CONTACT_REPLY, id, from->sender->address);
}

void contact_query_make(struct contact_query *query, const struct contacts *contacts,
                        const struct sample *sample, const struct sender *sender)
{
    struct span address = span_of(sender->address);
    bool personal = address.len > 0 && !sender->key.list;
    query->address = personal ? contact_hash(contacts, CONTACT_ADDRESS, address, "") : 0;
    query->origin = personal ? contact_hash(contacts, CONTACT_ORIGIN, address, sender->origin) : 0;
    query->proof = sender->key.auth == AUTH_PASSED ? PROOF_OF_VERIFIED : sender->key.origin;
    query->reference_count = 0;
    sample_each_reference(sample, sender->key.bounce, add_reference,
                          &(struct referring){ query, contacts, sender });
}

struct contact_match contacts_match(const struct user_contacts *own,
                                    const struct contact_query *query, const struct map *undone)
{
    struct contact_match match = { .written_to =
                                       contacts_find(own, query->address, undone) != NULL };
    match.known_origin = match.written_to && contacts_find(own, query->origin, undone) != NULL;
    for (size_t i = 0; i < query->reference_count && !match.answers; i++) {
        match.answers = contacts_find(own, query->references[i].sent_id, undone) != NULL;
        const struct contact *first = contacts_find(own, query->references[i].reply, undone);
        match.contradicted = match.answers && first != NULL && first->proof != query->proof;
        match.first_reply = match.answers && first == NULL ? query->references[i].reply : 0;
    }
    return match;
}

/* {"contacts": "HASH:PROOF:DAY:IMPORT ..."}, with the numbers in hexadecimal. */
json_t *contacts_entry_data(const struct user_contacts *own, bool all)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < own->contacts.count; i++) {
        const struct contact *contact = map_at(&own->contacts, i);
        if (all || contact->unsaved)
            buf_printf(&text, "%" PRIx64 ":%" PRIx32 ":%x:%" PRIx64 " ", contact->hash,
                       contact->proof, contact->expires, (uint64_t)contact->import);
    }
    const char *whole = buf_text(&text);
    json_t *data = text.failed ? NULL : json_pack("{ss}", "contacts", whole);
    buf_free(&text);
    return data;
}

static uint64_t take_hex(struct span *rest)
{
    uint64_t number = 0;
    struct span digits = span_cut(rest, ':');
    for (size_t i = 0; i < digits.len; i++)
        number = number << 4 | ((unsigned)ascii_hex_value(digits.data[i]) & 0xF);
    return number;
}

bool contacts_apply(struct contacts *contacts, const struct entry *entry, struct error *err)
{
    /* An unreadable entry is passed over: it costs some credit, and grants none. */
    json_t *data = entry_data(entry, err);
    struct user_contacts *own = add_user(contacts, entry->user);
    bool ok = own != NULL;
    for (struct span rest = span_of(entry_text(data, "contacts")); ok && rest.len > 0;) {
        struct span fields = span_cut(&rest, ' ');
        struct contact contact = { .hash = take_hex(&fields) };
        contact.proof = (uint32_t)take_hex(&fields);
        contact.expires = (uint16_t)take_hex(&fields);
        contact.import = (int64_t)take_hex(&fields);
        ok = merge(own, contact);
    }
    json_decref(data);
    if (!ok)
        return error_no_memory(err);
    own->entries++;
    if (own->unsaved) {
        own->unsaved = false;
        for (size_t i = 0; i < own->contacts.count; i++)
            own->unsaved |= ((const struct contact *)map_at(&own->contacts, i))->unsaved;
    }
    return true;
}

bool contacts_keep_unsaved(struct contacts *to, const struct contacts *from)
{
    for (size_t i = 0; i < from->users.count; i++) {
        const struct user_contacts *old = map_at(&from->users, i);
        for (size_t k = 0; old->unsaved && k < old->contacts.count; k++) {
            const struct contact *contact = map_at(&old->contacts, k);
            struct user_contacts *own = add_user(to, old->user);
            if (own == NULL || (contact->unsaved && !merge(own, *contact)))
                return false;
        }
    }
    return true;
}

void contacts_expire(struct contacts *contacts, int64_t now)
{
    for (size_t i = 0; i < contacts->users.count; i++)
        remove_before(map_at(&contacts->users, i), (unsigned)(now / WHEN_DAY), 0);
}
