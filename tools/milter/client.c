#include "tools/milter/client.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"

enum {
    VERSION = 6,
    ALL_ACTIONS = 0x1FF,
    ALL_STEP_FLAGS = 0xFF3FF, /* those below, and those for DATA and unknown commands, never sent */
    MAX_PAYLOAD = 65535,
    MAX_EDITS = 1000,
};

static FILE *connect_to(const struct sockaddr *address, socklen_t len, int seconds)
{
    struct timeval limit = { .tv_sec = seconds };
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    FILE *stream = connect(fd, address, len) == 0 ? fdopen(fd, "r") : NULL;
    int cause = errno;
    if (stream == NULL)
        close(fd);
    errno = cause;
    return stream;
}

FILE *socket_open(const struct listen_address *address, int seconds, struct error *err)
{
    FILE *stream = NULL;
    errno = EHOSTUNREACH;
    if (address->kind == ADDRESS_UNIX) {
        struct sockaddr_un path = { .sun_family = AF_UNIX };
        snprintf(path.sun_path, sizeof path.sun_path, "%.*s", ADDRESS_MAX_PATH, address->name);
        stream = connect_to((const struct sockaddr *)&path, sizeof path, seconds);
    } else {
        char port[16];
        snprintf(port, sizeof port, "%u", address->port);
        struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
        if (getaddrinfo(address->name, port, &hints, &found) == 0) {
            for (const struct addrinfo *each = found; !stream && each; each = each->ai_next)
                stream = connect_to(each->ai_addr, each->ai_addrlen, seconds);
            freeaddrinfo(found);
        }
    }
    if (stream == NULL)
        error_format(err, ERROR_UNAVAILABLE, "cannot connect: %s", strerror(errno));
    return stream;
}

/* With the flags by which a milter declines the step, or says that it will not answer it. */
struct step {
    char command;
    uint32_t declined, unanswered;
};

static const struct step connect_step = { 'C', 0x1, 0x1000 }, helo_step = { 'H', 0x2, 0x2000 },
                         mail_step = { 'M', 0x4, 0x4000 }, rcpt_step = { 'R', 0x8, 0x8000 },
                         header_step = { 'L', 0x20, 0x80 },
                         headers_end_step = { 'N', 0x40, 0x40000 },
                         body_step = { 'B', 0x10, 0x80000 }, end_step = { 'E', 0, 0 };

/* Once the verdict is other than 'c', further steps do nothing. */
struct session {
    FILE *socket;
    const struct milter_mail *mail;
    uint32_t flags;
    struct milter_result result;
    struct buf payload, output, reply;
};

/* Moves the payload to the output. */
static void add_packet(struct session *session, char command)
{
    uint32_t length = htonl((uint32_t)session->payload.len + 1);
    buf_add(&session->output, &length, sizeof length);
    buf_add_char(&session->output, command);
    buf_add(&session->output, session->payload.data, session->payload.len);
    session->output.failed |= session->payload.failed;
    buf_clear(&session->payload);
}

static bool flush(struct session *session)
{
    struct buf *output = &session->output;
    bool ok = !output->failed && send(fileno(session->socket), output->data, output->len,
                                      MSG_NOSIGNAL) == (ssize_t)output->len;
    buf_clear(output);
    return ok;
}

/* The reply's letter, or 0. */
static char receive(struct session *session, struct span *payload)
{
    uint32_t length;
    if (fread(&length, sizeof length, 1, session->socket) != 1)
        return 0;
    length = ntohl(length);
    char *room =
        length > 0 && length <= 1 + MAX_PAYLOAD ? buf_reserve(&session->reply, length) : NULL;
    if (room == NULL || fread(room, length, 1, session->socket) != 1)
        return 0;
    *payload = (struct span){ room + 1, length - 1 };
    return room[0];
}

static void negotiate(struct session *session)
{
    uint32_t options[] = { htonl(VERSION), htonl(ALL_ACTIONS), htonl(ALL_STEP_FLAGS) };
    struct span reply;
    buf_add(&session->payload, options, sizeof options);
    add_packet(session, 'O');
    if (!flush(session) || receive(session, &reply) != 'O' || reply.len < sizeof options)
        return;
    memcpy(options, reply.data, sizeof options);
    session->flags = ntohl(options[2]);
    session->result.verdict = 'c';
}

