#include "daemon/milter/session.h"

#define OLDEST_VERSION 2
#define NEWEST_VERSION 6
#define OPTIONS_SIZE 12
#define PORT_SIZE 2

#define WANTED_ACTIONS                                                                             \
    (MILTER_MAY_ADD_HEADER | MILTER_MAY_DELETE_RECIPIENT | MILTER_MAY_CHANGE_HEADER |              \
     MILTER_MAY_QUARANTINE | MILTER_MAY_LIST_MACROS)

enum {
    SKIP_END_OF_HEADERS = 0x40,
    SKIP_UNKNOWN = 0x100,
    SKIP_DATA = 0x200,
    ALL_NO_REPLY = 0xff080,
};

enum {
    MACROS_AT_MAIL = 2,
    MACROS_AT_END = 5,
    MACROS_AT_END_OF_HEADERS = 6
};

/* The flag that spares a command its reply; 0 if it gets no plain "continue" anyway. */
static uint32_t no_reply_flag(enum milter_command command)
{
    static const uint32_t flags['Z'] = {
        [MILTER_HEADER] = 0x80,     [MILTER_CONNECT] = 0x1000,
        [MILTER_HELO] = 0x2000,     [MILTER_MAIL] = 0x4000,
        [MILTER_RCPT] = 0x8000,     [MILTER_DATA] = 0x10000,
        [MILTER_UNKNOWN] = 0x20000, [MILTER_END_OF_HEADERS] = 0x40000,
        [MILTER_BODY] = 0x80000,
    };
    return flags[command];
}

static void request_macros(struct buf *out, uint32_t stage, const char *names)
{
    milter_reply_number(out, stage);
    milter_reply_string(out, names);
}

/* Asking for more than was offered is fatal to both Postfix and Sendmail. */
static bool negotiate(struct milter_session *session, struct span data, struct error *err)
{
    if (data.len < OPTIONS_SIZE)
        return error_set(err, ERROR_INVALID, "the options packet is too short");
    uint32_t version = milter_read_number(data.data);
    if (version < OLDEST_VERSION)
        return error_set(err, ERROR_INVALID, "protocol version %u is older than %d", version,
                         OLDEST_VERSION);
    version = version < NEWEST_VERSION ? version : NEWEST_VERSION;
    session->actions = milter_read_number(data.data + 4) & WANTED_ACTIONS;
    session->flags = milter_read_number(data.data + 8) &
                     (SKIP_END_OF_HEADERS | SKIP_UNKNOWN | SKIP_DATA | ALL_NO_REPLY);
    if (version < NEWEST_VERSION) {
        session->actions &= ~(uint32_t)MILTER_MAY_LIST_MACROS;
        session->flags &= ~(uint32_t)ALL_NO_REPLY;
    }

    struct buf *out = &session->output;
    size_t start = milter_reply_begin(out, MILTER_OPTIONS_REPLY);
    milter_reply_number(out, version);
    milter_reply_number(out, session->actions);
    milter_reply_number(out, session->flags);
    if ((session->actions & MILTER_MAY_LIST_MACROS) != 0) {
        request_macros(out, MACROS_AT_MAIL, "i {auth_authen}");
        /* Sendmail ignores the first of these without the second. */
        request_macros(out, MACROS_AT_END, "i");
        request_macros(out, MACROS_AT_END_OF_HEADERS, "i");
    }
    milter_reply_end(out, start);
    session->stage = STAGE_IDLE;
    return true;
}

void milter_session_reset(struct milter_session *session)
{
    header_edits_free(&session->edits);
    smtp_info_clear_recipients(&session->smtp);
    smtp_info_set(&session->smtp, SMTP_MAIL_FROM, span_of(NULL));
    smtp_info_set(&session->smtp, SMTP_QUEUE_ID, span_of(NULL));
    smtp_info_set(&session->smtp, SMTP_LOGIN, span_of(NULL));
    session->stage = STAGE_IDLE;
    session->paused = false;
}

static void abort_message(struct milter_session *session)
{
    if (session->stage >= STAGE_HEADERS)
        session->events->abort(session->context);
    milter_session_reset(session);
}

