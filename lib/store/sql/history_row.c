#include "store/sql/history_row.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define LAST_TIME (INT64_MAX >> SCAN_SERIAL_BITS)
#define SERIAL_MASK ((INT64_C(1) << SCAN_SERIAL_BITS) - 1)

/* A judgement is a byte each for verdict, rule and action, and six doubles. If the first byte has
 * HAS_PARTS, a byte with a count and that many parts follow, as doubles too. */
#define JUDGEMENT_CODES 3
#define HAS_PARTS 0x80U
#define NUMBERS_OF(j)                                                                              \
    {                                                                                              \
        &(j)->probability, &(j)->threshold, &(j)->score, &(j)->bayes, &(j)->perceptron,            \
            &(j)->personal                                                                         \
    }

/* Seeds of the hashes. They are part of the format. */
enum key_kind {
    KEY_ID,
    KEY_FINGERPRINT,
    KEY_QUEUE_ID,
    KEY_MESSAGE_ID,
    KEY_USER,
};

int64_t scan_place(int64_t time, int64_t serial)
{
    time = time < 0 ? 0 : time;
    return (time < LAST_TIME ? time : LAST_TIME - 1) << SCAN_SERIAL_BITS | (serial & SERIAL_MASK);
}

static void pack_double(double number, struct buf *out)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits = htole64(bits);
    buf_add(out, &bits, sizeof bits);
}

static void pack_judgement(const struct judgement *judgement, struct buf *out)
{
    const double *const numbers[] = NUMBERS_OF(judgement);
    uint8_t parts = PART_COUNT;
    while (parts > 0 && judgement->parts[parts - 1] == 0)
        parts--;
    const uint8_t codes[] = { judgement->verdict | HAS_PARTS, judgement->rule, judgement->action };
    buf_add(out, codes, sizeof codes);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_double(*numbers[i], out);
    buf_add(out, &parts, sizeof parts);
    for (size_t i = 0; i < parts; i++)
        pack_double(judgement->parts[i], out);
}

void scan_pack_judgements(const struct scan_record *record, struct buf *out)
{
    pack_judgement(&record->judgement, out);
    for (size_t i = 0; i < record->recipient_count; i++) {
        const struct scan_recipient *recipient = &record->recipients[i];
        buf_add(out, recipient->user, strlen(recipient->user) + 1);
        pack_judgement(&recipient->judgement, out);
    }
}

struct span scan_pack_likeness(const struct scan_record *record, struct likeness *room)
{
    size_t used = 0;
    for (size_t i = 0; i < LIKENESS_KEYS; i++) {
        room->keys[i] = htole32(record->likeness.keys[i]);
        used = room->keys[i] != 0 ? i + 1 : used;
    }
    return (struct span){ (const char *)room->keys, used * sizeof *room->keys };
}

static bool take_bytes(struct span *rest, void *out, size_t len)
{
    struct span bytes = span_take(rest, len);
    return bytes.len == len && memcpy(out, bytes.data, len) != NULL;
}

static bool take_double(struct span *rest, double *number)
{
    uint64_t bits = 0;
    bool ok = take_bytes(rest, &bits, sizeof bits);
    bits = le64toh(bits);
    memcpy(number, &bits, sizeof bits);
    return ok;
}

static bool take_judgement(struct span *rest, struct judgement *judgement)
{
    uint8_t codes[JUDGEMENT_CODES] = { 0 }, parts = 0;
    bool ok = take_bytes(rest, codes, sizeof codes);
    *judgement = (struct judgement){ codes[0] & ~HAS_PARTS, codes[1], .action = codes[2] };
    double *const numbers[] = NUMBERS_OF(judgement);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        ok = ok && take_double(rest, numbers[i]);
    if (codes[0] & HAS_PARTS) {
        ok = ok && take_bytes(rest, &parts, sizeof parts) && parts <= PART_COUNT;
    } else {
        judgement->parts[PART_BAYES] = judgement->bayes;
        judgement->parts[PART_PERCEPTRON] = judgement->perceptron;
        judgement->parts[PART_PERSONAL] = judgement->personal;
    }
    for (size_t i = 0; ok && i < parts; i++)
        ok = take_double(rest, &judgement->parts[i]);
    return ok && judgement->verdict < VERDICT_COUNT && judgement->rule < RULE_COUNT &&
           judgement->action < ACTION_COUNT;
}

static bool unpack_judgements(struct span rest, struct history_row *scan)
{
    scan->recipients.count = 0;
    bool ok = take_judgement(&rest, &scan->record.judgement);
    while (ok && rest.len > 0) {
        struct scan_recipient recipient = { .user = span_cut(&rest, '\0').data };
        ok = take_judgement(&rest, &recipient.judgement);
        array_add(&scan->recipients, recipient);
    }
    scan->record.recipients = scan->recipients.items;
    scan->record.recipient_count = scan->recipients.count;
    return ok;
}

static struct likeness unpack_likeness(struct span rest)
{
    struct likeness likeness = { 0 };
    uint32_t key;
    for (size_t i = 0; i < LIKENESS_KEYS && take_bytes(&rest, &key, sizeof key); i++)
        likeness.keys[i] = le32toh(key);
    return likeness;
}

