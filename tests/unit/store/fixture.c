#include "tests/unit/store/fixture.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/when.h"
#include "store/cluster/postgres.h"
#include "store/sqlite.h"

#define PATIENCE_SECONDS 30

struct error err;

void call_failed(const char *call, int line)
{
    ck_abort_msg("line %d: %s: %s", line, call, err.text);
}

void refused(bool failed, enum error_kind kind, const char *words, int line)
{
    ck_assert_msg(failed, "line %d: the call succeeded", line);
    ck_assert_msg(err.kind == kind && strstr(err.text, words) != NULL, "line %d: kind %d: %s", line,
                  err.kind, err.text);
}

const char *text_of(const char *format, ...)
{
    static char texts[32][1024];
    static size_t next;
    char *text = texts[next++ % COUNT_OF(texts)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof texts[0], format, args);
    va_end(args);
    return text;
}

const char *path_of(const char *name)
{
    return text_of("%s/%s", unit_scratch(), name);
}

static void run_on_server(const char *conninfo, const char *sql)
{
    struct db *db = postgres_new(conninfo, &err);
    MUST(db != NULL && postgres_connect(db, POSTGRES_WAIT_FOR_ALL, &err) &&
         db_script(db, sql, &err));
    db_close(db);
}

const char *database(const char *name)
{
    const char *server = getenv("CHAFFD_TEST_POSTGRES");
    if (server == NULL)
        return NULL;
    const char *schema = text_of("\"%s_%s\"", strrchr(unit_scratch(), '-') + 1, name);
    run_on_server(server, text_of("CREATE SCHEMA IF NOT EXISTS %s", schema));
    return text_of("%s options=-csearch_path=%s", server, schema);
}

struct store *try_open(const char *folder, const char *postgres)
{
    struct store_options options = {
        .folder = path_of(folder), .postgres = postgres, .node = folder, .scratch = true
    };
    return store_open(&options, &err);
}

struct store *open_node(const char *folder)
{
    struct store *store = try_open(folder, database("main"));
    MUST(store != NULL);
    follow_to(store, 0); /* a start waits only briefly for the database */
    return store;
}

struct store *open_alone(const char *folder)
{
    struct store *store = try_open(folder, NULL);
    MUST(store != NULL);
    return store;
}

void change_file(const char *path, const char *sql)
{
    struct db *db = sqlite_open(path, true, &err);
    MUST(db != NULL && db_script(db, sql, &err));
    db_close(db);
}

void change_database(const char *name, const char *sql)
{
    run_on_server(database(name), sql);
}

int64_t append(struct store *store, struct entry entry)
{
    MUST(ledger_append(store, &entry, &err));
    return entry.seq;
}

int64_t commit_one(struct store *store, struct entry entry)
{
    MUST(ledger_begin(store, &err));
    int64_t seq = append(store, entry);
    MUST(ledger_commit(store, &err));
    return seq;
}

int64_t report(struct store *store, const char *user, const char *sample)
{
    return commit_one(store, (struct entry){ .user = user, .data = span_of(sample) });
}

void rename_user(struct store *store, const char *from, const char *to)
{
    MUST(ledger_begin(store, &err) && ledger_rename_user(store, from, to, NOW, &err) &&
         ledger_commit(store, &err));
}

void erase_user(struct store *store, const char *user)
{
    MUST(ledger_begin(store, &err) && ledger_erase_user(store, user, NOW, &err) &&
         ledger_commit(store, &err));
}

void follow_to(struct store *store, int64_t seq)
{
    double end = when_monotonic() + PATIENCE_SECONDS;
    int64_t head = 0;
    while (!ledger_follow(store, &err) || !ledger_head(store, &head, &err) || head < seq) {
        MUST(when_monotonic() < end);
        usleep(1000);
    }
}

static const char *finish_list(struct buf *list)
{
    const char *text = text_of("%s", list->len > 0 ? buf_text(list) + 1 : "");
    buf_free(list);
    return text;
}

static bool list_seq(void *list, const struct entry *entry)
{
    buf_printf(list, " %" PRId64, entry->seq);
    return true;
}

const char *seqs(struct store *store, struct ledger_query query)
{
    struct buf list = { 0 };
    MUST(ledger_read(store, &query, list_seq, &list, &err));
    return finish_list(&list);
}

static bool list_feedback(void *list, const struct entry *entry)
{
    buf_printf(list, " %" PRId64 ":%s:", entry->seq, entry->user);
    buf_add(list, entry->data.data, entry->data.len);
    return true;
}

const char *feedback(struct store *store)
{
    struct buf list = { 0 };
    struct ledger_query query = { .kinds = 1 << ENTRY_FEEDBACK };
    MUST(ledger_read(store, &query, list_feedback, &list, &err));
    return finish_list(&list);
}

