/* An MTA's side of the milter protocol, with a connection for each message. Like Postfix, it leaves
 * out the steps that the filter declines, and sends only when it has to wait for an answer. */
#include <arpa/inet.h>
#include <string.h>

#include "tools/bench/load/link.h"

#define BYTES(text) ((struct span){ text, sizeof(text) })

enum {
    VERSION = 6,
    ALL_ACTIONS = 0x1FF,
    ALL_STEPS = 0x1FFFFF,
    BODY_CHUNK = 65535,
};

/* With the bits by which a filter declines the step, or says that it will not answer it. */
struct step {
    char command;
    uint32_t declined, unanswered;
};

static const struct step connect_step = { 'C', 0x1, 0x1000 }, helo_step = { 'H', 0x2, 0x2000 },
                         mail_step = { 'M', 0x4, 0x4000 }, rcpt_step = { 'R', 0x8, 0x8000 },
                         data_step = { 'T', 0x200, 0x10000 }, header_step = { 'L', 0x20, 0x80 },
                         headers_end_step = { 'N', 0x40, 0x40000 },
                         body_step = { 'B', 0x10, 0x80000 }, end_step = { 'E', 0, 0 };

struct session {
    struct link *link;
    uint32_t steps;
    struct buf payload;
    struct error *err;
};

static void add_packet(struct link *link, char command, struct span payload)
{
    uint32_t length = htonl((uint32_t)payload.len + 1);
    buf_add(&link->out, &length, sizeof length);
    buf_add_char(&link->out, command);
    buf_add(&link->out, payload.data, payload.len);
}

/* Keeps the first `wanted` bytes of the payload. */
static bool read_packet(struct session *session, char *command, void *payload, size_t wanted)
{
    uint32_t length;
    return link_read(session->link, &length, sizeof length, session->err) &&
           link_read(session->link, command, 1, session->err) &&
           link_read(session->link, payload, wanted, session->err) &&
           link_read(session->link, NULL, ntohl(length) - 1 - wanted, session->err);
}

static bool negotiate(struct session *session)
{
    uint32_t options[] = { htonl(VERSION), htonl(ALL_ACTIONS), htonl(ALL_STEPS) };
    char command;
    add_packet(session->link, 'O', (struct span){ (const char *)options, sizeof options });
    bool ok = link_send(session->link, session->err) &&
              read_packet(session, &command, options, sizeof options);
    session->steps = ntohl(options[2]);
    return ok;
}

static bool take_step(struct session *session, const struct step *step, struct span payload)
{
    if (session->steps & step->declined)
        return true;
    add_packet(session->link, step->command, payload);
    if (session->steps & step->unanswered)
        return true;
    char answer;
    bool ok = link_send(session->link, session->err);
    do /* past any edits */
        ok = ok && read_packet(session, &answer, NULL, 0);
    while (ok && strchr("acdrty", answer) == NULL);
    return ok && (answer != 't' || error_set(session->err, ERROR_UNAVAILABLE, "mail was deferred"));
}

static bool send_envelope(struct session *session, const char *user)
{
    buf_printf(&session->payload, "<%s>%c", user, '\0');
    add_packet(session->link, 'D', BYTES("Cj\0mx.example.org"));
    bool ok = take_step(session, &connect_step,
                        BYTES("client.example\0"
                              "4\x30\x39"
                              "192.0.2.1")) &&
              take_step(session, &helo_step, BYTES("client.example")) &&
              take_step(session, &mail_step, BYTES("<sender@example.net>")) &&
              take_step(session, &rcpt_step, buf_span(&session->payload));
    add_packet(session->link, 'D', BYTES("Ti\0QUEUEID"));
    return ok && take_step(session, &data_step, span_of(""));
}

/* Takes the header fields and the blank line off *message. */
static bool send_headers(struct session *session, struct span *message)
{
    for (struct span line; span_trim(line = span_cut(message, '\n')).len > 0;) {
        while (message->len > 0 && (message->data[0] == ' ' || message->data[0] == '\t'))
            line.len += 1 + span_cut(message, '\n').len;
        if (span_starts_fold(line, "From "))
            continue;
        struct span name = span_cut(&line, ':'), value = span_trim(line);
        buf_clear(&session->payload);
        buf_printf(&session->payload, "%.*s%c%.*s%c", (int)name.len, name.data, '\0',
                   (int)value.len, value.len > 0 ? value.data : "", '\0');
        if (!take_step(session, &header_step, buf_span(&session->payload)))
            return false;
    }
    return take_step(session, &headers_end_step, span_of(""));
}

static bool send_body(struct session *session, struct span body)
{
    for (size_t at = 0; at < body.len; at += BODY_CHUNK) {
        size_t len = body.len - at < BODY_CHUNK ? body.len - at : BODY_CHUNK;
        if (!take_step(session, &body_step, (struct span){ body.data + at, len }))
            return false;
    }
    return take_step(session, &end_step, span_of(""));
}

bool milter_send(struct link *link, const struct parcel *parcel, struct error *err)
{
    struct session session = { .link = link, .err = err };
    struct span rest = parcel->message;
    bool ok = negotiate(&session) && send_envelope(&session, parcel->user) &&
              send_headers(&session, &rest) && send_body(&session, rest);
    add_packet(link, 'Q', span_of(""));
    ok = ok && link_send(link, err);
    link_close(link);
    buf_free(&session.payload);
    return ok;
}
