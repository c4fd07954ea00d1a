#include "mail/html/nesting.h"

/* The address salts the hash, so that a sender cannot choose names that share a bucket. */
static uint16_t *bucket(struct nesting *nesting, const union name *name)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t salt = (uintptr_t)nesting * golden | 1;
    uint64_t hash = (name->halves[0] * salt >> 32) + name->halves[1] * salt;
    return &nesting->innermost[(hash ^ hash >> 32) * golden >> 56];
}

static struct element *top(struct nesting *nesting)
{
    return &nesting->open[nesting->depth];
}

void nesting_init(struct nesting *nesting)
{
    nesting->depth = 0;
    nesting->truncated = false;
    nesting->open[0] = (struct element){ .computed = blank_page, .for_text = blank_page };
    memset(nesting->innermost, 0, sizeof nesting->innermost);
}

bool nesting_admits(const struct nesting *nesting, unsigned traits)
{
    return (traits & TAG_IN_TABLE) == 0 || nesting->open[nesting->depth].table > 0 ||
           nesting->depth >= LIMIT_HTML_DEPTH;
}

static struct computed_style compute(struct nesting *nesting, unsigned traits, struct style style)
{
    const struct element *parent = top(nesting);
    bool is_summary = (traits & TAG_SUMMARY) != 0 && (parent->traits & TAG_OPENS) != 0 &&
                      NAME_IS(&parent->name, "details");
    return style_apply(style, (traits & TAG_IN_TABLE) != 0 || is_summary ? parent->computed
                                                                         : parent->for_text);
}

static void push(struct nesting *nesting, union name name, unsigned traits, struct style style,
                 struct computed_style computed)
{
    const struct element *parent = top(nesting);
    uint16_t place = (uint16_t)++nesting->depth, *innermost = bucket(nesting, &name);
    struct element *element = top(nesting);
    *element = (struct element){
        .name = name,
        .style = style,
        .traits = (uint16_t)traits,
        .computed = computed,
        .for_text = computed,
        .same_hash = *innermost,
        .table = (traits & TAG_TABLE) != 0 ? place : parent->table,
        .table_part = (traits & (TAG_TABLE | TAG_IN_TABLE)) != 0 ? place : parent->table_part,
        .list = (traits & (TAG_LIST | TAG_TABLE)) != 0 ? place : parent->list,
        .block = (traits & TAG_BLOCK) != 0 ? place : parent->block,
    };
    *innermost = place;
    if ((traits & TAG_OPENS) != 0)
        element->for_text.hiding |= STYLE_NO_DISPLAY;
    /* What stands in a table but in no cell is shown before the table. */
    if (element->table_part == place && (traits & TAG_CELL) == 0 && element->table > 0)
        element->for_text = nesting->open[element->table - 1].for_text;
}

static void pop_to(struct nesting *nesting, size_t depth)
{
    for (; nesting->depth > depth; nesting->depth--)
        *bucket(nesting, &top(nesting)->name) = top(nesting)->same_hash;
}

/* The innermost element of this name that is not outside the place `scope`. */
static size_t find(struct nesting *nesting, const union name *name, size_t scope)
{
    size_t place = *bucket(nesting, name);
    while (place > 0 && !name_equal(&nesting->open[place].name, name))
        place = nesting->open[place].same_hash;
    return place >= scope ? place : 0;
}

bool nesting_is_open(struct nesting *nesting, const union name *name)
{
    return find(nesting, name, 0) > 0;
}

static void close_at(struct nesting *nesting, size_t place)
{
    if (place > 0)
        pop_to(nesting, place - 1);
}

/* Closes what a start tag implies the end of. */
static void close_implied(struct nesting *nesting, const union name *name, unsigned traits)
{
    if ((traits & TAG_IN_TABLE) != 0 && nesting->depth < LIMIT_HTML_DEPTH) {
        pop_to(nesting, top(nesting)->table_part);
        if ((top(nesting)->traits & TAG_CELL) != 0)
            close_at(nesting, nesting->depth);
        if ((traits & TAG_CELL) == 0)
            close_at(nesting, find(nesting, &(const union name){ "tr" }, top(nesting)->table));
    }
    if ((traits & TAG_ITEM) != 0)
        close_at(nesting, find(nesting, name, top(nesting)->list));
    /* In quirks mode a table may stand inside a paragraph. */
    if ((traits & (TAG_BLOCK | TAG_TABLE | TAG_IN_TABLE)) == TAG_BLOCK)
        close_at(nesting, find(nesting, &(const union name){ "p" }, top(nesting)->table_part));
    if (NAME_IS(name, "a"))
        nesting_close(nesting, name, traits);
}

/* Past LIMIT_HTML_DEPTH only elements that hide or show text are pushed. On a full stack they
 * replace the top one. */
static bool make_place(struct nesting *nesting, const union name *name, unsigned hiding)
{
    if (nesting->depth < LIMIT_HTML_DEPTH)
        return true;
    nesting->truncated = true;
    if (hiding == top(nesting)->for_text.hiding) {
        top(nesting)->repeats += name_equal(&top(nesting)->name, name);
        return false;
    }
    pop_to(nesting, COUNT_OF(nesting->open) - 2);
    return true;
}

struct position nesting_prepare(struct nesting *nesting, const union name *name, unsigned traits)
{
    close_implied(nesting, name, traits);
    return (struct position){ nesting->depth, nesting->depth + 1, ++top(nesting)->children };
}

unsigned nesting_open(struct nesting *nesting, const union name *name, unsigned traits,
                      struct style style)
{
    struct computed_style computed = compute(nesting, traits, style);
    unsigned for_text = computed.hiding | ((traits & TAG_OPENS) != 0 ? STYLE_NO_DISPLAY : 0);
    /* Only the first summary is shown, so after it the parent is merely hidden. */
    if ((traits & TAG_SUMMARY) != 0)
        top(nesting)->traits &= (uint16_t)~TAG_OPENS;
    if ((traits & TAG_VOID) == 0 && !NAME_IS(name, "head") && make_place(nesting, name, for_text))
        push(nesting, *name, traits, style, computed);
    return computed.hiding;
}

/* Takes out an inline element, and leaves open those that were opened inside it. */
static void remove_at(struct nesting *nesting, size_t place)
{
    size_t depth = nesting->depth;
    pop_to(nesting, place - 1);
    while (++place <= depth) {
        const struct element *element = &nesting->open[place];
        push(nesting, element->name, element->traits, element->style,
             compute(nesting, element->traits, element->style));
    }
}

bool nesting_close(struct nesting *nesting, const union name *name, unsigned traits)
{
    const struct element *inner = top(nesting);
    bool of_table = (traits & (TAG_TABLE | TAG_IN_TABLE)) != 0;
    size_t place = find(nesting, name, of_table ? inner->table : inner->table_part);
    if (place == 0 || (traits & TAG_FRAME) != 0)
        return false;
    if (nesting->open[place].repeats > 0)
        nesting->open[place].repeats--;
    else if (traits == 0 && inner->block > place)
        remove_at(nesting, place);
    else
        close_at(nesting, place);
    return true;
}
