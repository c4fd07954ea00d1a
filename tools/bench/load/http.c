#include <string.h>

#include "base/text.h"
#include "tools/bench/load/link.h"

#define LINE_SIZE 1024

static bool read_answer(struct link *link, bool *closing, struct error *err)
{
    char status[LINE_SIZE] = "", line[LINE_SIZE];
    if (fgets(status, sizeof status, link->in) == NULL || strstr(status, " 200 ") == NULL)
        return error_set(err, ERROR_UNAVAILABLE, "the answer was \"%s\"", status);
    int64_t length = 0;
    while (fgets(line, sizeof line, link->in) != NULL && line[0] != '\r') {
        struct span value = span_of(line), name = span_cut(&value, ':');
        if (span_is_fold(name, "Content-Length"))
            text_to_int(span_trim(value), 0, INT32_MAX, &length);
        else if (span_is_fold(name, "Connection") && span_is_fold(span_trim(value), "close"))
            *closing = true;
    }
    return link_read(link, NULL, (size_t)length, err);
}

bool http_send(struct link *link, const struct parcel *parcel, struct error *err)
{
    bool closing = parcel->reconnect, named = parcel->target[strlen(parcel->target) - 1] == '=';
    buf_printf(&link->out,
               "POST %s%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
               "Connection: %s\r\nContent-Length: %zu\r\n\r\n",
               parcel->target, named ? parcel->user : "", parcel->token,
               closing ? "close" : "keep-alive", parcel->message.len);
    buf_add(&link->out, parcel->message.data, parcel->message.len);
    bool ok = link_send(link, err) && read_answer(link, &closing, err);
    if (closing)
        link_close(link);
    return ok;
}
