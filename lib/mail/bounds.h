/* The bounds on everything that a sender controls. docs/limits.md says what happens at each. */
#ifndef MAIL_BOUNDS_H
#define MAIL_BOUNDS_H

/* Structure. */
enum {
    LIMIT_LINE_HEAD = 1000, /* how much of a line decides whether it is a header or a boundary */
    LIMIT_RAW_HEADER = 64 * 1024,
    LIMIT_MIME_DEPTH = 100,
    LIMIT_ENCODED_MESSAGE_DEPTH = 3,
    LIMIT_PREAMBLE = 256 * 1024,
    LIMIT_PARAMETER_SECTIONS = 64,
    LIMIT_HTML_DEPTH = 512,
    LIMIT_HTML_STYLED_DEPTH = 128, /* further elements that hide or show text */
    LIMIT_ATTRIBUTE = 2048,
    LIMIT_TESTED_ATTRIBUTES = 32,      /* of one element, for selectors */
    LIMIT_STYLE_CONDITIONS = 4096,     /* the tags, classes and so on in all selectors */
    LIMIT_HTML_HELD = 512 * 1024,      /* how far a style sheet reaches back */
    LIMIT_META_SEARCH = 4096,          /* how much HTML is searched for its charset */
    LIMIT_ATTACHED_SEARCH = 64 * 1024, /* how much attached text is searched for URLs */
    LIMIT_WRAPPED_URL = 2048,
    LIMIT_WRAPPERS = 4, /* around one URL */
};

/* Documents: the attachments that the helper program reads. */
enum {
    LIMIT_DOCUMENTS = 16,                    /* of one message */
    LIMIT_DOCUMENT_BYTES = 20 * 1024 * 1024, /* likewise */
    LIMIT_ALL_DOCUMENT_BYTES = 128 * 1024 * 1024,
    LIMIT_DOCUMENT_MS = 1500,
    LIMIT_EXTRACTION_MS = 2500, /* for one message, with any waiting. Dovecot's hook waits 3 s */
    LIMIT_HELPERS = 8,          /* that run at once */
    LIMIT_HELPER_MEMORY = 256 * 1024 * 1024,
};

/* Bytes of each field in the sample. */
enum {
    LIMIT_TEXT = 128 * 1024,
    LIMIT_HIDDEN = 16 * 1024,
    LIMIT_ALTERNATIVE = 4 * 1024,
    LIMIT_ATTACHED_TEXT = 4 * 1024,
    LIMIT_MARKUP = 2 * 1024,
    LIMIT_HEADERS = 16 * 1024,
    LIMIT_LINKS = 64 * 1024,
    LIMIT_ATTACHED_LINKS = 4 * 1024,
    LIMIT_PARTS = 4 * 1024,
    LIMIT_AUTH = 2 * 1024,
    LIMIT_OTHER_FROM = 2 * 1024,
    LIMIT_VALUE = 1024, /* one column of a list, or a field that holds one value */
    LIMIT_URL = 512,
    LIMIT_LINK_TEXT = 128,
    LIMIT_INVISIBLE_RUN = 8, /* in characters; a flag emoji has six */
    LIMIT_UNPACKED_SAMPLE = 1024 * 1024,
};
#endif
