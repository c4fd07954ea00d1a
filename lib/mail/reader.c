#include "mail/reader.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/when.h"
#include "mail/content.h"
#include "mail/fingerprint.h"
#include "mail/headers.h"
#include "mail/reversed.h"

struct mail_reader {
    struct content content; /* first, so that the reader is the context of content_events too */
    struct walker_events events;
    struct walker *walker; /* NULL once the message has ended */
    struct sample_builder builder;
    struct headers headers; /* its strings follow the reader */
    struct display display;
    struct documents documents;
    extract_fn *extract;
    uint64_t size;
    bool has_text; /* anything but white space */
    struct fingerprint fingerprint;
};

static void add_header(void *context, struct span name, struct span value)
{
    struct mail_reader *reader = context;
    headers_add(&reader->headers, name, value);
}

static void add_body(void *context, struct span chunk)
{
    struct mail_reader *reader = context;
    fingerprint_add_body(&reader->fingerprint, chunk);
}

static bool sodium_ready;

/* This picks the fastest BLAKE2b. Each call takes a lock, so it is made once. */
static void start_sodium(void)
{
    sodium_ready = sodium_init() >= 0;
}

/* Copies a string to *room, and moves that on. */
static const char *keep_string(char **room, const char *text)
{
    char *copy = *room;
    if (text == NULL)
        return NULL;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

struct mail_reader *mail_reader_new(const struct mail_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_sodium);
    size_t strings = span_of(options->subject_tag).len + span_of(options->header_prefix).len +
                     span_of(options->authserv_id).len + 3;
    void *memory;
    if (!sodium_ready || posix_memalign(&memory, alignof(struct mail_reader),
                                        sizeof(struct mail_reader) + strings) != 0)
        return NULL;

    struct mail_reader *reader = memory;
    *reader = (struct mail_reader){
        .content.display = &reader->display,
        .content.documents = &reader->documents,
        .extract = options->extract != NULL ? options->extract : helper_extract,
        .events = content_events,
        .walker = walker_new(&reader->events, reader),
        .headers.builder = &reader->builder,
        .display.builder = &reader->builder,
    };
    if (reader->walker == NULL) {
        free(reader);
        return NULL;
    }
    reader->events.header = add_header;
    reader->events.body = add_body;
    char *room = (char *)(reader + 1);
    reader->headers.subject_tag = keep_string(&room, options->subject_tag);
    reader->headers.header_prefix = keep_string(&room, options->header_prefix);
    reader->headers.auth =
        (struct auth_reader){ keep_string(&room, options->authserv_id), options->auth_scope };
    builder_init(&reader->builder);
    fingerprint_begin(&reader->fingerprint, options->key, MAIL_KEY_SIZE);
    return reader;
}

void mail_reader_feed(struct mail_reader *reader, struct span chunk)
{
    reader->size += chunk.len;
    reader->has_text = reader->has_text || span_trim(chunk).len > 0;
    walker_feed(reader->walker, chunk);
}

static void add_envelope(struct sample_builder *builder, const struct envelope *envelope)
{
    bounded_add(&builder->field[SAMPLE_CLIENT_ADDRESS], span_of(envelope->client_address));
    bounded_add(&builder->field[SAMPLE_CLIENT_NAME], span_of(envelope->client_name));
    bounded_add(&builder->field[SAMPLE_HELO], span_of(envelope->helo));
    if (envelope->mail_from == NULL)
        return;
    struct span sender = span_unbracket(span_of(envelope->mail_from));
    bounded_add(&builder->field[SAMPLE_MAIL_FROM], sender.len > 0 ? sender : LITERAL("<>"));
}

bool mail_reader_end(struct mail_reader *reader)
{
    if (reader->walker != NULL)
        content_finish(&reader->content, reader->walker);
    reader->walker = NULL;
    reader->builder.failed |= reader->documents.held.failed;
    return reader->documents.held.count > 0;
}

void mail_reader_extract(struct mail_reader *reader, double deadline)
{
    mail_reader_end(reader);
    documents_extract(&reader->documents, &reader->builder, reader->extract, deadline);
}

struct sample *mail_reader_finish(struct mail_reader *reader, const struct envelope *envelope)
{
    if (mail_reader_end(reader))
        mail_reader_extract(reader, when_monotonic() + LIMIT_EXTRACTION_MS / 1e3);
    display_free(&reader->display);
    if (envelope != NULL)
        add_envelope(&reader->builder, envelope);
    headers_finish(&reader->headers);
    if (span_has(buf_span(&reader->builder.field[SAMPLE_SUBJECT].buf), GTUBE))
        reader->builder.flags |= SAMPLE_GTUBE;
    if (!reader->has_text)
        reader->builder.flags |= SAMPLE_EMPTY;

    /* The Subject counts here as it was sent, before it is put in the order in which it is seen. */
    struct digest fingerprint = fingerprint_finish(
        &reader->fingerprint, buf_span(&reader->builder.field[SAMPLE_SUBJECT].buf));
    reversed_restore(&reader->builder);

    struct sample *sample = builder_finish(&reader->builder);
    if (sample != NULL) {
        sample->size = reader->size;
        sample->fingerprint = fingerprint;
        sample->scan_id = reader->headers.scan_id;
    }
    builder_free(&reader->builder);
    free(reader);
    return sample;
}

void mail_reader_free(struct mail_reader *reader)
{
    if (reader == NULL)
        return;
    mail_reader_end(reader);
    documents_free(&reader->documents);
    sample_free(mail_reader_finish(reader, NULL));
}

struct sample *mail_read(const struct mail_options *options, struct span message,
                         const struct envelope *envelope)
{
    struct mail_reader *reader = mail_reader_new(options);
    if (reader == NULL)
        return NULL;
    mail_reader_feed(reader, message);
    return mail_reader_finish(reader, envelope);
}
