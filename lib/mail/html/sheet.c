#include "mail/html/sheet.h"

#include "mail/bounds.h"

enum {
    BUDGET_FOR_BYTE = 8,
    BUDGET_FOR_ELEMENT = 32,
    COST_OF_MATCH = 8 /* for its share in sorting */
};

/* The index of the first entry whose key is not less. */
static size_t locate(const struct sheet *sheet, uint64_t key)
{
    size_t low = 0, count = sheet->index.count;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sheet->index.items[middle].key < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const struct condition *conditions_of(const struct sheet *sheet, const struct step *step)
{
    return &sheet->selectors.conditions.items[step->conditions_at];
}

/* A step is listed under its last condition, since a tag, which many elements share, comes first.
 */
static void keep_step(struct sheet *sheet, size_t number, struct style style)
{
    struct step *step = &sheet->selectors.steps.items[number];
    const struct condition *conditions = conditions_of(sheet, step);
    struct step_entry entry = { conditions[step->condition_count - 1].key, (uint32_t)number };
    size_t count = sheet->index.count, at = locate(sheet, entry.key);
    step->style = style;
    for (size_t i = 0; i < step->condition_count; i++)
        sheet->attribute_bits |= (uint64_t)conditions[i].is_attribute << conditions[i].key % 64;
    if (!array_add(&sheet->index, entry))
        return;
    memmove(&sheet->index.items[at + 1], &sheet->index.items[at], (count - at) * sizeof entry);
    sheet->index.items[at] = entry;
}

void sheet_add_selector(struct sheet *sheet, struct span selector)
{
    if (sheet->selectors.conditions.count < LIMIT_STYLE_CONDITIONS)
        selectors_add(&sheet->selectors, selector);
    else
        sheet->truncated = true;
}

void sheet_end_rule(struct sheet *sheet, struct style style)
{
    struct selectors *all = &sheet->selectors;
    /* Half of the room is kept for rules that hide. */
    bool fits = all->conditions.count <= LIMIT_STYLE_CONDITIONS / 2 ||
                style_apply(style, blank_page).hiding != 0;
    if (style.stated == 0 || !fits) {
        sheet->truncated |= style.stated != 0 && all->steps.count > sheet->kept;
        selectors_rewind(all, sheet->kept);
    }
    for (; sheet->kept < all->steps.count; sheet->kept++)
        keep_step(sheet, sheet->kept, style);
}

static void drop_expectations(struct sheet *sheet, size_t first_place)
{
    for (; sheet->expectations.count > 0; sheet->expectations.count--) {
        const struct expectation *last = &sheet->expectations.items[sheet->expectations.count - 1];
        if (last->place < first_place)
            break;
        sheet->selectors.steps.items[last->step].expected = last->outer;
    }
}

void sheet_start(struct sheet *sheet, size_t size)
{
    selectors_rewind(&sheet->selectors, sheet->kept); /* of a rule that never ended */
    sheet->budget = size * BUDGET_FOR_BYTE;
    /* Every page has these two, with or without their tags. */
    const struct fact html = { .key = selector_key(' ', LITERAL("html")) };
    const struct fact body = { .key = selector_key(' ', LITERAL("body")) };
    sheet_style(sheet, &html, 1, (struct position){ 0 });
    sheet_style(sheet, &body, 1, (struct position){ 0 });
}

static bool spend(struct sheet *sheet, size_t cost)
{
    bool affordable = cost <= sheet->budget;
    sheet->budget = affordable ? sheet->budget - cost : 0;
    sheet->truncated |= !affordable;
    return affordable;
}

static bool holds_at(struct span value, size_t at, struct span wanted)
{
    for (size_t i = 0; i < wanted.len; i++)
        if (ascii_lower(value.data[at + i]) != wanted.data[i])
            return false;
    return true;
}

static bool compare(struct sheet *sheet, char operation, struct span value, struct span wanted)
{
    if (wanted.len > value.len || wanted.len == 0)
        return operation == '=' && wanted.len == value.len;
    size_t last = value.len - wanted.len;
    if (operation != '*' && operation != '~')
        return spend(sheet, wanted.len) && holds_at(value, operation == '$' ? last : 0, wanted) &&
               (last == 0 || operation == '^' || operation == '$' ||
                (operation == '|' && value.data[wanted.len] == '-'));
    for (size_t at = 0; at <= last && spend(sheet, 1); at++)
        if (ascii_lower(value.data[at]) == wanted.data[0] && spend(sheet, wanted.len) &&
            holds_at(value, at, wanted) &&
            (operation == '*' || ((at == 0 || ascii_is_space(value.data[at - 1])) &&
                                  (at == last || ascii_is_space(value.data[at + wanted.len])))))
            return true;
    return false;
}

static bool meets(struct sheet *sheet, const struct condition *condition, const struct fact *facts,
                  size_t count)
{
    size_t i = 0;
    while (i < count && facts[i].key != condition->key)
        i++;
    struct span values = buf_span(&sheet->selectors.values);
    span_take(&values, condition->value_at);
    return spend(sheet, i) && i < count &&
           (condition->operation == 0 || compare(sheet, condition->operation, facts[i].value,
                                                 span_take(&values, condition->value_len)));
}

static bool is_expected(const struct sheet *sheet, const struct step *step,
                        struct position position)
{
    if (step->combinator == 0 || step->expected == 0)
        return step->combinator == 0;
    const struct expectation *innermost = &sheet->expectations.items[step->expected - 1];
    return step->combinator == ' ' ||
           (innermost->place == position.parent &&
            (step->combinator != '+' || innermost->after + 1 == position.ordinal));
}

static void find_matches(struct sheet *sheet, const struct fact *facts, size_t count,
                         struct position position)
{
    sheet->matches.count = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = locate(sheet, facts[i].key);
             at < sheet->index.count && sheet->index.items[at].key == facts[i].key &&
             spend(sheet, 1);
             at++) {
            uint32_t number = sheet->index.items[at].step;
            const struct step *step = &sheet->selectors.steps.items[number];
            bool matches = is_expected(sheet, step, position);
            for (size_t n = 0; matches && n < step->condition_count; n++)
                matches = meets(sheet, &conditions_of(sheet, step)[n], facts, count);
            if (matches && spend(sheet, COST_OF_MATCH))
                array_add(&sheet->matches, (struct step_match){ step->specificity, number });
        }
    }
}

