/* Commands that hand messages to the daemon. */
#include "mailbox/split.h"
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

static void show_outcome(const struct call *call, const char *name, json_t *result)
{
    if (call->json) {
        field_set_text(result, "message", name);
        json_dumpf(result, stdout, JSON_ENSURE_ASCII);
        putchar('\n');
        return;
    }
    const char *verdict = field_text(result, "verdict");
    say_part(STYLE_PLAIN, "%s: %s; score %+.3f -> %+.3f, now ", name, field_text(result, "outcome"),
             field_number(result, "before"), field_number(result, "after"));
    say_part(style_of_verdict(verdict), "%s", verdict);
    putchar('\n');
}

/* Any bytes can be judged, but those of a picture would only mislead the model. A message may hold
 * a stray NUL, so it is known by its first line. */
static bool is_binary(struct span bytes)
{
    struct span start = span_trim(span_take(&bytes, WINDOW_MAX_LINE));
    span_take(&start, span_starts(start, "\xef\xbb\xbf") ? 3 : 0);
    return span_find(start, '\0') < start.len && !is_header_field(start) &&
           !span_starts(start, "From ");
}

static bool teach(struct call *call, const char *name, struct named_message *message,
                  struct error *err)
{
    if (!lookup_message(call, name, message, err))
        return false;
    if (is_binary(buf_span(&message->bytes)) && strcmp(call->operands[0], "forget") != 0)
        return error_set(err, ERROR_INVALID, "%s is binary or UTF-16, and so no mail message",
                         name);
    /* A sender chooses the Message-ID, and could borrow that of a good message. */
    if (message->ambiguous)
        return error_set(err, ERROR_INVALID,
                         "several scans have the Message-ID %s; pick an id from `chaffctl history "
                         "--message-id`",
                         name);

    struct request request = request_to("POST", "/v1/feedback");
    request_step(&request, call->operands[0]);
    request_option(&request, call, "user");
    request_param(&request, "id", message->id[0] != '\0' ? message->id : NULL);
    request.body = buf_span(&message->bytes);
    json_t *result = client_send(call, &request, err);
    if (result == NULL)
        return err->kind != ERROR_UNAVAILABLE ? error_set(err, err->kind, "%s: %s", name, err->text)
                                              : false;
    show_outcome(call, name, result);
    json_decref(result);
    return true;
}

/* One bad file does not stop the rest. The last error is the command's. */
static bool run_learn(struct call *call, struct error *err)
{
    struct named_message message = { 0 };
    bool ok = true;
    for (size_t i = 1; i < call->operand_count; i++) {
        struct error problem;
        if (teach(call, call->operands[i], &message, &problem))
            continue;
        if (!ok)
            complain("%s", err->text);
        *err = problem;
        ok = false;
        if (problem.kind == ERROR_UNAVAILABLE || problem.kind == ERROR_DENIED)
            break;
    }
    buf_free(&message.bytes);
    return ok;
}

const struct command learn_command = {
    .name = "learn",
    .operands = "spam|ham|forget FILE|ID...",
    .summary = "Teach messages as spam or ham, or take their label back",
    .details = "Each FILE is one message, and - is standard input. An ID is the scan id, queue id\n"
               "or Message-ID of mail in the history. Repeating a label is harmless, and the\n"
               "opposite label replaces it. With --json, each message gets a line of its own.",
    .example = "chaffctl learn spam --user ann@example.org offer.eml",
    .options = OPTIONS({ "user", "ADDRESS", .help = "speak for this mailbox, not for the site" }),
    .run = run_learn,
};
