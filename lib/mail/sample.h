/* A bounded extract of one message: the tokenizer's only input, and what is stored. */
#ifndef MAIL_SAMPLE_H
#define MAIL_SAMPLE_H
#include "base/buf.h"
#include "base/error.h"
#include "base/verdict.h"

/* Every field is valid UTF-8 without NULs. In a list, each record ends in LF and tabs separate its
 * columns. The numbers are stored: add to them, never renumber. */
enum sample_field {
    SAMPLE_HEADERS,     /* list: lower-case name, decoded and unfolded value */
    SAMPLE_SUBJECT,     /* decoded, without chaffd's tag or another filter's */
    SAMPLE_FROM,        /* the address in From, in lower case */
    SAMPLE_FROM_NAME,   /* its display name */
    SAMPLE_REPLY_TO,    /* the address in Reply-To, in lower case */
    SAMPLE_MESSAGE_ID,  /* without angle brackets */
    SAMPLE_TEXT,        /* what the user sees, in order */
    SAMPLE_HIDDEN,      /* text that styles hide */
    SAMPLE_ALTERNATIVE, /* text of alternatives that the user is not shown */
    SAMPLE_MARKUP,      /* HTML tag names and some attributes, separated by spaces */
    SAMPLE_LINKS, /* list: "a", "img", "text" or "via" (a wrapper); the URL; the link's text */
    SAMPLE_PARTS, /* list: media type, charset, transfer encoding, file name */
    SAMPLE_AUTH,  /* list, from the trusted authserv-id only: method, result, domain */
    SAMPLE_CLIENT_ADDRESS,
    SAMPLE_CLIENT_NAME,
    SAMPLE_HELO,
    SAMPLE_MAIL_FROM,      /* without angle brackets; "<>" for the null sender */
    SAMPLE_OTHER_FROM,     /* list: further From addresses, which a mail client may show instead */
    SAMPLE_ENCLOSED_ID,    /* the Message-ID field of the first attached message */
    SAMPLE_USUAL_ORIGIN,   /* of a report: see learn/reports.h. The reader leaves it empty */
    SAMPLE_ATTACHED_TEXT,  /* an excerpt of what the user sees only on opening an attachment */
    SAMPLE_ATTACHED_LINKS, /* list, as SAMPLE_LINKS: the links in there */
    SAMPLE_FIELD_COUNT
};

enum sample_flag {
    SAMPLE_TRUNCATED = 1 << 0, /* a limit was passed */
    SAMPLE_MALFORMED = 1 << 1,
    SAMPLE_GTUBE = 1 << 2,
    /* Stored samples may have 1 << 3 set, which means nothing. */
    SAMPLE_EMPTY = 1 << 4,    /* the message held nothing but white space */
    SAMPLE_REVERSED = 1 << 5, /* it wrote words backwards, to be shown forwards; see reversed.h */
    /* A header says that another filter found it spam. Anyone can write one, so no header is ever
     * taken to say that a message is ham. */
    SAMPLE_FLAGGED = 1 << 6,
    SAMPLE_SURELY_FLAGGED = 1 << 7, /* and gives no score that is near that filter's threshold */
};

struct sample {
    /* A keyed hash of the untagged Subject and the whole body without white space. That much
     * survives delivery, so a scanned message and its mailbox copy share it. */
    struct digest fingerprint;
    struct digest scan_id; /* that its X-Chaffd-Id claims, or zero. It is not packed */
    uint64_t size;         /* of the whole message, in bytes */
    unsigned flags;
    struct span field[SAMPLE_FIELD_COUNT]; /* never NULL; a NUL follows each */
};

/* The value of the first header with this lower-case name; empty if there is none. */
struct span sample_header(const struct sample *sample, const char *name);

/* Takes the next such header off *headers, which starts as SAMPLE_HEADERS. */
bool sample_next_header(struct span *headers, const char *name, struct span *value);

/* A sample from the reader or the codec is one allocation. NULL is allowed. */
void sample_free(struct sample *sample);

/* Such an allocation with the same contents. The original's fields need no NUL after them. NULL
 * without memory. */
struct sample *sample_copy(const struct sample *sample);

/* Packs samples for storage, with a format version. It keeps compression contexts, so each
 * thread needs its own. */
struct sample_codec;

struct sample_codec *sample_codec_new(void);
void sample_codec_free(struct sample_codec *codec);

/* Replaces the contents of out. */
bool sample_pack(struct sample_codec *codec, const struct sample *sample, struct buf *out,
                 struct error *err);

/* Reads every released format version. The bytes need not be trusted. */
struct sample *sample_unpack(struct sample_codec *codec, struct span packed, struct error *err);
#endif
