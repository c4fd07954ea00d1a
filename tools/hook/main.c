/* chaffd-hook: what Dovecot's Sieve scripts run, as the mail user, for one message. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "tools/hook/spool.h"

#define DEFAULT_SOCKET "/run/chaffd/hook.sock"
#define DEFAULT_SPOOL "/var/spool/chaffd"

static const char usage[] =
    "Usage: chaffd-hook [OPTION]... ACTION USER < MESSAGE\n"
    "       chaffd-hook [OPTION]... flush\n"
    "\n"
    "spam, ham and forget report the message for USER, or spool it if chaffd cannot take it now.\n"
    "unjunk is ham, but only if the message was junked. implied-spam, implied-ham and\n"
    "implied-unjunk count for less, and say nothing of the sender.\n"
    "check prints USER's own verdict: ham, unsure or spam; or shadow, in shadow mode.\n"
    "flush sends all that is spooled to --url. Every other run with --url sends some.\n"
    "\n"
    "  --socket PATH       chaffd's hook.socket (" DEFAULT_SOCKET ")\n"
    "  --spool DIR         chaffd's hook.spool (" DEFAULT_SPOOL "); with --url, a folder of\n"
    "                      the mail user that others cannot write to\n"
    "  --url URL           a chaffd on another host, in place of the socket\n"
    "  --token-file FILE   for --url: it holds a token of the role mailstore\n"
    "  --ca-file FILE      for --url: trust these certificates instead of the system's\n";

struct job {
    struct server server;
    const char *spool, *user;
    const struct report_kind *kind; /* NULL for a check */
    struct span message;
};

static int check(const struct job *job)
{
    /* First, so that the verdict knows the user's last reports. */
    if (job->server.url != NULL && spool_is_private(job->spool))
        spool_send(job->spool, &job->server);
    struct answer answer = post(&job->server, NULL, job->user, job->message);
    int status = EX_OK;
    if (answer.status != STATUS_OK)
        status = explain(&job->server, &answer);
    else if (json_is_true(json_object_get(answer.body, "shadow")))
        puts("shadow");
    else
        puts(json_string_value(json_object_get(answer.body, "verdict")));
    json_decref(answer.body);
    return status;
}

static bool spool_report(const struct job *job)
{
    return spool_add(job->spool, job->kind, job->user, job->message) ||
           complain(false, "cannot spool the report in %s: %s", job->spool, strerror(errno));
}

static int report(const struct job *job)
{
    const struct server *server = &job->server;
    bool remote = server->url != NULL, can_spool = !remote || spool_is_private(job->spool);
    /* A report must not overtake older ones. Over the socket, chaffd sees to that. */
    if (remote && can_spool && spool_send(job->spool, server) != SPOOL_EMPTY)
        return spool_report(job) ? EX_OK : EX_TEMPFAIL;

    struct answer answer = post(server, job->kind, job->user, job->message);
    json_decref(answer.body);
    if (answer.status == STATUS_OK)
        return EX_OK;
    if (!is_temporary(server, &answer) || !can_spool || !spool_report(job))
        return explain(server, &answer);
    /* chaffd's log cannot show a wrong URL or certificate, so Dovecot's must. */
    if (remote)
        explain(server, &answer);
    return EX_OK;
}

static int flush(struct job *job)
{
    job->server.patient = true;
    if (job->server.url == NULL)
        return complain(EX_USAGE, "%s", "flush needs --url; chaffd empties its own spool");
    if (!spool_is_private(job->spool))
        return EX_CONFIG;
    return spool_send(job->spool, &job->server) == SPOOL_EMPTY ? EX_OK : EX_TEMPFAIL;
}

static int read_message(struct buf *message)
{
    if (!read_all(STDIN_FILENO, message, SPOOL_MAX_MESSAGE))
        return complain(EX_IOERR, "read the message: %s", strerror(errno));
    if (message->len > SPOOL_MAX_MESSAGE)
        return complain(EX_DATAERR, "the message has more than %ld bytes", SPOOL_MAX_MESSAGE);
    return message->len > 0 ? EX_OK : complain(EX_DATAERR, "%s", "the message is empty");
}

static int run(struct job *job, const char *action)
{
    job->kind = report_kind_find(span_of(action));
    if (job->kind == NULL && strcmp(action, "check") != 0)
        return complain(EX_USAGE, "the action is spam, ham or another that --help lists, not %s",
                        action);
    if (job->user[0] == '\0' || strlen(job->user) >= USER_SIZE || strchr(job->user, '\n') != NULL)
        return complain(EX_USAGE, "USER must be one line of 1 to %d bytes", USER_SIZE - 1);

    struct buf message = { 0 };
    int status = read_message(&message);
    job->message = buf_span(&message);
    if (status == EX_OK)
        status = job->kind != NULL ? report(job) : check(job);
    buf_free(&message);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "socket", required_argument, NULL, 0 },
        { "spool", required_argument, NULL, 1 },
        { "url", required_argument, NULL, 2 },
        { "token-file", required_argument, NULL, 3 },
        { "ca-file", required_argument, NULL, 4 },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    struct job job = { .server.socket = DEFAULT_SOCKET, .spool = DEFAULT_SPOOL };
    const char **values[] = { &job.server.socket, &job.spool, &job.server.url,
                              &job.server.token_file, &job.server.ca_file };
    int option;
    /* The "+" ends the options at the action, since a user's name may begin with a dash. The Sieve
     * scripts give every option, and leave those empty that Dovecot has no setting for. */
    while ((size_t)(option = getopt_long(argc, argv, "+h", options, NULL)) < COUNT_OF(values))
        if (optarg[0] != '\0')
            *values[option] = optarg;
    bool flushing = argc - optind == 1 && strcmp(argv[optind], "flush") == 0;
    if (option != -1 || (argc - optind != 2 && !flushing)) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? EX_OK : EX_USAGE;
    }
    if (job.server.url != NULL && job.server.token_file == NULL)
        return complain(EX_USAGE, "%s", "--url needs --token-file");
    job.user = argv[optind + 1];
    return flushing ? flush(&job) : run(&job, argv[optind]);
}
