#include "tools/chaffctl/command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/when.h"
#include "tools/chaffctl/output.h"

#define DEFAULT_STATE "/var/lib/chaffd"

const char *call_option(const struct call *call, const char *name)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].spec->name, name) == 0)
            return call->options[i].value;
    return NULL;
}

bool call_has(const struct call *call, const char *name)
{
    return call_option(call, name) != NULL;
}

bool call_int(struct call *call, const char *name, int64_t min, int64_t max, int64_t *value,
              struct error *err)
{
    const char *text = call_option(call, name);
    if (text == NULL || text_to_int(span_of(text), min, max, value))
        return true;
    if (max == INT64_MAX)
        return call_usage(call, err, "--%s takes a whole number from %" PRId64 " up, not \"%s\"",
                          name, min, text);
    return call_usage(call, err,
                      "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name,
                      min, max, text);
}

bool call_double(struct call *call, const char *name, double min, double max, double *value,
                 struct error *err)
{
    const char *text = call_option(call, name);
    return text == NULL || text_to_double(span_of(text), min, max, value) ||
           call_usage(call, err, "--%s takes a number from %g to %g, not \"%s\"", name, min, max,
                      text);
}

bool call_time(struct call *call, const char *name, int64_t *value, struct error *err)
{
    const char *text = call_option(call, name);
    return text == NULL || when_parse(span_of(text), time(NULL), value, err) ||
           call_usage(call, err, "--%s: %s", name, err->text);
}

bool call_duration(struct call *call, const char *name, int64_t *value, struct error *err)
{
    const char *text = call_option(call, name);
    return text == NULL || when_parse_duration(span_of(text), value, err) ||
           call_usage(call, err, "--%s: %s", name, err->text);
}

bool call_period(struct call *call, struct period *period, struct error *err)
{
    *period = (struct period){ 0 };
    if (!call_time(call, "since", &period->since, err) ||
        !call_time(call, "until", &period->until, err))
        return false;
    /* 0 would leave the period open at that end. */
    if (call_has(call, "since") && period->since < 1)
        period->since = 1;
    return !call_has(call, "until") || period->until > period->since ||
           call_usage(call, err, "--until must be later than %s",
                      call_has(call, "since") ? "--since" : "1970");
}

const char *call_state(const struct call *call)
{
    const char *state = call_option(call, "state");
    if (state == NULL)
        state = getenv("CHAFFD_STATE");
    return state != NULL && state[0] != '\0' ? state : DEFAULT_STATE;
}

bool call_config(const struct call *call, struct config *config, struct error *err)
{
    config_defaults(config);
    if (call_has(call, "config"))
        return config_read(config, call_option(call, "config"), err);
    bool installed = !call_has(call, "url") && strcmp(call_state(call), DEFAULT_STATE) == 0;
    return !installed || access(DEFAULT_CONFIG, F_OK) != 0 ||
           config_read(config, DEFAULT_CONFIG, err);
}

void call_add_program(const struct call *call, struct buf *line)
{
    static const char *const names[] = { "state", "url", "token-file" };
    buf_add_text(line, "chaffctl");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!call_has(call, names[i]))
            continue;
        buf_printf(line, " --%s ", names[i]);
        add_shell_word(line, call_option(call, names[i]));
    }
}

void call_offer_undo(const struct call *call, long long batch)
{
    struct buf program = { 0 };
    call_add_program(call, &program);
    say("This is batch %lld; `%s undo --batch %lld` takes it back.", batch, buf_text(&program),
        batch);
    buf_free(&program);
}
