/* The connection stays in libpq's pipeline mode: within a transaction, statements without a result
 * are only queued, so that a group of writes costs one round trip. */
#include "store/cluster/postgres.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

#include "base/when.h"

#define CONNECT_SECONDS "3"    /* for each address */
#define RECONNECT_SECONDS 0.25 /* a caller's wait for a server that failed last time */
#define ANSWER_SECONDS 4.0     /* a second more than statement_timeout */
#define FIRST_PAUSE_SECONDS 0.05
#define LONGEST_PAUSE_SECONDS 1.0
#define STABLE_SECONDS 5.0 /* a connection that lasted this long ends the back-off */
#define MAX_QUEUED 512
#define NO_ANSWER "the server does not answer"

/* The timeouts free the locks of a node that has gone. Plans are kept for the whole connection, and
 * may be made while the tables are empty, so all but the indexed ones are ruled out. */
#define SETTINGS                                                                                   \
    "SET statement_timeout = '3s'; SET idle_in_transaction_session_timeout = '10s';"               \
    "SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;"  \
    "SET plan_cache_mode = force_generic_plan; SET jit = off; SET enable_seqscan = off;"           \
    "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"          \
    "SET enable_sort = off; SELECT set_config('synchronous_commit', 'on', false)"                  \
    " WHERE current_setting('synchronous_commit') = 'off'"

/* Numbers from pg_type, which never change. */
enum {
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT4 = 23,
    OID_TEXT = 25
};

/* As libpq's options. They are empty for none, which libpq takes as not given. */
struct server {
    char host[NI_MAXHOST], address[NI_MAXHOST], port[NI_MAXSERV];
};

struct postgres {
    struct db db;
    char *conninfo;
    struct postgres *first; /* whose server it connects to: itself, unless it was given another */
    pthread_mutex_t server_lock;
    struct server server; /* that it is connected to over TCP */
    PGconn *conn;
    bool connecting, connected, in_transaction;
    pthread_t attempt; /* while it is connecting */
    double connected_at, retry_at, pause;
    struct error failure;
    size_t queued;
    ARRAY_OF(uint64_t) prepared; /* the hashes that name this connection's statements */
};

static void note_server(struct postgres *self, const PGconn *conn)
{
    struct server server = { 0 };
    if (conn != NULL && PQhostaddr(conn)[0] != '\0' && PQport(conn)[0] != '\0') {
        snprintf(server.host, sizeof server.host, "%s", PQhost(conn));
        snprintf(server.address, sizeof server.address, "%s", PQhostaddr(conn));
        snprintf(server.port, sizeof server.port, "%s", PQport(conn));
    }
    pthread_mutex_lock(&self->server_lock);
    self->server = server;
    pthread_mutex_unlock(&self->server_lock);
}

static void disconnect(struct postgres *self)
{
    note_server(self, NULL);
    PQfinish(self->conn);
    self->conn = NULL;
    self->connected = self->in_transaction = false;
    self->queued = 0;
    array_free(&self->prepared);
}

