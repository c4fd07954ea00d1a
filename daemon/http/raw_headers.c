#include "daemon/http/raw_headers.h"

#include <stdlib.h>

#include "mail/verdict_headers.h"

struct raw_headers *raw_headers_new(const char *prefix)
{
    struct raw_headers *headers = calloc(1, sizeof *headers);
    if (headers == NULL)
        return NULL;
    headers->forged = json_object();
    buf_add_text(&headers->prefix, prefix);
    if (headers->forged != NULL && !headers->prefix.failed)
        return headers;
    raw_headers_free(headers);
    return NULL;
}

void raw_headers_free(struct raw_headers *headers)
{
    if (headers == NULL)
        return;
    json_decref(headers->forged);
    buf_free(&headers->subject_name);
    buf_free(&headers->subject);
    buf_free(&headers->prefix);
    buf_free(&headers->name);
    free(headers);
}

static void end_name(struct raw_headers *headers)
{
    struct span written = buf_span(&headers->name), name = span_trim(written);
    headers->in_subject = headers->subject_name.len == 0 && span_is_fold(name, "Subject");
    if (headers->in_subject)
        buf_add(&headers->subject_name, written.data, written.len);
    if (headers->name.failed)
        headers->incomplete = true;
    if (!header_is_own_verdict(name, buf_text(&headers->prefix)))
        return;
    if (written.len == RAW_HEADERS_MAX_NAME ||
        json_object_size(headers->forged) == RAW_HEADERS_MAX_SPELLINGS ||
        json_object_setn_new(headers->forged, written.data, written.len, json_integer(0)) != 0)
        headers->incomplete = true;
}

static void read_name(struct raw_headers *headers, struct span *bytes)
{
    char c = bytes->data[0];
    if (headers->name.len == 0 && (c == ' ' || c == '\t')) {
        headers->place = RAW_IN_VALUE;
        return;
    }
    *bytes = (struct span){ bytes->data + 1, bytes->len - 1 };
    if (c == ':') {
        end_name(headers);
        headers->place = RAW_IN_VALUE;
        buf_clear(&headers->name);
    } else if (c == '\n') {
        if (headers->name.len == 0 || span_is(buf_span(&headers->name), "\r"))
            headers->place = RAW_IN_BODY;
        headers->in_subject = false;
        buf_clear(&headers->name);
    } else if (headers->name.len < RAW_HEADERS_MAX_NAME) {
        buf_add_char(&headers->name, c);
    }
}

static void add_to_subject(struct raw_headers *headers, struct span part)
{
    for (size_t i = 0; i < part.len && !headers->subject_lost; i++) {
        if (part.data[i] != '\r')
            buf_add_char(&headers->subject, part.data[i]);
        headers->subject_lost =
            headers->subject.failed || headers->subject.len > RAW_HEADERS_MAX_SUBJECT;
    }
}

static void read_value(struct raw_headers *headers, struct span *bytes)
{
    struct span before = *bytes;
    if (span_cut(bytes, '\n').len < before.len)
        headers->place = RAW_IN_NAME;
    if (headers->in_subject)
        add_to_subject(headers, (struct span){ before.data, before.len - bytes->len });
}

void raw_headers_feed(struct raw_headers *headers, struct span bytes)
{
    while (bytes.len > 0 && headers->place != RAW_IN_BODY) {
        if (headers->place == RAW_IN_NAME)
            read_name(headers, &bytes);
        else
            read_value(headers, &bytes);
    }
}
