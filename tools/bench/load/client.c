#include "tools/bench/load/client.h"

#include <sys/socket.h>

#include "base/text.h"

void client_close(struct client *client)
{
    if (client->in != NULL)
        fclose(client->in);
    client->in = NULL;
}

#define LINE_SIZE 1024

static bool read_answer(struct client *client, bool *closing, struct error *err)
{
    char status[LINE_SIZE] = "", line[LINE_SIZE];
    if (fgets(status, sizeof status, client->in) == NULL || strstr(status, " 200 ") == NULL)
        return error_set(err, ERROR_UNAVAILABLE, "the answer was \"%s\"", status);
    int64_t length = 0;
    while (fgets(line, sizeof line, client->in) != NULL && line[0] != '\r') {
        struct span value = span_of(line), name = span_cut(&value, ':');
        if (span_is_fold(name, "Content-Length"))
            text_to_int(span_trim(value), 0, INT32_MAX, &length);
        else if (span_is_fold(name, "Connection") && span_is_fold(span_trim(value), "close"))
            *closing = true;
    }
    while (length > 0 && getc_unlocked(client->in) != EOF)
        length--;
    return length == 0 || error_set(err, ERROR_UNAVAILABLE, "the answer was cut short");
}

bool http_send(struct client *client, const struct request *request, struct error *err)
{
    bool closing = request->reconnect, named = request->target[strlen(request->target) - 1] == '=';
    if (client->in == NULL && (client->in = socket_open(&client->address, 0, err)) == NULL)
        return false;
    struct buf out = { 0 };
    buf_printf(&out,
               "POST %s%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
               "Connection: %s\r\nContent-Length: %zu\r\n\r\n",
               request->target, named ? request->user : "", request->token,
               closing ? "close" : "keep-alive", request->message.len);
    buf_add(&out, request->message.data, request->message.len);
    bool sent = !out.failed &&
                send(fileno(client->in), out.data, out.len, MSG_NOSIGNAL) == (ssize_t)out.len;
    buf_free(&out);
    bool ok = sent ? read_answer(client, &closing, err)
                   : error_set(err, ERROR_UNAVAILABLE, "cannot send the request");
    if (closing)
        client_close(client);
    return ok;
}

bool milter_send(struct client *client, const struct request *request, struct error *err)
{
    client->in = socket_open(&client->address, 0, err);
    if (client->in == NULL)
        return false;
    const struct milter_mail mail = { "mx.example.org", "client.example",
                                      "QUEUEID",        "sender@example.net",
                                      request->user,    .message = request->message };
    struct milter_result result;
    bool ok = milter_client_send(client->in, &mail, &result, err);
    client_close(client);
    return ok && (result.verdict != 't' || error_set(err, ERROR_UNAVAILABLE, "mail was deferred"));
}
