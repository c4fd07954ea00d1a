#include "mail/html/entity.h"

#include <stdlib.h>
#include <unicode/utf8.h>

#include "mail/mime/charset.h"

enum {
    LONGEST_BARE_NAME = 6, /* of those that need no semicolon */
    LAST_CODE_POINT = 0x10ffff,
    REPLACEMENT_CHARACTER = 0xfffd
};

static const struct named {
    char name[ENTITY_NAME_SIZE], text[7];
} names[] = {
#include "lib/mail/entities.inc"
};

static int compare_name(const void *name, const void *row)
{
    return strcmp(name, ((const struct named *)row)->name);
}

static const struct named *find_name(const char *name, size_t len)
{
    char key[ENTITY_NAME_SIZE] = { 0 };
    memcpy(key, name, len);
    return bsearch(key, names, COUNT_OF(names), sizeof names[0], compare_name);
}

/* `next` is the byte that follows the name. */
static void write_name(const struct entity *entity, char next, struct sink out)
{
    struct span rest = { entity->name, entity->len };
    const struct named *found = find_name(rest.data, rest.len);
    size_t len = rest.len;
    if (found == NULL && !entity->in_attribute) {
        len = len < LONGEST_BARE_NAME ? len : LONGEST_BARE_NAME;
        while (len > 1 && (found = find_name(rest.data, len)) == NULL)
            len--;
    }
    /* In a URL, "&copy=1" is a parameter. */
    if (found != NULL && entity->in_attribute && next == '=' && rest.data[len - 1] != ';')
        found = NULL;
    sink_write(out, found != NULL ? span_of(found->text) : LITERAL("&"));
    span_take(&rest, found != NULL ? len : 0);
    sink_write(out, rest);
}

static void write_number(uint32_t number, struct sink out)
{
    if (number >= 0x80 && number < 0xa0) {
        struct charset charset;
        charset_begin(&charset, LITERAL("windows-1252"), out);
        charset_feed(&charset, (struct span){ &(char){ (char)number }, 1 });
        charset_finish(&charset);
        return;
    }
    if (number == 0 || number > LAST_CODE_POINT || U_IS_SURROGATE(number))
        number = REPLACEMENT_CHARACTER;
    char bytes[U8_MAX_LENGTH];
    size_t len = 0;
    U8_APPEND_UNSAFE(bytes, len, number);
    sink_write(out, (struct span){ bytes, len });
}

static bool continue_number(struct entity *entity, char c)
{
    if (entity->len == 1 && !entity->has_digits && ascii_lower(c) == 'x') {
        entity->name[entity->len++] = c;
        return true;
    }
    int base = entity->len == 2 ? 16 : 10, digit = ascii_hex_value(c);
    if (digit < 0 || digit >= base)
        return false;
    entity->has_digits = true;
    if (entity->number <= LAST_CODE_POINT)
        entity->number = entity->number * (uint32_t)base + (uint32_t)digit;
    return true;
}

static bool continue_name(struct entity *entity, char c)
{
    if (entity->len == ENTITY_NAME_SIZE - 2 ||
        !(ascii_is_alnum(c) || (c == '#' && entity->len == 0)))
        return false;
    entity->name[entity->len++] = c;
    return true;
}

bool entity_feed(struct entity *entity, struct span *rest, struct sink out)
{
    for (; rest->len > 0; span_take(rest, 1)) {
        char c = rest->data[0];
        if (entity->name[0] == '#' ? continue_number(entity, c) : continue_name(entity, c))
            continue;
        span_take(rest, c == ';');
        if (entity->has_digits) {
            write_number(entity->number, out);
            return true;
        }
        if (c == ';')
            entity->name[entity->len++] = c;
        write_name(entity, c, out);
        return true;
    }
    return false;
}
