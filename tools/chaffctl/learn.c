#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/verdict.h"
#include "mailbox/input.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/output.h"

static bool run_learn(struct call *call, struct error *err)
{
    struct buf message = { 0 };
    bool ok = true;
    for (size_t i = 1; ok && i < call->operand_count; i++) {
        ok = mailbox_read_message(call->operands[i], &message, err);
        if (!ok)
            break;
        struct request request = request_to("POST", "/v1/feedback");
        request_step(&request, call->operands[0]);
        request_option(&request, call, "user");
        request.body = buf_span(&message);
        json_t *result = client_send(call, &request, err);
        ok = result != NULL;
        if (ok && call->json)
            say_json(json_incref(result), err);
        else if (ok)
            say("%s: %s, score %+.3f -> %+.3f", call->operands[i], field_text(result, "outcome"),
                field_number(result, "before"), field_number(result, "after"));
        json_decref(result);
    }
    buf_free(&message);
    return ok;
}

const struct command learn_command = {
    .name = "learn",
    .operands = "spam|ham|forget FILE...",
    .summary = "Teach messages as spam or ham, or take their label back",
    .example = "chaffctl learn spam --user ann@example.org offer.eml",
    .options = OPTIONS({ "user", "ADDRESS", .help = "speak for this mailbox, not for the site" }),
    .run = run_learn,
};
