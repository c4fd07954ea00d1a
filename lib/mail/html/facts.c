#include "mail/html/facts.h"

#include "mail/bounds.h"

void facts_begin_tag(struct facts *facts)
{
    facts->all.count = facts->values.len = 0;
}

static bool add(struct facts *facts, char mark, struct span name)
{
    return array_add(&facts->all, (struct fact){ .key = selector_key(mark, name) });
}

void facts_begin_attribute(struct facts *facts, const struct sheet *sheet, struct span name)
{
    facts->keeps_value = sheet->attribute_bits != 0 && facts->all.count < LIMIT_TESTED_ATTRIBUTES &&
                         sheet_tests_attribute(sheet, selector_key('[', name)) &&
                         add(facts, '[', name);
}

void facts_add_value(struct facts *facts, struct span text)
{
    if (!facts->keeps_value)
        return;
    struct span *value = &facts->all.items[facts->all.count - 1].value;
    text = span_take(&text, LIMIT_ATTRIBUTE - value->len);
    buf_add(&facts->values, text.data, text.len);
    value->len += text.len;
}

struct style facts_style(struct facts *facts, struct sheet *sheet, struct element_names names,
                         struct position position)
{
    if (sheet->index.count == 0)
        return (struct style){ 0 };
    struct span values = buf_span(&facts->values);
    for (size_t i = 0; i < facts->all.count; i++)
        facts->all.items[i].value = span_take(&values, facts->all.items[i].value.len);
    add(facts, ' ', names.tag);
    add(facts, '*', LITERAL(""));
    if (names.id.len > 0)
        add(facts, '#', names.id);
    if (names.is_link)
        add(facts, ':', LITERAL("link"));
    if (position.ordinal == 1)
        add(facts, ':', LITERAL("first-child"));
    for (struct span rest = names.classes; rest.len > 0; span_take(&rest, 1)) {
        size_t len = 0;
        while (len < rest.len && !ascii_is_space(rest.data[len]))
            len++;
        if (len > 0)
            add(facts, '.', span_take(&rest, len));
    }
    return sheet_style(sheet, facts->all.items, facts->all.count, position);
}

bool facts_free(struct facts *facts)
{
    bool failed = facts->all.failed || facts->values.failed;
    array_free(&facts->all);
    buf_free(&facts->values);
    return !failed;
}
