/* The threshold for a rate of false positives. */
#include "daemon/http/handlers.h"
#include "eval/tune.h"

bool handle_tune(struct request *request, struct error *err)
{
    const char *text = request_text(request, PARAM_FALSE_POSITIVES);
    double rate = TUNE_DEFAULT_RATE;
    struct error why;
    if (text != NULL && !tune_parse_rate(span_of(text), &rate, &why))
        return error_set(err, why.kind, "false_positives: %s", why.text);
    return reply_report(&request->reply, tune_report(request->filter, rate, err), err);
}
