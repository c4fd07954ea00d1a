/* Builds a sample from the bytes of a message as they arrive, in bounded memory and linear time.
 * Any bytes are a message, and where the chunks are cut makes no difference. */
#ifndef MAIL_READER_H
#define MAIL_READER_H
#include "mail/attachments/helper.h"
#include "mail/auth.h"
#include "mail/sample.h"

#define MAIL_KEY_SIZE 32

/* The reader copies what it needs. Each string may be NULL. */
struct mail_options {
    uint8_t key[MAIL_KEY_SIZE]; /* keys the fingerprint */
    const char *subject_tag;    /* taken off the Subject */
    const char *header_prefix;  /* of chaffd's own verdict headers, which are left out */
    const char *authserv_id;    /* whose Authentication-Results are believed */
    extract_fn *extract;        /* reads documents; NULL for helper_extract() */
    enum auth_scope auth_scope;
};

/* What the MTA knows besides the message. Each may be NULL, and may hold any bytes. */
struct envelope {
    const char *client_address, *client_name, *helo, *mail_from;
};

struct mail_reader;

struct mail_reader *mail_reader_new(const struct mail_options *options);
void mail_reader_feed(struct mail_reader *reader, struct span chunk);

/* Ends the message. True if it has documents, whose reading waits for the helper program. */
bool mail_reader_end(struct mail_reader *reader);

/* Reads them, and gives up those that the deadline, a time of when_monotonic(), leaves no room for.
 * With one that has passed it does not wait. The fingerprint is the same either way. */
void mail_reader_extract(struct mail_reader *reader, double deadline);

/* Takes those two steps unless the caller has, with LIMIT_EXTRACTION_MS for the second, and frees
 * the reader. The envelope may be NULL. NULL only without memory. */
struct sample *mail_reader_finish(struct mail_reader *reader, const struct envelope *envelope);

/* Abandons the message, and never waits. NULL is allowed. */
void mail_reader_free(struct mail_reader *reader);

/* All of the above for a message that is already in memory. */
struct sample *mail_read(const struct mail_options *options, struct span message,
                         const struct envelope *envelope);
#endif
