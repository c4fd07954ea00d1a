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
    LIMIT_STYLE_RULES = 1024,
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
