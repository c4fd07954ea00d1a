#include "filter/contacts.h"

#include "base/when.h"
#include "filter/internal.h"
#include "filter/origins.h"
#include "filter/query.h"
#include "mail/recipients.h"

/* Mail to more people than this is an announcement, and makes none of them a correspondent. */
#define MAX_CORRESPONDENTS 50

#define THIS_IMPORT (-1) /* in a contact, until the number of its ENTRY_SENT is known */

struct correspondent {
    char address[ADDRESS_SIZE], origin[DOMAIN_SIZE];
};

struct sent {
    struct filter *filter;
    const struct addresses *addresses;
    const struct sent_request *request;
    char user[USER_SIZE];
    ARRAY_OF(struct correspondent) to;
    ARRAY_OF(struct contact) contacts;
    int64_t import; /* the ENTRY_SENT of this user and batch */
};

static bool is_own_address(const struct sent *sent, const char *address)
{
    char user[USER_SIZE];
    return addresses_resolve(sent->addresses, address, user, &(struct error){ 0 }) &&
           strcmp(user, sent->user) == 0;
}

/* People file answers beside their own mail in Sent. Others know the Message-ID of those. */
static bool is_received(const struct sent *sent)
{
    const struct sample *sample = sent->request->sample;
    return sent->request->recipient_count == 0 && sample_header(sample, "return-path").len > 0 &&
           !is_own_address(sent, sample->field[SAMPLE_FROM].data);
}

static void add_recipient(void *context, struct span address)
{
    struct sent *sent = context;
    struct correspondent to = { .origin = "" };
    /* Spam is often forged in its recipient's own name, so a copy to oneself does not count. */
    if (sent->to.count <= MAX_CORRESPONDENTS && span_has(address, "@") &&
        address_normalize(span_unbracket(address), to.address) && !is_own_address(sent, to.address))
        array_add(&sent->to, to);
}

/* A repeated import leaves a contact with the one that first made it, as it does a label. */
static void list_contact(const struct filter_view *view, struct sent *sent, enum contact_kind kind,
                         struct span first, const char *second)
{
    uint64_t hash = contact_hash(view->contacts, kind, first, second);
    const struct contact *known =
        contacts_find(contacts_of(view->contacts, sent->user), hash, &view->learned->undone);
    int64_t import = sent->request->batch == 0 ? 0 : known != NULL ? known->import : THIS_IMPORT;
    array_add(&sent->contacts, (struct contact){ hash, .import = import });
}

static void list_contacts(struct sent *sent, int64_t age)
{
    struct span id = sent->request->sample->field[SAMPLE_MESSAGE_ID];
    struct state *state = sent->filter->core.state;
    struct filter_view view = filter_view_open(state);
    if (id.len > 0 && age <= SENT_ID_DAYS * WHEN_DAY)
        list_contact(&view, sent, CONTACT_SENT_ID, id, "");
    for (size_t i = 0; i < sent->to.count; i++) {
        const struct correspondent *to = &sent->to.items[i];
        list_contact(&view, sent, CONTACT_ADDRESS, span_of(to->address), "");
        if (to->origin[0] != '\0')
            list_contact(&view, sent, CONTACT_ORIGIN, span_of(to->address), to->origin);
    }
    filter_view_close(state, &view);
}

static bool find_import(void *context, const struct entry *entry)
{
    struct sent *sent = context;
    if (entry->batch == sent->request->batch && strcmp(entry->user, sent->user) == 0 &&
        !filter_is_undone(sent->filter, entry->seq))
        sent->import = entry->seq;
    return sent->import == 0;
}

static bool append_import(struct writer *writer, void *context, struct error *err)
{
    struct sent *sent = context;
    struct entry entry = { .kind = ENTRY_SENT,
                           .user = sent->user,
                           .batch = sent->request->batch,
                           .data = span_of(""),
                           .source = SOURCE_IMPORT };
    bool ok = writer_append(writer, &entry, err);
    sent->import = entry.seq;
    return ok;
}

/* Each user of an import gets an entry, so that any undo selects it as it does their feedback. */
static bool number_import(struct sent *sent, struct error *err)
{
    const struct ledger_query imports = { .after = sent->request->batch,
                                          .kinds = 1 << ENTRY_SENT,
                                          .newest_first = true };
    return sent->import != 0 ||
           (filter_read_ledger(sent->filter, &imports, find_import, sent, err) &&
            (sent->import != 0 || writer_change(sent->filter->writer, append_import, sent, err)));
}

static bool add_contacts(struct sent *sent, int64_t time, struct error *err)
{
    struct state *state = sent->filter->core.state;
    for (size_t i = 0; i < sent->contacts.count; i++) {
        if (sent->contacts.items[i].import != THIS_IMPORT)
            continue;
        if (!number_import(sent, err))
            return false;
        sent->contacts.items[i].import = sent->import;
    }
    bool ok = !sent->to.failed && !sent->contacts.failed;
    struct contacts *contacts = state_write_contacts(state);
    for (size_t i = 0; ok && i < sent->contacts.count; i++)
        ok = contacts_add(contacts, sent->user, sent->contacts.items[i], time);
    state_unlock_contacts(state);
    return ok || error_no_memory(err);
}

