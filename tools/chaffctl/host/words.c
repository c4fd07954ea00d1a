#include "tools/chaffctl/host/words.h"

static bool is_separator(char c)
{
    return c == ',' || ascii_is_space(c);
}

bool words_next(struct span *list, struct span *item)
{
    while (list->len > 0 && is_separator(list->data[0]))
        span_take(list, 1);
    if (list->len == 0)
        return false;
    size_t len = 0;
    for (int depth = 0; len < list->len && (depth > 0 || !is_separator(list->data[len])); len++)
        depth += (list->data[len] == '{') - (list->data[len] == '}');
    *item = span_take(list, len);
    return true;
}

bool words_have(const char *list, const char *word)
{
    for (struct span rest = span_of(list), item; words_next(&rest, &item);)
        if (span_is(item, word))
            return true;
    return false;
}
