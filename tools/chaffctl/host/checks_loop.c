/* The whole loop, tried on one mailbox: a test spam is delivered and filed, is moved out of Junk as
 * its user would, and is reported. Then the message and the report are taken away again. */
#include <curl/curl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/when.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/host/probe.h"
#include "tools/chaffctl/host/program.h"

#define DELIVERY_SECONDS 15
#define REPORT_SECONDS 3 /* a spooled report is learned within one */
#define POLL_MICROSECONDS 100000
#define SUBJECT "A test by chaffctl doctor"

/* doveadm's words for our message. The time spares it from reading every header in the mailbox. */
#define OUR_MESSAGE(loop) "savedsince", "1h", "header", "Message-ID", (loop)->id

struct loop {
    struct doctor *doctor;
    const struct dovecot *dovecot;
    const char *login;
    char id[33];
    struct buf message;
    char folder[512], uid[16];   /* where it was filed */
    char user[CONFIG_TEXT_SIZE]; /* whom the report came from; empty until it has */
    struct error err;
};

/* Without the milter, the header tells the delivery script to judge the message. */
static void write_message(struct loop *loop)
{
    unsigned char random[sizeof loop->id / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(loop->id, sizeof loop->id, random, sizeof random);
    buf_printf(&loop->message,
               "From: " PROBE_ADDRESS "\r\nSubject: " SUBJECT
               " %s\r\nAuto-Submitted: auto-generated"
               "\r\nMessage-ID: <%s@doctor.invalid>\r\nX-Chaffd-Id: %s\r\n\r\n" GTUBE,
               loop->id, loop->id, loop->id);
}

/* A service of master.cf is [HOST:]PORT/inet. Behind postscreen it is smtpd/pass, on port 25. */
static void add_smtp_url(struct buf *url, const char *service)
{
    struct span type = span_of(service), name = span_cut(&type, '/');
    struct span port = span_after_last(name, ':');
    struct span host = port.len < name.len ? (struct span){ name.data, name.len - port.len - 1 }
                                           : span_of("localhost");
    int64_t number = 25;
    text_to_int(port, 1, UINT16_MAX, &number);
    buf_printf(url, "smtp://%.*s:%d/doctor.invalid", (int)host.len, host.data, (int)number);
}

/* From the null sender, so that nothing is sent back. */
static bool send_by_smtp(struct loop *loop)
{
    const struct host *host = &loop->doctor->host;
    const char *domain = host->config.users.default_domain;
    struct buf url = { 0 }, address = { 0 };
    add_smtp_url(&url, host->postfix.service);
    buf_add_text(&address, loop->login);
    if (strchr(loop->login, '@') == NULL && domain[0] != '\0')
        buf_printf(&address, "@%s", domain);
    struct curl_slist *recipients = curl_slist_append(NULL, buf_text(&address));
    FILE *message = fmemopen(loop->message.data, loop->message.len, "r");
    char problem[CURL_ERROR_SIZE] = "out of memory";
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, buf_text(&url));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READDATA, message);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)DAEMON_TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    bool ok = (message != NULL && curl_easy_perform(curl) == CURLE_OK) ||
              error_set(&loop->err, ERROR_UNAVAILABLE, "Postfix did not take it for %s: %s",
                        buf_text(&address), problem);
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
    if (message != NULL)
        fclose(message);
    buf_free(&url);
    buf_free(&address);
    return ok;
}

/* Not by `doveadm exec`, under which a program misses the settings of its own protocol. */
static bool run_service(struct loop *loop, const char *name, const char *user_option,
                        struct program_io *io)
{
    const char *file = loop->dovecot->file;
    struct buf path = { 0 };
    bool ok = program_output((const char *[]){ "doveconf", "-c", file, "-h", "libexec_dir", NULL },
                             &path, &loop->err);
    path.len = span_trim(buf_span(&path)).len;
    buf_printf(&path, "/%s", name);
    const char *words[] = { buf_text(&path), "-c", file, user_option, loop->login, NULL };
    ok = ok && program_run(words, io, &loop->err);
    buf_free(&path);
    return ok;
}

static bool send_by_lda(struct loop *loop)
{
    struct program_io io = { .in = buf_span(&loop->message) };
    bool ok = run_service(loop, "dovecot-lda", "-ed", &io);
    program_io_free(&io);
    return ok;
}