static char read_verdict(struct session *session)
{
    for (int edits = 0; edits < MAX_EDITS; edits++) {
        struct span rest;
        char reply = receive(session, &rest);
        if (reply == 0 || strchr("acdrty", reply) != NULL)
            return reply;
        if (session->mail->header == NULL || strchr("him", reply) == NULL)
            continue;
        if (reply != 'h' && rest.len >= sizeof(uint32_t))
            span_take(&rest, sizeof(uint32_t)); /* the header's index */
        if (!span_is_fold(span_cut(&rest, '\0'), session->mail->header))
            continue;
        struct milter_result *result = &session->result;
        result->removed_header |= reply == 'm';
        if (result->added[0] != '\0')
            continue;
        text_copy_printable(result->added, sizeof result->added, span_trim(span_cut(&rest, '\0')));
    }
    return 0;
}

/* Sends the payload as this step. */
static void take_step(struct session *session, const struct step *step)
{
    if (session->result.verdict != 'c' || session->flags & step->declined) {
        buf_clear(&session->payload);
        return;
    }
    add_packet(session, step->command);
    if (!(session->flags & step->unanswered))
        session->result.verdict = flush(session) ? read_verdict(session) : 0;
}

/* A macro's name follows the letter of the step that it belongs to. */
static void send_macro(struct session *session, const char *name, const char *value)
{
    buf_printf(&session->payload, "%s%c%s%c", name, '\0', value, '\0');
    add_packet(session, 'D');
}

/* The client is on port 12345 of an address that is reserved for examples. */
static void send_envelope(struct session *session, const struct milter_mail *mail)
{
    struct buf *payload = &session->payload;
    send_macro(session, "Cj", mail->server_name);
    buf_printf(payload, "%s%c4\x30\x39%s%c", mail->client_name, '\0', "192.0.2.1", '\0');
    take_step(session, &connect_step);
    buf_printf(payload, "%s%c", mail->client_name, '\0');
    take_step(session, &helo_step);
    send_macro(session, "Mi", mail->queue_id);
    buf_printf(payload, "<%s>%c", mail->sender, '\0');
    take_step(session, &mail_step);
    buf_printf(payload, "<%s>%c", mail->recipient, '\0');
    take_step(session, &rcpt_step);
}

static void send_message(struct session *session, struct span rest)
{
    for (struct span line; span_trim(line = span_cut(&rest, '\n')).len > 0;) {
        while (rest.len > 0 && (rest.data[0] == ' ' || rest.data[0] == '\t'))
            line.len += 1 + span_cut(&rest, '\n').len;
        if (span_starts_fold(line, "From "))
            continue;
        struct span name = span_cut(&line, ':'), value = span_trim(line);
        buf_printf(&session->payload, "%.*s%c%.*s%c", (int)name.len, name.data, '\0',
                   (int)value.len, value.len > 0 ? value.data : "", '\0');
        take_step(session, &header_step);
    }
    take_step(session, &headers_end_step);
    for (struct span chunk; (chunk = span_take(&rest, MAX_PAYLOAD)).len > 0;) {
        buf_add(&session->payload, chunk.data, chunk.len);
        take_step(session, &body_step);
    }
    take_step(session, &end_step);
}

bool milter_client_send(FILE *socket, const struct milter_mail *mail, struct milter_result *result,
                        struct error *err)
{
    struct session session = { .socket = socket, .mail = mail };
    negotiate(&session);
    send_envelope(&session, mail);
    send_message(&session, mail->message);
    buf_clear(&session.output);
    add_packet(&session, 'Q');
    flush(&session);
    buf_free(&session.payload);
    buf_free(&session.output);
    buf_free(&session.reply);
    *result = session.result;
    return result->verdict != 0 ||
           error_set(err, ERROR_UNAVAILABLE, "it does not answer as a milter");
}
