/* chaffctl, the postmaster's command line. */
#include <errno.h>
#include <string.h>

#include "tools/chaffctl/client.h"
#include "tools/chaffctl/output.h"
#include "tools/chaffctl/parse.h"

static int status_of(enum error_kind kind)
{
    switch (kind) {
    case ERROR_DENIED:
        return EX_NOPERM;
    case ERROR_MISSING:
        return EX_NOINPUT;
    case ERROR_CONFLICT:
        return EX_TEMPFAIL;
    case ERROR_UNAVAILABLE:
        return EX_UNAVAILABLE;
    default:
        return EX_DATAERR;
    }
}

static int report_failure(const struct parsed *parsed, const struct error *err)
{
    const struct call *call = &parsed->call;
    complain("%s", err->text);
    if (call->status == EX_USAGE) {
        const char *topic = call->command != NULL ? call->command->name : parsed->group;
        fprintf(stderr, "Try `chaffctl %s%s--help`.\n", topic ? topic : "", topic ? " " : "");
    }
    return call->status != 0 ? call->status : status_of(err->kind);
}

static bool run(struct parsed *parsed, struct error *err)
{
    struct call *call = &parsed->call;
    if (call_has(call, "version")) {
        puts("chaffctl " CHAFFD_VERSION);
    } else if (call->command == NULL) {
        bool asked = call_has(call, "help");
        help_overview(asked ? stdout : stderr, parsed->group);
        call->status = asked ? EX_OK : EX_USAGE;
    } else if (call_has(call, "help")) {
        help_command(call->command);
    } else {
        return parse_finish(parsed, err) ? call->command->run(call, err) : call_misused(call);
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--complete") == 0) {
        help_complete(argv + 2, (size_t)argc - 2);
        return EX_OK;
    }

    struct parsed parsed;
    struct error err;
    bool ok = parse_words(&parsed, argv + 1, argc > 0 ? (size_t)argc - 1 : 0, &err)
                  ? run(&parsed, &err)
                  : call_misused(&parsed.call);
    int status = ok ? parsed.call.status : report_failure(&parsed, &err);
    client_free(parsed.call.client);
    parse_free(&parsed);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EX_IOERR;
    }
    return status;
}