/* The milter would stop the test spam where the site holds or rejects. */
static bool can_use_postfix(const struct doctor *doctor)
{
    const struct host *host = &doctor->host;
    return host->postfix_error.kind == 0 && host->postfix.service[0] != '\0' &&
           host->config.policy.hold == 0 && host->config.policy.reject == 0;
}

static bool find_message(struct loop *loop)
{
    struct program_io io = { 0 };
    dovecot_admin(loop->dovecot, &io, &loop->err, "-f", "tab", "fetch", "-u", loop->login,
                  "uid mailbox", OUR_MESSAGE(loop), NULL);
    struct span rows = buf_span(&io.out);
    span_cut(&rows, '\n');
    struct span row = span_cut(&rows, '\n');
    text_copy_printable(loop->uid, sizeof loop->uid, span_cut(&row, '\t'));
    text_copy_printable(loop->folder, sizeof loop->folder, row);
    program_io_free(&io);
    return loop->folder[0] != '\0';
}

/* In an IMAP session, since doveadm's own moves run no Sieve script. Dovecot looks the user up and
 * becomes their uid, as it does after a login. Leaves its last complaint in loop->err. */
static bool move_to_inbox(struct loop *loop)
{
    struct program_io name = { 0 }, io = { 0 };
    struct buf commands = { 0 };
    bool ok = dovecot_admin(loop->dovecot, &name, &loop->err, "mailbox", "mutf7", "--",
                            loop->folder, NULL);
    struct span folder = span_trim(buf_span(&name.out));
    buf_printf(&commands,
               "a SELECT {%zu+}\r\n%.*s\r\nb UID STORE %s +FLAGS (\\Seen)\r\n"
               "c UID MOVE %s INBOX\r\n",
               folder.len, (int)folder.len, folder.data, loop->uid, loop->uid);
    io.in = buf_span(&commands);
    ok = ok && run_service(loop, "imap", "-u", &io);
    if (ok) {
        const char *complaint = strstr(buf_text(&io.complaints), "chaffd-hook: ");
        error_format(&loop->err, ERROR_INVALID, "%.*s",
                     complaint != NULL ? (int)strcspn(complaint, "\n") : 0,
                     complaint != NULL ? complaint : "");
    }
    program_io_free(&name);
    program_io_free(&io);
    buf_free(&commands);
    return ok;
}

static bool find_report(struct loop *loop)
{
    struct request request = request_to("GET", "/v1/feedback");
    request_param(&request, "source", "report");
    request_param(&request, "limit", "200");
    struct error ignored; /* it is tried again */
    json_t *page = client_send(loop->doctor->call, &request, &ignored);
    const json_t *entry;
    FOR_EACH (entry, field(page, "items"))
        if (strstr(field_text(entry, "subject"), loop->id) != NULL)
            snprintf(loop->user, sizeof loop->user, "%s", field_text(entry, "user"));
    json_decref(page);
    return loop->user[0] != '\0';
}

static bool await(bool (*condition)(struct loop *loop), struct loop *loop, int seconds)
{
    for (double deadline = when_monotonic() + seconds; !condition(loop); usleep(POLL_MICROSECONDS))
        if (when_monotonic() > deadline)
            return false;
    return true;
}

/* The id of the newest scan of a test message, among this user's or with NULL among all. */
static json_t *newest_scan(struct loop *loop, const char *user)
{
    struct request request = request_to("GET", "/v1/history");
    request_param(&request, "user", user);
    request_param(&request, "sender", PROBE_ADDRESS);
    request_param(&request, "limit", "1");
    json_t *page = client_send(loop->doctor->call, &request, &loop->err);
    json_t *id = json_incref(field(json_array_get(field(page, "items"), 0), "id"));
    json_decref(page);
    return id;
}

/* Otherwise a user's reports would change the verdicts of a name that gets no mail. */
static bool was_judged_for_reporter(struct loop *loop)
{
    json_t *at_delivery = newest_scan(loop, NULL), *theirs = newest_scan(loop, loop->user);
    bool same = json_equal(at_delivery, theirs);
    json_decref(at_delivery);
    json_decref(theirs);
    return same;
}

