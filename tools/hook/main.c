/* chaffd-hook: what Dovecot's Sieve scripts run, as the mail user, for one message. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/verdict.h"
#include "daemon/dovecot/format.h"
#include "filter/filter.h"
#include "tools/hook/post.h"

#define DEFAULT_SOCKET "/run/chaffd/hook.sock"
#define DEFAULT_SPOOL "/var/spool/chaffd"
#define complain(status, format, ...)                                                              \
    (fprintf(stderr, "chaffd-hook: " format "\n", __VA_ARGS__), status)

enum {
    READ_SIZE = 64 * 1024,
    STATUS_OK = 200,
    STATUS_FORBIDDEN = 403,
    STATUS_TOO_MANY = 429,
    STATUS_SERVER_ERROR = 500
};

static const char usage[] =
    "Usage: chaffd-hook [--socket PATH] [--spool DIR] {spam,ham,forget,check} USER < MESSAGE\n"
    "\n"
    "spam, ham and forget report the message for USER, or spool it if chaffd cannot take it now.\n"
    "check prints USER's own verdict: ham, unsure or spam; or shadow, in shadow mode.\n"
    "\n"
    "  --socket PATH   chaffd's hook.socket (" DEFAULT_SOCKET ")\n"
    "  --spool DIR     chaffd's hook.spool (" DEFAULT_SPOOL ")\n";

struct job {
    const char *socket, *spool, *action, *user;
    struct span message;
};

static bool is_temporary(const struct answer *answer)
{
    return answer->status == 0 || answer->status == STATUS_TOO_MANY ||
           answer->status >= STATUS_SERVER_ERROR;
}

static int explain(const struct job *job, const struct answer *answer)
{
    if (answer->status == 0)
        return complain(EX_TEMPFAIL, "no answer from chaffd at %s: %s", job->socket,
                        strerror(answer->failure));
    const char *reason = json_string_value(json_object_get(answer->body, "error"));
    if (reason == NULL)
        reason = "an answer that is not chaffd's";
    if (answer->status == STATUS_FORBIDDEN)
        return complain(EX_NOPERM, "%s; if uid %u is the mail store, add it to hook.mailstore",
                        reason, geteuid());
    return complain(is_temporary(answer) ? EX_TEMPFAIL : EX_DATAERR, "%s (HTTP %d)", reason,
                    answer->status);
}

static int check(const struct job *job)
{
    struct answer answer = post(job->socket, "/v1/check?delivery=1&", job->user, job->message);
    const char *verdict = json_string_value(json_object_get(answer.body, "verdict"));
    int status = EX_OK;
    if (verdict == NULL)
        status = explain(job, &answer);
    else
        puts(json_is_true(json_object_get(answer.body, "shadow")) ? "shadow" : verdict);
    json_decref(answer.body);
    return status;
}

static int report(const struct job *job)
{
    char target[sizeof "/v1/feedback/forget?"];
    snprintf(target, sizeof target, "/v1/feedback/%s?", job->action);
    struct answer answer = post(job->socket, target, job->user, job->message);
    int status = EX_OK;
    if (is_temporary(&answer)) {
        if (!drop_report(job->spool, job->action, job->user, job->message)) {
            fprintf(stderr, "chaffd-hook: cannot spool the report in %s: %s\n", job->spool,
                    strerror(errno));
            status = explain(job, &answer);
        }
    } else if (answer.status != STATUS_OK) {
        status = explain(job, &answer);
    }
    json_decref(answer.body);
    return status;
}

static int read_message(struct buf *message)
{
    while (message->len <= SPOOL_MAX_MESSAGE) {
        char *room = buf_reserve(message, READ_SIZE);
        ssize_t got = room == NULL ? -1 : read(STDIN_FILENO, room, READ_SIZE);
        if (got < 0)
            return complain(EX_IOERR, "read the message: %s", strerror(errno));
        if (got == 0)
            return message->len > 0 ? EX_OK : complain(EX_DATAERR, "%s", "the message is empty");
        message->len += (size_t)got;
    }
    return complain(EX_DATAERR, "the message has more than %ld bytes", SPOOL_MAX_MESSAGE);
}

static int run(struct job *job)
{
    bool reporting = false;
    for (size_t i = 0; i < LABEL_COUNT; i++)
        reporting |= strcmp(job->action, label_names[i]) == 0;
    if (!reporting && strcmp(job->action, "check") != 0)
        return complain(EX_USAGE, "the action is spam, ham, forget or check, not %s", job->action);
    if (job->user[0] == '\0' || strlen(job->user) >= USER_SIZE || strchr(job->user, '\n') != NULL)
        return complain(EX_USAGE, "USER must be one line of 1 to %d bytes", USER_SIZE - 1);

    struct buf message = { 0 };
    int status = read_message(&message);
    job->message = buf_span(&message);
    if (status == EX_OK)
        status = reporting ? report(job) : check(job);
    buf_free(&message);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "socket", required_argument, NULL, 's' },
        { "spool", required_argument, NULL, 'd' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    struct job job = { .socket = DEFAULT_SOCKET, .spool = DEFAULT_SPOOL };
    int option;
    /* The "+" ends the options at the action, since a user's name may begin with a dash. */
    while ((option = getopt_long(argc, argv, "+h", options, NULL)) == 's' || option == 'd')
        *(option == 's' ? &job.socket : &job.spool) = optarg;
    if (option != -1 || argc - optind != 2) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? EX_OK : EX_USAGE;
    }
    job.action = argv[optind];
    job.user = argv[optind + 1];
    return run(&job);
}
