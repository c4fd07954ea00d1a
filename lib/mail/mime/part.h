/* Collects the Content-* headers of one part, and says what they mean. */
#ifndef MAIL_MIME_PART_H
#define MAIL_MIME_PART_H
#include "base/buf.h"

struct part {
    struct span type;         /* such as "text/plain"; this and the next two in lower case */
    struct span charset;      /* may be empty */
    struct span encoding;     /* may be empty */
    struct span file_name;    /* decoded; may be empty */
    struct span content_type; /* the whole value, for further parameters */
    bool is_attachment;       /* by its Content-Disposition */
    bool is_message;
};

enum part_text {
    PART_CONTENT_TYPE,
    PART_CONTENT_ENCODING,
    PART_CONTENT_DISPOSITION,
    PART_CHARSET,
    PART_FILE_NAME,
    PART_WORK,
    PART_TEXT_COUNT
};

/* Start from { 0 }. */
struct part_headers {
    struct buf text[PART_TEXT_COUNT];
};

/* The name is in lower case. Of two headers with one name, the first counts. */
void part_add_header(struct part_headers *headers, struct span name, struct span value);

/* The result lasts until part_reset(). */
struct part part_describe(struct part_headers *headers, const char *default_type);

void part_reset(struct part_headers *headers);

/* False if memory ran out at any time. */
bool part_free(struct part_headers *headers);
#endif