static void forget_client(struct milter_session *session)
{
    abort_message(session);
    smtp_info_free(&session->smtp);
    smtp_info_free(&session->announced);
    session->from_this_host = session->by_sendmail = false;
}

/* The first byte names the command that the macros belong to, which the MTA may then skip. */
static void read_macros(struct milter_session *session, struct span data)
{
    if (data.len == 0)
        return;
    struct smtp_info *smtp = &session->smtp;
    if (data.data[0] == MILTER_MAIL) {
        smtp = &session->announced;
        smtp_info_free(smtp);
    } else if (session->stage == STAGE_IDLE) {
        return;
    }
    for (span_take(&data, 1); data.len > 0;) {
        struct span name = span_cut(&data, '\0'), value = span_cut(&data, '\0');
        if (value.len > 0 && (span_is(name, "i") || span_is(name, "{i}")))
            smtp_info_set(smtp, SMTP_QUEUE_ID, value);
        /* Who sent it decides what is done with a message, so it may not change midway. */
        else if (span_is(name, "{auth_authen}") && smtp == &session->announced)
            smtp_info_set(smtp, SMTP_LOGIN, value);
    }
}

static bool read_connect(struct milter_session *session, struct span data, struct error *err)
{
    struct span name = span_cut(&data, '\0');
    if (data.len == 0)
        return error_set(err, ERROR_INVALID, "the connect packet lacks an address family");
    forget_client(session);
    /* For a client without a verified name, the MTAs send its address in brackets, or "unknown". */
    if (!span_starts_fold(name, "[") && !span_is(name, "unknown"))
        smtp_info_set(&session->smtp, SMTP_CLIENT_NAME, name);
    if (data.data[0] != '4' && data.data[0] != '6')
        return true;
    if (data.len <= 1 + PORT_SIZE)
        return error_set(err, ERROR_INVALID, "the connect packet lacks an address");
    span_take(&data, 1);
    bool has_port = !span_equal(span_take(&data, PORT_SIZE), LITERAL("\0\0"));
    if (span_starts_fold(data, "IPv6:"))
        span_take(&data, strlen("IPv6:"));
    smtp_info_set(&session->smtp, SMTP_CLIENT_ADDRESS, data);
    session->from_this_host = span_starts(data, "127.") || span_is(span_cut(&data, '\0'), "::1");
    /* Postfix presents mail from sendmail(1) as coming from port 0 of 127.0.0.1. */
    session->by_sendmail = session->from_this_host && !has_port;
    return true;
}

static void read_mail(struct milter_session *session, struct span data)
{
    abort_message(session);
    session->stage = STAGE_ENVELOPE;
    smtp_info_set(&session->smtp, SMTP_MAIL_FROM, data);
    smtp_info_set(&session->smtp, SMTP_QUEUE_ID,
                  span_of(smtp_info_get(&session->announced, SMTP_QUEUE_ID)));
    smtp_info_set(&session->smtp, SMTP_LOGIN,
                  span_of(smtp_info_get(&session->announced, SMTP_LOGIN)));
    smtp_info_free(&session->announced);
}

static bool read_address(struct milter_session *session, const struct milter_piece *piece,
                         struct error *err)
{
    if (piece->data.len == 0 || piece->data.data[piece->data.len - 1] != '\0')
        return error_set(err, ERROR_INVALID, "packet %c does not end in a NUL", piece->command);
    if (piece->command == MILTER_HELO) {
        smtp_info_set(&session->smtp, SMTP_HELO, piece->data);
    } else if (piece->command == MILTER_MAIL) {
        read_mail(session, piece->data);
    } else if (session->stage <= STAGE_ENVELOPE) {
        session->stage = STAGE_ENVELOPE;
        smtp_info_add_recipient(&session->smtp, piece->data);
    } else {
        return error_set(err, ERROR_INVALID, "a recipient came after the message began");
    }
    return true;
}

static void emit(struct milter_session *session, struct span bytes)
{
    if (bytes.len > 0 && !session->events->content(session->context, bytes))
        session->paused = true;
}

