#include "tests/unit/report/site.h"

#include "base/when.h"

_Atomic int64_t site_now;

static int64_t read_clock(void *context)
{
    (void)context;
    return site_now;
}

struct filter *site_open(void)
{
    static struct config config;
    struct filter_simulation simulation = { .seed = 1, .clock = read_clock };
    struct error err;

    site_now = NEW_YEAR - WHEN_DAY;
    config_defaults(&config);
    snprintf(config.server.state, sizeof config.server.state, "%s/state", unit_scratch());
    struct filter *filter = filter_open(&config, &simulation, &err);
    ck_assert_msg(filter != NULL, "%s", err.text);
    return filter;
}

static struct sample *read_message(struct filter *filter, const char *message)
{
    struct mail_reader *reader = filter_reader(filter, FORM_WHOLE);

    mail_reader_feed(reader, span_of(message));
    return mail_reader_finish(reader, NULL);
}

void site_scan(struct filter *filter, const char *user, const char *message)
{
    struct sample *sample = read_message(filter, message);
    struct scan_request request = { .sample = sample, .recipients = &user, .recipient_count = 1 };
    struct scan_result result;
    struct error err;

    ck_assert(filter_scan(filter, &request, &result, &err));
    sample_free(sample);
}

void site_teach(struct filter *filter, const char *user, enum label label, const char *message)
{
    struct sample *sample = read_message(filter, message);
    struct feedback_request request = { .user = user, .label = label, .sample = sample };
    struct feedback_result result;
    struct error err;

    ck_assert(filter_feedback(filter, &request, &result, &err));
    sample_free(sample);
}

json_int_t member(const json_t *object, const char *name)
{
    ck_assert(json_is_integer(json_object_get(object, name)));
    return json_integer_value(json_object_get(object, name));
}
