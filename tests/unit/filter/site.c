#include "tests/unit/filter/site.h"

#include <stdio.h>
#include <string.h>

struct filter *site;
struct error site_error;
_Atomic int64_t site_time = 1800000000;

static int64_t read_clock(void *context)
{
    (void)context;
    return site_time;
}

/* Cuts a copy of the text at spaces. */
static size_t split(const char *text, char copy[1024], const char *words[16])
{
    size_t count = 0;
    char *rest;
    snprintf(copy, 1024, "%s", text != NULL ? text : "");
    for (const char *word = strtok_r(copy, " ", &rest); word != NULL;
         word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    return count;
}

void site_open_in(const char *folder, const char *settings)
{
    const struct filter_simulation simulation = { 7, read_clock, NULL };
    struct config config;
    char copy[1024];
    const char *words[16];
    site_close();
    config_defaults(&config);
    snprintf(config.server.state, sizeof config.server.state, "%s/%s", unit_scratch(), folder);
    for (size_t i = 0, count = split(settings, copy, words); i < count; i++)
        ck_assert_ok(config_assign(&config, words[i], &site_error));
    ck_assert_ok((site = filter_open(&config, &simulation, &site_error)) != NULL);
}

void site_open(const char *settings)
{
    site_open_in("state", settings);
}

void site_close(void)
{
    filter_close(site);
    site = NULL;
}

enum {
    TEXT_SIZE = 4096
};

const char *message(const char *headers, const char *subject, const char *body)
{
    static _Thread_local char texts[8][TEXT_SIZE];
    static _Thread_local unsigned turn;
    char *text = texts[turn++ % COUNT_OF(texts)];
    snprintf(text, TEXT_SIZE, "%s\r\nSubject: %s\r\n\r\n%s\r\n", headers, subject, body);
    return text;
}

const char *body_of(const char *text)
{
    return strstr(text, "\r\n\r\n") + 4;
}

/* Made-up words: a third from the topic's own vocabulary, the rest from one that all share. */
static void add_words(struct buf *out, char topic, uint64_t seed, unsigned count)
{
    seed = seed * 1000003 + (uint64_t)topic;
    for (unsigned i = 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        unsigned pick = (unsigned)(seed >> 40),
                 word = pick % 3 == 0 ? pick / 3 % 60 : pick / 3 % 600;
        buf_printf(out, "%co%c%ce ", pick % 3 == 0 ? topic : 'w', 'a' + word % 26, 'a' + word / 26);
    }
}

static const char *made_up(char topic, unsigned number, const char *domain)
{
    char from[64];
    struct buf subject = { 0 }, body = { 0 };
    snprintf(from, sizeof from, "From: person%u@%s", number, domain);
    add_words(&subject, topic, number + 500000U, 4);
    add_words(&body, topic, number, 80);
    const char *text = message(from, buf_text(&subject), buf_text(&body));
    buf_free(&subject);
    buf_free(&body);
    return text;
}

const char *spam(unsigned number)
{
    return made_up('s', number, number % 2 ? "offers.test" : "mail.test");
}

const char *ham(unsigned number)
{
    return made_up('h', number, number % 2 ? "office.test" : "mail.test");
}

const char *newsletter(unsigned edition)
{
    struct buf body = { 0 };
    buf_printf(&body, "Dear reader %u, ", edition);
    add_words(&body, 'n', 1, 70);
    add_words(&body, 'n', 100 + edition, 8);
    buf_printf(&body, "https://news.test/u/%08x", edition * 2654435761U);
    const char *text = message("From: weekly@news.test", "This week", buf_text(&body));
    buf_free(&body);
    return text;
}

struct sample *site_read(const char *text, const struct envelope *envelope)
{
    struct mail_reader *reader = filter_reader(site, FORM_WHOLE);
    ck_assert_ptr_nonnull(reader);
    mail_reader_feed(reader, span_of(text));
    struct sample *sample = mail_reader_finish(reader, envelope);
    ck_assert_ptr_nonnull(sample);
    return sample;
}

const struct envelope usual_host = { "192.0.2.7", "out.relay.test", "relay.test",
                                     "bounce@relay.test" };

static struct scan_result scan(const char *text, const char *recipients,
                               const struct envelope *host)
{
    bool from_mta = host != NULL;
    char copy[1024];
    const char *words[16];
    struct sample *sample = site_read(text, host);
    const struct scan_request request = { sample, words, split(recipients, copy, words),
                                          .channel = from_mta ? CHANNEL_MILTER : CHANNEL_HTTP,
                                          .from_mta = from_mta };
    struct scan_result result;
    struct error err;
    ck_assert_msg(filter_scan(site, &request, &result, &err), "%s", err.text);
    sample_free(sample);
    return result;
}

struct scan_result site_check(const char *text, const char *recipients)
{
    return scan(text, recipients, NULL);
}

struct scan_result site_deliver(const char *text, const char *recipients)
{
    return scan(text, recipients, &usual_host);
}

struct scan_result site_deliver_from(const struct envelope *host, const char *text,
                                     const char *recipients)
{
    return scan(text, recipients, host);
}

static struct feedback_result teach(struct feedback_request request, const char *text,
                                    const struct envelope *host)
{
    struct sample *sample = site_read(text, host);
    struct feedback_result result;
    struct error err;
    request.sample = sample;
    ck_assert_msg(filter_feedback(site, &request, &result, &err), "%s", err.text);
    sample_free(sample);
    return result;
}

struct feedback_result site_report(const char *user, enum label label, const char *text)
{
    return teach((struct feedback_request){ .user = user, .label = label }, text, NULL);
}

struct feedback_result site_report_from(const struct envelope *host, const char *user,
                                        enum label label, const char *text)
{
    return teach((struct feedback_request){ .user = user, .label = label }, text, host);
}

int64_t site_train(unsigned first, unsigned count)
{
    int64_t batch;
    ck_assert_ok(filter_open_batch(site, SOURCE_IMPORT, "training", &batch, &site_error));
    for (unsigned i = first; i < first + count; i++) {
        teach((struct feedback_request){ .label = LABEL_SPAM,
                                         .source = SOURCE_IMPORT,
                                         .batch = batch },
              spam(i), NULL);
        teach((struct feedback_request){ .label = LABEL_HAM,
                                         .source = SOURCE_IMPORT,
                                         .batch = batch },
              ham(i), NULL);
    }
    return batch;
}

void site_train_for_users(unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++) {
        struct feedback_request request = { i % 2 ? "one@example.org" : "two@example.org",
                                            LABEL_SPAM, .source = SOURCE_IMPORT };
        teach(request, spam(i), NULL);
        request.label = LABEL_HAM;
        teach(request, ham(i), NULL);
    }
}

double site_probe(const char *user)
{
    double sum = site_check(newsletter(9000), user).judgement.score;
    for (unsigned i = 1; i <= 4; i++)
        sum += i * site_check(spam(9000 + i), user).judgement.score +
               (4 + i) * site_check(ham(9000 + i), user).judgement.score;
    return sum;
}

struct filter_status site_status(void)
{
    struct filter_status status;
    filter_status(site, &status);
    return status;
}