static void expect(struct sheet *sheet, uint32_t number, size_t place, uint32_t after)
{
    struct step *step = &sheet->selectors.steps.items[number];
    struct expectation *all = sheet->expectations.items;
    if (step->expected > 0 && (step->combinator == ' ' || all[step->expected - 1].place == place))
        all[step->expected - 1].after = after;
    else if (sheet->expectations.count == LIMIT_STYLE_CONDITIONS)
        sheet->truncated = true;
    else if (array_add(&sheet->expectations,
                       (struct expectation){ number, step->expected, (uint32_t)place, after }))
        step->expected = (uint32_t)sheet->expectations.count;
}

/* Expects the step after each match, if it is looked for among the siblings, or else if not. */
static void expect_next_steps(struct sheet *sheet, struct position position, bool siblings)
{
    for (size_t i = 0; i < sheet->matches.count; i++) {
        uint32_t number = sheet->matches.items[i].step;
        const struct step *step = &sheet->selectors.steps.items[number];
        if (!step->is_last && siblings == (step[1].combinator == '+' || step[1].combinator == '~'))
            expect(sheet, number + 1, siblings ? position.parent : position.place,
                   position.ordinal);
    }
}

static int weakest_first(const void *left, const void *right)
{
    const struct step_match *a = left, *b = right;
    if (a->specificity != b->specificity)
        return a->specificity < b->specificity ? -1 : 1;
    return (a->step > b->step) - (a->step < b->step);
}

struct style sheet_style(struct sheet *sheet, const struct fact *facts, size_t count,
                         struct position position)
{
    struct style style = { 0 };
    sheet->budget += BUDGET_FOR_ELEMENT;
    drop_expectations(sheet, position.parent + 1);
    find_matches(sheet, facts, count, position);
    expect_next_steps(sheet, position, true);
    expect_next_steps(sheet, position, false);
    array_sort(&sheet->matches, weakest_first);
    for (size_t i = 0; i < sheet->matches.count; i++) {
        const struct step *step = &sheet->selectors.steps.items[sheet->matches.items[i].step];
        if (step->is_last)
            style_merge(&style, step->style);
    }
    return style;
}

bool sheet_free(struct sheet *sheet)
{
    bool failed = sheet->index.failed || sheet->expectations.failed || sheet->matches.failed;
    array_free(&sheet->index);
    array_free(&sheet->expectations);
    array_free(&sheet->matches);
    return selectors_free(&sheet->selectors) && !failed;
}