static enum health try_filing(struct loop *loop)
{
    struct doctor *doctor = loop->doctor;
    set_fix(doctor, "The mail log says why. --mailbox takes a name that logs in to Dovecot.");
    if (!(can_use_postfix(doctor) ? send_by_smtp(loop) : send_by_lda(loop)))
        return found(doctor, HEALTH_BROKEN, "A test spam could not be sent: %s.", loop->err.text);
    if (!await(find_message, loop, DELIVERY_SECONDS))
        return found(doctor, HEALTH_BROKEN,
                     "A test spam did not reach %s within %d seconds. If it comes later, delete "
                     "\"" SUBJECT "\".",
                     loop->login, DELIVERY_SECONDS);
    set_fix(doctor, "Sieve runs only if Dovecot delivers the mail, as over LMTP. If it does, "
                    "Dovecot's log says what failed.");
    if (strcmp(loop->folder, "INBOX") == 0)
        return found(doctor, HEALTH_BROKEN, "A test spam stayed in the Inbox of %s.", loop->login);
    return HEALTH_OK;
}

static enum health try_reporting(struct loop *loop)
{
    struct doctor *doctor = loop->doctor;
    set_fix(doctor, "Mend what the other checks name. Dovecot's log may say more.");
    if (!move_to_inbox(loop))
        return found(doctor, HEALTH_BROKEN, "The test spam could not be moved: %s.",
                     loop->err.text);
    if (!await(find_report, loop, REPORT_SECONDS))
        return found(doctor, HEALTH_BROKEN, "No report came of a move from %s to the Inbox. %s",
                     loop->folder, loop->err.text);
    set_fix(doctor, "Set users.default_domain or users.aliases, so that the login and the address "
                    "are one user.");
    if (!await(was_judged_for_reporter, loop, REPORT_SECONDS))
        return found(doctor, HEALTH_BROKEN, "%s reports mail that was judged for another name.",
                     loop->user);
    return found(doctor, HEALTH_OK, "A test spam went through %s into %s, and %s reported it.",
                 can_use_postfix(doctor) ? "Postfix" : "dovecot-lda", loop->folder, loop->user);
}

static bool clean_up(struct loop *loop)
{
    struct program_io io = { 0 };
    bool ok = loop->folder[0] == '\0' ||
              dovecot_admin(loop->dovecot, &io, &loop->err, "expunge", "-u", loop->login, "mailbox",
                            "*", OUR_MESSAGE(loop), NULL);
    program_io_free(&io);
    if (loop->user[0] == '\0')
        return ok;
    struct request request = request_to("POST", "/v1/feedback/forget");
    request_param(&request, "user", loop->user);
    request.body = buf_span(&loop->message);
    json_t *answer = client_send(loop->doctor->call, &request, &loop->err);
    ok = ok && answer != NULL &&
         (strcmp(field_text(answer, "outcome"), "forgotten") == 0 ||
          error_set(&loop->err, ERROR_INVALID, "its text was changed on the way"));
    json_decref(answer);
    return ok;
}

enum health check_loop(struct doctor *doctor)
{
    struct loop loop = { doctor, &doctor->host.dovecot, .login = doctor->host.mailbox };
    if (loop.login == NULL)
        return found(doctor, HEALTH_SKIPPED, "To try it with a test spam, give --mailbox USER.");
    if (doctor->host.config.policy.shadow)
        return found(doctor, HEALTH_SKIPPED, "In shadow mode nothing is filed.");
    set_fix(doctor, "Run it on Dovecot's host, as root and while Dovecot runs.");
    if (doctor->host.dovecot_error.kind != 0)
        return found(doctor, HEALTH_BROKEN, "%s.", doctor->host.dovecot_error.text);
    struct program_io io = { 0 };
    bool exists = dovecot_admin(loop.dovecot, &io, &loop.err, "user", "--", loop.login, NULL);
    program_io_free(&io);
    if (!exists || strpbrk(loop.login, "*?") != NULL)
        return found(doctor, HEALTH_BROKEN, "Dovecot has no single user %s. %s", loop.login,
                     exists ? "" : loop.err.text);

    write_message(&loop);
    enum health health = try_filing(&loop);
    if (health == HEALTH_OK)
        health = try_reporting(&loop);
    if (!clean_up(&loop) && health == HEALTH_OK) {
        set_fix(doctor, "Delete \"" SUBJECT "\", and take its report back with `chaffctl undo`.");
        health = found(doctor, HEALTH_WARNING, "It works, but the test spam is left over: %s.",
                       loop.err.text);
    }
    buf_free(&loop.message);
    return health;
}