struct digest digest_of(int64_t number)
{
    struct digest digest = { 0 };
    memcpy(digest.bytes, &number, sizeof number);
    return digest;
}

struct scan_record scan_of(int number, int64_t time)
{
    return (struct scan_record){
        .id = digest_of(number),
        .fingerprint = digest_of(-number),
        .time = time,
        .queue_id = text_of("Q%d", number),
        .message_id = text_of("%d@example.org", number),
        .sender = "shop@example.net",
        .subject = text_of("%d", number),
        .sender_name = "The Shop",
        .mail_from = "bounces@mailer.example",
        .login = "",
        .sample = span_of("sample"),
    };
}

void write_scan(struct store *store, const struct scan_record *record)
{
    MUST(history_write(store, &record, 1, INT64_MAX, &(struct trimmed){ 0 }, &err));
}

void deliver(struct store *store, int number, int64_t time, const char *users)
{
    struct scan_recipient recipients[4] = { [1].judgement.verdict = VERDICT_SPAM };
    struct scan_record record = scan_of(number, time);
    record.recipients = recipients;
    for (struct span rest = span_of(users); rest.len > 0;) {
        struct span user = span_cut(&rest, ',');
        recipients[record.recipient_count++].user = text_of("%.*s", (int)user.len, user.data);
    }
    write_scan(store, &record);
}

static bool list_scan(void *list, const struct scan_record *record)
{
    int64_t number;
    memcpy(&number, record->id.bytes, sizeof number);
    buf_printf(list, " %" PRId64, number);
    for (size_t i = 0; i < record->recipient_count; i++)
        buf_printf(list, "%c%s", i == 0 ? ':' : ',', record->recipients[i].user);
    return true;
}

const char *scans(struct store *store, struct history_query query)
{
    struct buf list = { 0 };
    MUST(history_read(store, &query, list_scan, &list, &err));
    return finish_list(&list);
}

static bool count_scan(void *count, const struct scan_record *record)
{
    (void)record;
    ++*(int64_t *)count;
    return true;
}

int64_t count_scans(struct store *store, struct history_query query)
{
    int64_t count = 0;
    MUST(history_read(store, &query, count_scan, &count, &err));
    return count;
}

static void add_day(void *total, const struct traffic_day *day)
{
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        *(int64_t *)total += day->verdicts[i];
}

int64_t total_traffic(struct store *store)
{
    int64_t total = 0;
    MUST(history_traffic(store, add_day, &total, &err));
    return total;
}

struct buf read_file(const char *path)
{
    struct buf content = { 0 };
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        return content;
    while (!feof(file) && !ferror(file)) {
        char *room = buf_reserve(&content, BUFSIZ);
        content.len += fread(room, 1, BUFSIZ, file);
    }
    fclose(file);
    return content;
}

static bool describe_entry(void *out, const struct entry *entry)
{
    buf_printf(out, "%" PRId64 ":%d:%s:%zu ", entry->seq, entry->kind, entry->user,
               entry->data.len);
    return true;
}

void expect_same_ledger(struct store *a, struct store *b)
{
    struct buf left = { 0 }, right = { 0 };
    MUST(ledger_read(a, &(struct ledger_query){ 0 }, describe_entry, &left, &err) &&
         ledger_read(b, &(struct ledger_query){ 0 }, describe_entry, &right, &err));
    ck_assert_str_eq(buf_text(&left), buf_text(&right));
    buf_free(&left);
    buf_free(&right);
}

unsigned pick(unsigned *state, unsigned count)
{
    *state = *state * 1103515245 + 12345;
    return (*state >> 16) % count;
}

int64_t random_step(struct store *store, unsigned *state)
{
    static const char *const users[] = { "ann", "bob", "cat", "dan" };
    const char *user = users[pick(state, 4)], *other = users[pick(state, 4)];
    int64_t head = report(store, other, "x"), seq = 1 + pick(state, (unsigned)head);
    unsigned step = pick(state, 6);
    if (step == 0)
        erase_user(store, user);
    else if (step == 1)
        MUST(ledger_begin(store, &err) && ledger_drop(store, &seq, 1, NOW, &err) &&
             ledger_commit(store, &err));
    else if (step < 5)
        rename_user(store, user, users[pick(state, 4)]);
    else
        report(store, user, "y");
    return head + 1;
}

void unit_register(TCase *tests)
{
    register_ledger(tests);
    register_history(tests);
    if (getenv("CHAFFD_TEST_POSTGRES") != NULL) {
        register_nodes(tests);
        register_rejoin(tests);
        return;
    }
    register_file(tests);
    register_scale(tests);
    register_snapshot(tests);
    register_transfer(tests);
}