static void reach_stage(struct milter_session *session, enum milter_stage stage)
{
    if (session->stage < STAGE_HEADERS) {
        header_edits_begin(&session->edits, session->policy);
        session->stage = STAGE_HEADERS;
        session->events->open(session->context);
        /* Without this line, a message that has no header would have its body read as one. */
        if (stage == STAGE_BODY)
            emit(session, span_of("From -\r\n"));
    }
    if (session->stage < stage) {
        session->stage = stage;
        emit(session, span_of("\r\n"));
    }
}

static bool read_header(struct milter_session *session, const struct milter_piece *piece,
                        struct error *err)
{
    if (session->stage > STAGE_HEADERS)
        return error_set(err, ERROR_INVALID, "a header came after the body began");
    reach_stage(session, STAGE_HEADERS);
    for (struct span rest = piece->data; rest.len > 0 && session->field_part != FIELD_ENDED;) {
        size_t available = rest.len;
        struct span text = span_cut(&rest, '\0');
        if (session->field_part == FIELD_NAME)
            header_edits_feed_name(&session->edits, text);
        else
            header_edits_feed_value(&session->edits, text);
        emit(session, text);
        if (text.len == available)
            break;
        if (session->field_part == FIELD_NAME)
            header_edits_end_name(&session->edits);
        emit(session, span_of(session->field_part == FIELD_NAME ? ": " : "\r\n"));
        session->field_part++;
    }
    if (!piece->last)
        return true;
    if (session->field_part != FIELD_ENDED)
        return error_set(err, ERROR_INVALID, "a header packet lacks its name or value");
    session->field_part = FIELD_NAME;
    return true;
}

static void read_body(struct milter_session *session, const struct milter_piece *piece)
{
    reach_stage(session, STAGE_BODY);
    emit(session, piece->data);
    if (piece->command == MILTER_END && piece->last) {
        session->stage = STAGE_WAITING;
        session->events->end(session->context);
    }
}

static bool run_command(struct milter_session *session, const struct milter_piece *piece,
                        struct error *err)
{
    switch (piece->command) {
    case MILTER_OPTIONS:
        return negotiate(session, piece->data, err);
    case MILTER_CONNECT:
        return read_connect(session, piece->data, err);
    case MILTER_HELO:
    case MILTER_MAIL:
    case MILTER_RCPT:
        return read_address(session, piece, err);
    case MILTER_HEADER:
        return read_header(session, piece, err);
    case MILTER_MACROS:
        read_macros(session, piece->data);
        break;
    case MILTER_END_OF_HEADERS:
        reach_stage(session, STAGE_BODY);
        break;
    case MILTER_BODY:
    case MILTER_END:
        read_body(session, piece);
        break;
    case MILTER_ABORT:
        abort_message(session);
        smtp_info_free(&session->announced);
        break;
    case MILTER_NEW_SESSION:
        forget_client(session);
        break;
    case MILTER_QUIT:
        abort_message(session);
        session->stage = STAGE_QUIT;
        break;
    case MILTER_DATA:
    case MILTER_UNKNOWN:
        break;
    }
    return true;
}

bool milter_session_read(struct milter_session *session, struct span *input, struct error *err)
{
    while (!session->paused && session->stage < STAGE_WAITING) {
        struct milter_piece piece;
        enum milter_decoded decoded = milter_decode(&session->decoder, input, &piece, err);
        if (decoded != MILTER_GOT_PIECE)
            return decoded == MILTER_NEEDS_INPUT;
        if ((session->stage == STAGE_NEW) != (piece.command == MILTER_OPTIONS))
            return error_set(err, ERROR_INVALID, "options must be negotiated first, and once");
        if (!run_command(session, &piece, err))
            return false;
        uint32_t flag = no_reply_flag(piece.command);
        if (piece.last && flag != 0 && (session->flags & flag) == 0)
            milter_reply_bare(&session->output, MILTER_CONTINUE);
    }
    return true;
}

void milter_session_free(struct milter_session *session)
{
    buf_free(&session->output);
    header_edits_free(&session->edits);
    smtp_info_free(&session->smtp);
    smtp_info_free(&session->announced);
    buf_free(&session->decoder.payload);
}
