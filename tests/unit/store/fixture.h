/* What the store's tests share. They run against SQLite, or against PostgreSQL if
 * $CHAFFD_TEST_POSTGRES holds KEY=VALUE pairs for a database in which they may make schemas. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H
#include "store/history.h"
#include "store/ledger.h"
#include "store/sql/db.h"
#include "tests/unit/unit.h"

#define NOW INT64_C(1800000000)

extern struct error err;

/* The error's text is read only after the call has run. */
#define MUST(call) ((call) ? (void)0 : call_failed(#call, __LINE__))
#define REFUSED(call, kind, words) refused(!(call), kind, words, __LINE__)
_Noreturn void call_failed(const char *call, int line);
void refused(bool failed, enum error_kind kind, const char *words, int line);

/* Strings from here on last for several further calls. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *path_of(const char *name);

/* The connection string of this test's own, empty schema of that name; NULL for SQLite. */
const char *database(const char *name);

struct store *try_open(const char *folder, const char *postgres);

/* The folder is also the node's name. open_node() uses the engine under test. */
struct store *open_node(const char *folder);
struct store *open_alone(const char *folder);

/* Runs SQL behind the store's back. */
void change_file(const char *path, const char *sql);
void change_database(const char *name, const char *sql);

int64_t append(struct store *store, struct entry entry);
int64_t commit_one(struct store *store, struct entry entry);
int64_t report(struct store *store, const char *user, const char *sample);
void rename_user(struct store *store, const char *from, const char *to);
void erase_user(struct store *store, const char *user);

/* Calls ledger_follow() until the ledger reaches that entry. */
void follow_to(struct store *store, int64_t seq);

/* As "1 2 5". */
const char *seqs(struct store *store, struct ledger_query query);

/* The feedback, as "SEQ:USER:SAMPLE ...". */
const char *feedback(struct store *store);

void expect_same_ledger(struct store *a, struct store *b);

/* A number below `count`. `state` starts as a seed. */
unsigned pick(unsigned *state, unsigned count);

/* Appends a report, and then an edit or another report. Gives the last entry's number. */
int64_t random_step(struct store *store, unsigned *state);

struct digest digest_of(int64_t number);

/* A record whose id, subject and queue id come from its number. */
struct scan_record scan_of(int number, int64_t time);
void write_scan(struct store *store, const struct scan_record *record);

/* Writes scan_of() for recipients parted by commas; for the second the verdict is spam. */
void deliver(struct store *store, int number, int64_t time, const char *users);

/* As "NUMBER:USER,USER ...". */
const char *scans(struct store *store, struct history_query query);
int64_t count_scans(struct store *store, struct history_query query);
int64_t total_traffic(struct store *store);

/* Empty if the file is missing. */
struct buf read_file(const char *path);

void register_file(TCase *tests);
void register_history(TCase *tests);
void register_ledger(TCase *tests);
void register_nodes(TCase *tests);
void register_rejoin(TCase *tests);
void register_scale(TCase *tests);
void register_snapshot(TCase *tests);
void register_transfer(TCase *tests);
#endif