bool history_row_read(const struct db_value *row, struct history_row *scan, struct error *err)
{
    scan->place = row[0].number;
    scan->bytes = row[10].number;
    scan->share = row[15].number;
    scan->record = (struct scan_record){
        .time = scan->place >> SCAN_SERIAL_BITS,
        .serial = scan->place & SERIAL_MASK,
        .id = db_to_digest(&row[1]),
        .fingerprint = db_to_digest(&row[2]),
        .channel = (enum channel)row[3].number,
        .delivered = (row[4].number & SCAN_DELIVERED) != 0,
        .follow_up = (row[4].number & SCAN_FOLLOW_UP) != 0,
        .truncated = (row[4].number & SCAN_TRUNCATED) != 0,
        .no_from = (row[4].number & SCAN_NO_FROM) != 0,
        .shadow = (row[4].number & SCAN_SHADOW) != 0,
        .trapped = (row[4].number & SCAN_TRAPPED) != 0,
        .flagged = (row[4].number & SCAN_FLAGGED) != 0,
        .upstream = (row[4].number & SCAN_UPSTREAM) != 0,
        .queue_id = row[5].bytes.data,
        .message_id = row[6].bytes.data,
        .sender = row[7].bytes.data,
        .subject = row[8].bytes.data,
        .sender_name = row[11].bytes.data,
        .mail_from = row[12].bytes.data,
        .login = row[13].bytes.data,
        .likeness = unpack_likeness(row[14].bytes),
        .sample = row[16].bytes,
    };
    if ((uint64_t)row[3].number >= CHANNEL_COUNT || !unpack_judgements(row[9].bytes, scan))
        return error_set(err, ERROR_DAMAGED,
                         "history record %" PRId64 " is damaged, or from a newer chaffd",
                         scan->place);
    return !scan->recipients.failed || error_no_memory(err);
}

static int64_t text_key(const char *text, uint64_t seed)
{
    return (int32_t)XXH3_64bits_withSeed(text, strlen(text), seed);
}

static int64_t digest_key(const struct digest *digest, uint64_t seed)
{
    return (int32_t)XXH3_64bits_withSeed(digest->bytes, sizeof digest->bytes, seed);
}

int64_t scan_user_hash(const char *user)
{
    return (int64_t)XXH3_64bits_withSeed(user, strlen(user), KEY_USER);
}

int64_t scan_user_key(int64_t user_hash)
{
    return (int32_t)user_hash;
}

int64_t scan_share(const struct scan_record *record)
{
    uint64_t sum = record->recipient_count == 0 ? ~(uint64_t)scan_user_hash(record->login) : 0;
    for (size_t i = 0; i < record->recipient_count; i++)
        sum += (uint64_t)scan_user_hash(record->recipients[i].user);
    return (int64_t)(sum | 1);
}

static void add_key(scan_keys *keys, int64_t key, int64_t place)
{
    array_add(keys, (struct scan_key){ key, place });
}

void scan_add_keys(const struct scan_record *record, int64_t place, scan_keys *keys)
{
    add_key(keys, digest_key(&record->id, KEY_ID), place);
    add_key(keys, digest_key(&record->fingerprint, KEY_FINGERPRINT), place);
    if (record->queue_id[0] != '\0')
        add_key(keys, text_key(record->queue_id, KEY_QUEUE_ID), place);
    if (record->message_id[0] != '\0')
        add_key(keys, text_key(record->message_id, KEY_MESSAGE_ID), place);
    if (record->login[0] != '\0') /* so that renaming and erasing find it */
        add_key(keys, scan_user_key(scan_user_hash(record->login)), place);
    for (size_t i = 0; i < LIKENESS_KEYS; i++)
        if (record->likeness.keys[i] != 0)
            add_key(keys, (int32_t)record->likeness.keys[i], place);
    for (size_t i = 0; i < record->recipient_count; i++) {
        int64_t user_hash = scan_user_hash(record->recipients[i].user);
        add_key(keys, scan_user_key(user_hash), place);
        add_key(keys, digest_key(&record->fingerprint, (uint64_t)user_hash), place);
        add_key(keys, text_key(record->sender, (uint64_t)user_hash), place);
    }
}

bool scan_query_key(const struct history_query *query, int64_t *key)
{
    if (query->id != NULL)
        *key = digest_key(query->id, KEY_ID);
    else if (query->alike != 0)
        *key = (int32_t)query->alike;
    else if (query->fingerprint != NULL && query->user != NULL)
        *key = digest_key(query->fingerprint, (uint64_t)scan_user_hash(query->user));
    else if (query->queue_id != NULL)
        *key = text_key(query->queue_id, KEY_QUEUE_ID);
    else if (query->message_id != NULL)
        *key = text_key(query->message_id, KEY_MESSAGE_ID);
    else if (query->fingerprint != NULL)
        *key = digest_key(query->fingerprint, KEY_FINGERPRINT);
    else if (query->from != NULL && query->user != NULL)
        *key = text_key(query->from, (uint64_t)scan_user_hash(query->user));
    else if (query->user != NULL)
        *key = scan_user_key(scan_user_hash(query->user));
    else
        return false;
    return true;
}
