#include "store/pattern.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

struct syntax {
    const char *operator_name, *anything;
    const char *open, *between, *close; /* of a choice of letters */
    const char *special, *quote, *unquote;
};

static const struct syntax *syntax_of(const struct db *db)
{
    static const struct syntax glob = { "GLOB", "*", "[", "", "]", "*?[", "[", "]" };
    /* Brackets would choose among bytes in a database with the encoding SQL_ASCII. */
    static const struct syntax regex = { "~", "", "(?:", "|", ")", "\\^$.|?*+()[]{}", "\\", "" };
    return db->local ? &glob : &regex;
}

const char *pattern_operator(const struct db *db)
{
    return syntax_of(db)->operator_name;
}

static void add_character(struct buf *pattern, const char *before, UChar32 character)
{
    uint8_t bytes[U8_MAX_LENGTH];
    size_t len = 0;
    U8_APPEND_UNSAFE(bytes, len, character);
    buf_add_text(pattern, before);
    buf_add(pattern, bytes, len);
}

static void add_cases(struct buf *pattern, const struct syntax *syntax, UChar32 character)
{
    UChar32 upper = u_toupper(character), lower = u_tolower(character);
    if (upper != lower) {
        add_character(pattern, syntax->open, character);
        add_character(pattern, syntax->between, character == lower ? upper : lower);
        buf_add_text(pattern, syntax->close);
        return;
    }
    bool special = character <= INT8_MAX && strchr(syntax->special, character) != NULL;
    add_character(pattern, special ? syntax->quote : "", character);
    buf_add_text(pattern, special ? syntax->unquote : "");
}

void pattern_add(struct buf *pattern, const struct db *db, struct span part)
{
    const struct syntax *syntax = syntax_of(db);
    buf_add_text(pattern, syntax->anything);
    for (size_t at = 0; at < part.len;) {
        UChar32 character;
        U8_NEXT_OR_FFFD(part.data, at, part.len, character);
        add_cases(pattern, syntax, character);
    }
    buf_add_text(pattern, syntax->anything);
}
