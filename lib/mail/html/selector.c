#include "mail/html/selector.h"

#include "mail/html/tag.h"

enum {
    WEIGHT_OF_TAG = 1,
    WEIGHT_OF_CLASS = 1 << 10,
    WEIGHT_OF_ID = 1 << 20
};

/* FNV-1a. Mail is rendered in quirks mode, where the case of classes does not matter. */
uint64_t selector_key(char mark, struct span name)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = (0xcbf29ce484222325 ^ (uint8_t)mark) * prime;
    for (size_t i = 0; i < name.len; i++)
        hash = (hash ^ (uint8_t)ascii_lower(name.data[i])) * prime;
    return hash;
}

static char peek(struct span rest)
{
    return rest.len > 0 ? rest.data[0] : '\0';
}

static bool take_if(struct span *rest, char c)
{
    return span_take(rest, peek(*rest) == c).len > 0;
}

static bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

/* Takes a name, or with `quote` the inside of a string, and puts it without escapes in `room`. */
static struct span take_name(struct span *rest, char quote, char room[CSS_ITEM_SIZE])
{
    size_t len = 0;
    while (rest->len > 0 && len < CSS_ITEM_SIZE) {
        char c = rest->data[0];
        if (quote != 0 ? c == quote
                       : !ascii_is_alnum(c) && !is_among(c, "-_\\") && (uint8_t)c < 0x80)
            break;
        room[len++] = value_take_character(rest);
    }
    return (struct span){ room, len };
}

/* What follows the name in "[a^='b' i]". */
static bool take_comparison(struct selectors *all, struct span *rest, struct condition *condition)
{
    char room[CSS_ITEM_SIZE];
    take_if(rest, ' ');
    if (take_if(rest, ']'))
        return true;
    condition->operation = is_among(peek(*rest), "~|^$*") ? span_take(rest, 1).data[0] : '=';
    if (!take_if(rest, '='))
        return false;
    take_if(rest, ' ');
    char quote = is_among(peek(*rest), "\"'") ? span_take(rest, 1).data[0] : '\0';
    struct span value = take_name(rest, quote, room);
    condition->value_len = (uint32_t)value.len;
    buf_add(&all->values, value.data, value.len);
    span_take(rest, quote != 0);
    take_if(rest, ' ');
    take_if(rest, 'i');
    take_if(rest, ' ');
    return take_if(rest, ']') && !all->values.failed;
}

static bool take_condition(struct selectors *all, struct span *rest, struct step *step)
{
    char room[CSS_ITEM_SIZE],
        mark = is_among(peek(*rest), "*.#[:") ? span_take(rest, 1).data[0] : ' ';
    if (mark == '[')
        take_if(rest, ' ');
    struct span name = take_name(rest, 0, room);
    bool is_tag = mark == ' ' || mark == '*';
    if ((name.len == 0) != (mark == '*') || (is_tag && step->condition_count > 0) ||
        (mark == ':' && !span_is(name, "link") && !span_is(name, "first-child")))
        return false;
    if (mark == ' ' || mark == '[') /* as the scanner cuts them */
        name = span_take(&name, sizeof(union name) - 1);
    struct condition condition = { selector_key(mark, name), mark == '[',
                                   .value_at = (uint32_t)all->values.len };
    step->condition_count++;
    step->specificity += mark == '#'   ? WEIGHT_OF_ID
                         : !is_tag     ? WEIGHT_OF_CLASS
                         : mark == ' ' ? WEIGHT_OF_TAG
                                       : 0;
    return (mark != '[' || take_comparison(all, rest, &condition)) &&
           array_add(&all->conditions, condition);
}

static char take_combinator(struct span *rest)
{
    take_if(rest, ' ');
    char combinator = is_among(peek(*rest), ">+~") ? span_take(rest, 1).data[0] : ' ';
    take_if(rest, ' ');
    return combinator;
}

static bool add_steps(struct selectors *all, struct span text)
{
    for (struct step step = { 0 };; step.combinator = take_combinator(&text)) {
        step.conditions_at = (uint32_t)all->conditions.count;
        step.condition_count = 0;
        do {
            if (!take_condition(all, &text, &step))
                return false;
        } while (text.len > 0 && !is_among(peek(text), " >+~"));
        step.is_last = text.len == 0;
        if (!array_add(&all->steps, step) || step.is_last)
            return !all->steps.failed;
    }
}

void selectors_add(struct selectors *all, struct span text)
{
    size_t steps = all->steps.count, conditions = all->conditions.count, values = all->values.len;
    if (add_steps(all, text))
        return;
    all->steps.count = steps;
    all->conditions.count = conditions;
    all->values.len = values;
}

void selectors_rewind(struct selectors *all, size_t count)
{
    if (count == all->steps.count)
        return;
    all->conditions.count = all->steps.items[count].conditions_at;
    all->values.len = all->conditions.items[all->conditions.count].value_at;
    all->steps.count = count;
}

bool selectors_free(struct selectors *all)
{
    bool failed = all->steps.failed || all->conditions.failed || all->values.failed;
    array_free(&all->steps);
    array_free(&all->conditions);
    buf_free(&all->values);
    return !failed;
}