static bool note_sent(struct filter *filter, const struct addresses *addresses,
                      const struct sent_request *request, struct error *err)
{
    struct sent sent = { filter, addresses, request, .user = "" };
    int64_t now = filter_now(filter);
    if (!addresses_resolve(addresses, request->user, sent.user, err))
        return false;
    if (sent.user[0] == '\0')
        return error_set(err, ERROR_INVALID, "sent mail needs the user who sent it");
    int64_t time = request->time > 0 && request->time < now ? request->time : now;
    if (sample_is_automatic(request->sample) || is_received(&sent) ||
        now - time > CORRESPONDENT_DAYS * WHEN_DAY)
        return true;
    for (size_t i = 0; i < request->recipient_count; i++)
        add_recipient(&sent, span_of(request->recipients[i]));
    if (request->recipient_count == 0)
        sample_each_recipient(request->sample, add_recipient, &sent);
    if (sent.to.count > MAX_CORRESPONDENTS || request->replies_only)
        sent.to.count = 0;
    for (size_t i = 0; i < sent.to.count; i++)
        origins_find_first(filter, sent.user, sent.to.items[i].address, NULL,
                           sent.to.items[i].origin);

    list_contacts(&sent, now - time);
    bool ok = add_contacts(&sent, time, err);
    if (request->correspondents != NULL)
        *request->correspondents = sent.to.count;
    array_free(&sent.to);
    array_free(&sent.contacts);
    return ok;
}

bool filter_note_sent(struct filter *filter, const struct sent_request *request, struct error *err)
{
    struct settings *settings = state_settings(filter->core.state);
    bool ok = (request->batch == 0 || filter_batch_exists(filter, request->batch, err)) &&
              note_sent(filter, settings->addresses, request, err);
    settings_release(settings);
    return ok;
}

struct saving {
    struct state *state;
    bool compact;
    entry_numbers replaced;
    int64_t now;
};

static bool is_due(const struct user_contacts *own, bool compact)
{
    return compact ? own->entries > 1 || own->shrunk : own->unsaved;
}

/* Finds the next user from *index on who is due, and makes the data of their entry. */
static bool next_due(const struct saving *saving, size_t *index, char user[USER_SIZE],
                     json_t **data)
{
    const struct map *users = &state_read_contacts(saving->state)->users;
    while (*index < users->count && !is_due(map_at(users, *index), saving->compact))
        ++*index;
    const struct user_contacts *own = *index < users->count ? map_at(users, (*index)++) : NULL;
    if (own != NULL && data != NULL) {
        memcpy(user, own->user, USER_SIZE);
        *data = contacts_entry_data(own, saving->compact);
    }
    state_unlock_contacts(saving->state);
    return own != NULL;
}

static bool note_replaced(void *context, const struct entry *entry)
{
    struct saving *saving = context;
    return array_add(&saving->replaced, entry->seq);
}

static bool append_contacts(struct writer *writer, void *context, struct error *err)
{
    struct saving *saving = context;
    char user[USER_SIZE];
    json_t *data;
    bool ok = true;
    for (size_t index = 0; ok && next_due(saving, &index, user, &data);) {
        const struct ledger_query old = { .kinds = 1 << ENTRY_CONTACTS, .user = user };
        struct entry entry = { .kind = ENTRY_CONTACTS, .user = user };
        ok =
            !saving->compact || ledger_read(writer_store(writer), &old, note_replaced, saving, err);
        if (ok && (data == NULL || entry_text(data, "contacts")[0] != '\0'))
            ok = writer_append_json(writer, &entry, json_incref(data), err);
        json_decref(data);
    }
    return ok && (!saving->replaced.failed || error_no_memory(err)) &&
           (saving->replaced.count == 0 || ledger_drop(writer_store(writer), saving->replaced.items,
                                                       saving->replaced.count, saving->now, err));
}

static bool save(struct filter *filter, bool compact, struct error *err)
{
    struct saving saving = { filter->core.state, compact, .now = filter_now(filter) };
    bool ok = !next_due(&saving, &(size_t){ 0 }, NULL, NULL) ||
              writer_change(filter->writer, append_contacts, &saving, err);
    array_free(&saving.replaced);
    return ok;
}

void contacts_save(struct filter *filter)
{
    save(filter, false, &(struct error){ 0 });
}

struct doomed {
    struct filter *filter;
    const entry_numbers *entries;
};

static bool drop_if_doomed(void *context, const struct entry *import)
{
    const struct doomed *doomed = context;
    const entry_numbers *entries = doomed->entries;
    struct state *state = doomed->filter->core.state;
    size_t at = filter_is_undone(doomed->filter, import->seq) ? 0 : entries->count;
    while (at < entries->count && entries->items[at] != import->seq)
        at++;
    if (at < entries->count) {
        contacts_remove_import(state_write_contacts(state), import->seq);
        state_unlock_contacts(state);
    }
    return true;
}

bool contacts_compact(struct filter *filter, const entry_numbers *doomed, struct error *err)
{
    const struct ledger_query imports = { .kinds = 1 << ENTRY_SENT };
    if (!filter_read_ledger(filter, &imports, drop_if_doomed, &(struct doomed){ filter, doomed },
                            err))
        return false;
    contacts_expire(state_write_contacts(filter->core.state), filter_now(filter));
    state_unlock_contacts(filter->core.state);
    return save(filter, true, err);
}
