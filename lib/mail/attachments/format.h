/* The kinds of attached file that are read, and how each is known. */
#ifndef MAIL_ATTACHMENTS_FORMAT_H
#define MAIL_ATTACHMENTS_FORMAT_H
#include "base/span.h"

enum file_format {
    /* Documents, which the helper program reads. */
    FILE_PDF,
    FILE_CALENDAR,
    FILE_SVG,
    FILE_OFFICE, /* Office Open XML and OpenDocument */
    FILE_TNEF,
    FILE_ARCHIVE,
    DOCUMENT_FORMAT_COUNT,

    /* The reader's own. */
    FILE_TEXT = DOCUMENT_FORMAT_COUNT,
    FILE_HTML,
    FILE_MESSAGE,
    FILE_UNKNOWN
};

#define FILE_START_SIZE 16

/* Such as "pdf". Not for FILE_UNKNOWN. */
const char *format_name(enum file_format format);

/* By the end of the name, which decides what opens a file, or else by the media type, which is in
 * lower case. Either may be empty. */
enum file_format format_of(struct span type, struct span file_name);

/* By the first FILE_START_SIZE bytes, for a file that says nothing of itself. */
enum file_format format_of_start(struct span start);
#endif