void postgres_abandon(struct db *db, const struct error *why)
{
    struct postgres *self = (struct postgres *)db;
    double now = when_monotonic();
    if (self->connected && now - self->connected_at > STABLE_SECONDS)
        self->pause = 0;
    self->retry_at = now + self->pause;
    self->pause = fmin(fmax(self->pause * 2, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS);
    self->failure = *why;
    disconnect(self);
}

static bool failed_before(const struct postgres *self, struct error *err)
{
    *err = self->failure;
    return false;
}

/* Later lines of libpq's messages are hints, or quote the data. */
static bool fail(struct postgres *self, const char *message, struct error *err)
{
    error_format(err, ERROR_UNAVAILABLE, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
    postgres_abandon(&self->db, err);
    return false;
}

static bool fail_in_libpq(struct postgres *self, struct error *err)
{
    return fail(self, PQerrorMessage(self->conn), err);
}

static bool wait_for(const struct postgres *self, short events, double seconds)
{
    struct pollfd watch = { .fd = PQsocket(self->conn), .events = events };
    int ready;
    do {
        ready = poll(&watch, 1, (int)ceil(fmax(seconds, 0) * 1000));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Sends and receives until PQgetResult() will not block. */
static bool await_result(struct postgres *self, struct error *err)
{
    while (PQisBusy(self->conn)) {
        int unsent = PQflush(self->conn);
        if (unsent < 0)
            return fail_in_libpq(self, err);
        if (unsent == 0 && !PQisBusy(self->conn))
            break;
        if (!wait_for(self, unsent > 0 ? POLLIN | POLLOUT : POLLIN, ANSWER_SECONDS))
            return fail(self, NO_ANSWER, err);
        if (!PQconsumeInput(self->conn))
            return fail_in_libpq(self, err);
    }
    return PQstatus(self->conn) == CONNECTION_OK || fail_in_libpq(self, err);
}

static struct db_value read_value(const PGresult *result, int row, int column)
{
    struct span bytes = { PQgetvalue(result, row, column),
                          (size_t)PQgetlength(result, row, column) };
    Oid type = PQftype(result, column);
    if (type != OID_INT8 && type != OID_INT4)
        return (struct db_value){ type == OID_BYTEA ? DB_TYPE_BLOB : DB_TYPE_TEXT, 0, bytes };
    uint64_t bits = bytes.len > 0 && (bytes.data[0] & 0x80) != 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        bits = bits << 8 | (uint8_t)bytes.data[i];
    return db_int((int64_t)bits);
}

/* Only the last statement's rows are wanted. */
static void keep_rows(const PGresult *result, struct db_rows *rows)
{
    db_rows_clear(rows);
    rows->columns = (size_t)PQnfields(result);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++)
            db_rows_add(rows, read_value(result, row, column));
    }
}

/* Reads every outstanding result: to the pipeline's sync point, or to the end of a script. */
static bool collect(struct postgres *self, struct db_rows *rows, struct error *err)
{
    bool ok = true;
    for (bool done = false; ok && !done;) {
        if (!await_result(self, err))
            return false;
        PGresult *result = PQgetResult(self->conn);
        ExecStatusType status = PQresultStatus(result);
        if (result == NULL)
            done = PQpipelineStatus(self->conn) == PQ_PIPELINE_OFF;
        else if (status == PGRES_PIPELINE_SYNC)
            done = true;
        else if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            ok = fail(self, PQresultErrorMessage(result), err);
        else if (rows != NULL)
            keep_rows(result, rows);
        PQclear(result);
    }
    return ok;
}

static bool finish_queue(struct postgres *self, struct db_rows *rows, struct error *err)
{
    self->queued = 0;
    return PQpipelineSync(self->conn) ? collect(self, rows, err) : fail_in_libpq(self, err);
}

#define NAME_SIZE 24

static bool prepare(struct postgres *self, const char *sql, struct db_args args,
                    char name[NAME_SIZE], struct error *err)
{
    static const Oid oids[] = { OID_INT8, OID_TEXT, OID_BYTEA };
    Oid types[DB_MAX_ARGS] = { 0 };
    for (size_t i = 0; i < args.count; i++)
        types[i] = oids[args.values[i].type];
    uint64_t hash = XXH3_64bits_withSeed(sql, strlen(sql), XXH3_64bits(types, sizeof types));
    snprintf(name, NAME_SIZE, "%" PRIx64, hash);
    for (size_t i = 0; i < self->prepared.count; i++) {
        if (self->prepared.items[i] == hash)
            return true;
    }
    char *text = array_add(&self->prepared, hash) ? strdup(sql) : NULL;
    if (text == NULL)
        return fail(self, "out of memory", err);
    for (char *mark = text; (mark = strchr(mark, '?')) != NULL;)
        *mark = '$';
    bool ok = PQsendPrepare(self->conn, name, text, (int)args.count, types);
    free(text);
    return ok || fail_in_libpq(self, err);
}

static bool query(struct db *db, const char *sql, struct db_args args, struct db_rows *rows,
                  struct error *err)
{
    struct postgres *self = (struct postgres *)db;
    char name[NAME_SIZE];
    if (!self->connected)
        return failed_before(self, err);
    if (!prepare(self, sql, args, name, err))
        return false;

    uint64_t numbers[DB_MAX_ARGS];
    const char *values[DB_MAX_ARGS];
    int lengths[DB_MAX_ARGS], binary[DB_MAX_ARGS];
    for (size_t i = 0; i < args.count; i++) {
        struct span bytes = args.values[i].bytes;
        numbers[i] = htobe64((uint64_t)args.values[i].number);
        if (args.values[i].type == DB_TYPE_INT)
            bytes = (struct span){ (const char *)&numbers[i], sizeof numbers[i] };
        values[i] = bytes.len > 0 ? bytes.data : "";
        lengths[i] = (int)bytes.len;
        binary[i] = true;
    }
    if (!PQsendQueryPrepared(self->conn, name, (int)args.count, values, lengths, binary, true))
        return fail_in_libpq(self, err);
    if (rows == NULL && self->in_transaction && ++self->queued < MAX_QUEUED)
        return true;
    return finish_queue(self, rows, err);
}

static bool script(struct db *db, const char *sql, struct error *err)
{
    struct postgres *self = (struct postgres *)db;
    if (!self->connected)
        return failed_before(self, err);
    if (self->queued > 0 && !finish_queue(self, NULL, err))
        return false;
    if (!PQexitPipelineMode(self->conn) || !PQsendQuery(self->conn, sql))
        return fail_in_libpq(self, err);
    return collect(self, NULL, err) &&
           (PQenterPipelineMode(self->conn) || fail_in_libpq(self, err));
}

static bool begin(struct db *db, enum db_mode mode, struct error *err)
{
    struct postgres *self = (struct postgres *)db;
    self->in_transaction = self->connected;
    if (mode == DB_READ)
        return db_run(db, "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", DB_NO_ARGS, err) &&
               db_run(db, POSTGRES_ALLOW_PAUSES, DB_NO_ARGS, err);
    /* A writer must see what was committed while it waited for its lock. */
    return db_run(db, "BEGIN ISOLATION LEVEL READ COMMITTED", DB_NO_ARGS, err);
}

static bool commit(struct db *db, struct error *err)
{
    ((struct postgres *)db)->in_transaction = false;
    return db_run(db, "COMMIT", DB_NO_ARGS, err);
}

static void rollback(struct db *db)
{
    struct postgres *self = (struct postgres *)db;
    struct error ignored;
    if (self->in_transaction) {
        self->in_transaction = false;
        db_run(db, "ROLLBACK", DB_NO_ARGS, &ignored);
    }
}

/* Only libpq's blocking call passes over a host that says nothing, so it gets a thread. */
static void *attempt(void *context)
{
    const struct postgres *self = context;
    pthread_mutex_lock(&self->first->server_lock);
    const struct server server = self->first->server;
    pthread_mutex_unlock(&self->first->server_lock);
    /* The connection string overrides what stands before it. */
    const char *const options[][2] = {
        { "fallback_application_name", "chaffd" },
        { "target_session_attrs", "read-write" },
        { "dbname", self->conninfo },
        { "client_encoding", "UTF8" },
        { "connect_timeout", CONNECT_SECONDS },
        { "host", server.host },
        { "hostaddr", server.address },
        { "port", server.port },
    };
    const char *keys[COUNT_OF(options) + 1] = { 0 }, *values[COUNT_OF(options) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    return PQconnectdbParams(keys, values, true);
}

/* False if it is still under way after so many seconds. */
static bool await_attempt(struct postgres *self, double seconds)
{
    void *conn;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    if (isfinite(seconds)) {
        double whole, fraction = modf((double)end.tv_nsec / 1e9 + seconds, &whole);
        end = (struct timespec){ end.tv_sec + (time_t)whole, (long)(fraction * 1e9) };
    }
    if (self->connecting && (isfinite(seconds) ? pthread_timedjoin_np(self->attempt, &conn, &end)
                                               : pthread_join(self->attempt, &conn)) == 0) {
        self->conn = conn;
        self->connecting = false;
    }
    return !self->connecting;
}

static void close_connection(struct db *db)
{
    struct postgres *self = (struct postgres *)db;
    await_attempt(self, POSTGRES_WAIT_FOR_ALL);
    disconnect(self);
    free(self->conninfo);
    free(self);
}

struct db *postgres_new(const char *conninfo, struct error *err)
{
    static const struct db_engine engine = {
        query, script, begin, commit, rollback, close_connection,
    };
    /* libpq's own complaint would quote the string, password and all. */
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    if (options == NULL) {
        error_format(err, ERROR_INVALID,
                     "the PostgreSQL connection string is neither KEY=VALUE pairs that libpq knows"
                     " nor a postgresql:// address");
        return NULL;
    }
    PQconninfoFree(options);
    struct postgres *self = calloc(1, sizeof *self);
    if (self == NULL || (self->conninfo = strdup(conninfo)) == NULL) {
        free(self);
        error_no_memory(err);
        return NULL;
    }
    self->db.engine = &engine;
    self->first = self;
    pthread_mutex_init(&self->server_lock, NULL);
    error_format(&self->failure, ERROR_UNAVAILABLE, "PostgreSQL: not connected yet");
    return &self->db;
}

void postgres_connect_like(struct db *db, struct db *first)
{
    ((struct postgres *)db)->first = (struct postgres *)first;
}

bool postgres_poll(struct db *db, bool *news)
{
    struct postgres *self = (struct postgres *)db;
    while (self->connected && wait_for(self, POLLIN, 0)) {
        struct error ignored;
        if (!PQconsumeInput(self->conn))
            fail_in_libpq(self, &ignored);
    }
    for (PGnotify *note; self->connected && (note = PQnotifies(self->conn)) != NULL;) {
        *news |= note->be_pid != PQbackendPID(self->conn);
        PQfreemem(note);
    }
    return self->connected;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* libpq gives a line for each host, and indents its hints. */
static bool fail_to_connect(struct postgres *self, struct error *err)
{
    struct buf causes = { 0 };
    for (struct span rest = span_of(PQerrorMessage(self->conn)); rest.len > 0;) {
        struct span line = span_cut(&rest, '\n');
        if (line.len > 0 && line.data[0] != '\t')
            buf_printf(&causes, "%s%.*s", causes.len > 0 ? "; " : "", (int)line.len, line.data);
    }
    fail(self, buf_text(&causes), err);
    buf_free(&causes);
    return false;
}

bool postgres_connect(struct db *db, double patience, struct error *err)
{
    struct postgres *self = (struct postgres *)db;
    double now = when_monotonic();
    if (now < self->retry_at)
        return failed_before(self, err);
    /* An attempt that nobody waited for may have failed long ago. */
    if (patience > 0 && await_attempt(self, 0) && PQstatus(self->conn) != CONNECTION_OK)
        disconnect(self);
    if (self->conn == NULL && !self->connecting) {
        if (pthread_create(&self->attempt, NULL, attempt, self) != 0)
            return fail(self, "cannot start a thread", err);
        self->connecting = true;
    }

    /* Only a recent failure is a reason to hurry: a distant server needs the full time. */
    bool hurry = self->retry_at > 0 && now < self->retry_at + STABLE_SECONDS;
    if (!await_attempt(self, hurry ? fmin(patience, RECONNECT_SECONDS) : patience)) {
        /* The attempt goes on, but the next callers need not wait for it as well. */
        if (patience > 0) {
            self->retry_at = when_monotonic() + LONGEST_PAUSE_SECONDS;
            error_format(&self->failure, ERROR_UNAVAILABLE, "PostgreSQL: " NO_ANSWER);
        }
        return failed_before(self, err);
    }
    if (PQstatus(self->conn) != CONNECTION_OK)
        return fail_to_connect(self, err);
    self->connected = true;
    self->connected_at = when_monotonic();
    note_server(self, self->conn);
    PQsetNoticeProcessor(self->conn, ignore_notice, NULL);
    return PQsetnonblocking(self->conn, true) == 0 ? script(db, SETTINGS, err)
                                                   : fail_in_libpq(self, err);
}
