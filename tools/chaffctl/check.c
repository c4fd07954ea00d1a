#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/lookup.h"

static void show_verdict(const struct call *call, const json_t *result)
{
    (void)call;
    const char *verdict = field_text(result, "verdict");
    say_part(style_of_verdict(verdict), "%s", verdict);
    say(" probability=%.4f score=%+.3f rule=%s action=%s id=%s",
        field_number(result, "probability"), field_number(result, "score"),
        field_text(result, "rule"), field_text(result, "action"), field_text(result, "id"));
}

static bool run_check(struct call *call, struct error *err)
{
    struct buf message = { 0 };
    bool ok = lookup_file(call->operands[0], &message, err);
    if (ok) {
        struct request request = request_to("POST", "/v1/check");
        request_option(&request, call, "user");
        request.body = buf_span(&message);
        ok = client_show(call, &request, show_verdict, err);
    }
    buf_free(&message);
    return ok;
}

const struct command check_command = {
    .name = "check",
    .operands = "FILE",
    .summary = "Judge a message",
    .details = "FILE is one message, or - for standard input. The exit status is 0 whatever the\n"
               "verdict. `chaffctl why` takes the id that is printed.",
    .example = "chaffctl check --user ann@example.org message.eml",
    .options = OPTIONS({ "user", "ADDRESS", .help = "judge for this mailbox, not for the site" }),
    .run = run_check,
};
