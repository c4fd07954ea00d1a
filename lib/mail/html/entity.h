/* Decodes one HTML character reference, a byte at a time. */
#ifndef MAIL_HTML_ENTITY_H
#define MAIL_HTML_ENTITY_H
#include <stdint.h>

#include "mail/stream.h"

enum {
    ENTITY_NAME_SIZE = 33 /* the longest name, with its semicolon and a NUL */
};

/* After an ampersand, start from { .in_attribute }. */
struct entity {
    bool in_attribute;
    char name[ENTITY_NAME_SIZE]; /* or the "#" or "#x" before a number */
    uint8_t len;
    bool has_digits;
    uint32_t number;
};

/* Takes bytes of the reference off *rest. True once it has ended and has been written, as what it
 * means or else as it stands. */
bool entity_feed(struct entity *entity, struct span *rest, struct sink out);

#endif
