#include "mail/nesting.h"

static uint16_t *bucket(struct nesting *nesting, const union name *name)
{
    return &nesting->open_names[(name->halves[0] * 0x9e3779b97f4a7c15) >> 56];
}

void nesting_init(struct nesting *nesting)
{
    nesting->depth = 0;
    nesting->truncated = false;
    memset(nesting->open_names, 0, sizeof nesting->open_names);
}

static void pop_to(struct nesting *nesting, size_t depth)
{
    while (nesting->depth > depth)
        --*bucket(nesting, &nesting->open[--nesting->depth].name);
}

/* The depth of the innermost element of this name, looking no further than one with any of the
 * `stops` traits. 0 if there is none. */
static size_t find(struct nesting *nesting, const union name *name, unsigned stops)
{
    if (*bucket(nesting, name) == 0)
        return 0;
    size_t lowest = nesting->depth > LIMIT_HTML_SEARCH ? nesting->depth - LIMIT_HTML_SEARCH : 0;
    for (size_t depth = nesting->depth; depth > lowest; depth--) {
        const struct element *element = &nesting->open[depth - 1];
        if (name_equal(&element->name, name))
            return depth;
        if ((element->traits & stops) != 0)
            break;
    }
    return 0;
}

/* The same within the innermost table. */
static size_t find_in_table(struct nesting *nesting, const union name *name)
{
    size_t depth = find(nesting, name, 0);
    return depth >= find(nesting, &(const union name){ "table" }, 0) ? depth : 0;
}

static void close_at(struct nesting *nesting, size_t depth)
{
    if (depth > 0)
        pop_to(nesting, depth - 1);
}

/* Closes what a start tag implies the end of. */
static void close_implied(struct nesting *nesting, const union name *name, unsigned traits)
{
    if ((traits & TAG_TABLE) != 0 && !NAME_IS(name, "table")) {
        close_at(nesting, find_in_table(nesting, &(const union name){ "td" }));
        close_at(nesting, find_in_table(nesting, &(const union name){ "th" }));
        if (NAME_IS(name, "tr"))
            close_at(nesting, find_in_table(nesting, name));
        return;
    }
    if ((traits & TAG_ITEM) != 0)
        close_at(nesting, find(nesting, name, TAG_LIST | TAG_TABLE));
    /* In quirks mode a table may stand inside a paragraph. */
    if ((traits & TAG_BLOCK) != 0 && (traits & TAG_TABLE) == 0)
        close_at(nesting, find(nesting, &(const union name){ "p" }, TAG_TABLE));
    if (NAME_IS(name, "a"))
        nesting_close(nesting, name, traits);
}

/* Past the usual depth only elements that hide or show text get a place. */
static bool has_place(struct nesting *nesting, const union name *name, unsigned hiding)
{
    if (nesting->depth < LIMIT_HTML_DEPTH)
        return true;
    struct element *top = &nesting->open[nesting->depth - 1];
    nesting->truncated = true;
    if (hiding != top->hiding && nesting->depth < COUNT_OF(nesting->open))
        return true;
    top->repeats += name_equal(&top->name, name);
    return false;
}

unsigned nesting_open(struct nesting *nesting, const union name *name, unsigned traits,
                      struct style style)
{
    close_implied(nesting, name, traits);
    unsigned hiding = style_hiding(style, nesting_hiding(nesting));
    if ((traits & TAG_VOID) != 0 || NAME_IS(name, "head") || !has_place(nesting, name, hiding))
        return hiding;
    nesting->open[nesting->depth++] =
        (struct element){ *name, style, (uint16_t)traits, (uint16_t)hiding, 0 };
    ++*bucket(nesting, name);
    return hiding;
}

/* Takes out an inline element, and leaves open those that were opened inside it. */
static void remove_at(struct nesting *nesting, size_t depth)
{
    size_t end = nesting->depth;
    --*bucket(nesting, &nesting->open[depth - 1].name);
    for (nesting->depth = depth - 1; nesting->depth + 1 < end; nesting->depth++) {
        struct element *element = &nesting->open[nesting->depth];
        *element = element[1];
        element->hiding = (uint16_t)style_hiding(element->style, nesting_hiding(nesting));
    }
}

static bool holds_block(const struct nesting *nesting, size_t depth)
{
    for (size_t i = depth; i < nesting->depth; i++)
        if ((nesting->open[i].traits & TAG_BLOCK) != 0)
            return true;
    return false;
}

bool nesting_close(struct nesting *nesting, const union name *name, unsigned traits)
{
    if ((traits & TAG_FRAME) != 0)
        return false;
    size_t depth =
        (traits & TAG_TABLE) != 0 ? find_in_table(nesting, name) : find(nesting, name, TAG_TABLE);
    if (depth == 0)
        return false;
    if (nesting->open[depth - 1].repeats > 0)
        nesting->open[depth - 1].repeats--;
    else if (traits == 0 && holds_block(nesting, depth))
        remove_at(nesting, depth);
    else
        pop_to(nesting, depth - 1);
    return true;
}
