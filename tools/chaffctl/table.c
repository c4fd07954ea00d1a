#include "tools/chaffctl/table.h"

#include <assert.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "tools/chaffctl/fields.h"

#define CUT_WIDTH 40
#define GAP 2

static const char ellipsis[] = "...";

static size_t character_width(UChar32 c)
{
    if (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK))
        return 0;
    int kind = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
    return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

/* How many bytes of valid UTF-8 fit in `room` columns, and how many columns they take. */
static size_t fitting(const char *text, size_t room, size_t *width)
{
    size_t len = 0;
    for (*width = 0; text[len] != '\0';) {
        size_t next = len;
        UChar32 c;
        U8_NEXT_UNSAFE((const uint8_t *)text, next, c);
        if (*width + character_width(c) > room)
            break;
        *width += character_width(c);
        len = next;
    }
    return len;
}

__attribute__((format(printf, 3, 0))) static void add_cell(struct table *table, enum style style,
                                                           const char *format, va_list args)
{
    struct table_column *column = &table->column[table->cell_count++ % table->columns];
    struct buf *cells = &table->cells;
    buf_add_char(cells, (char)style);
    size_t start = cells->len, width;
    add_printable(cells, format, args);
    const char *all = buf_text(cells);
    if (cells->failed)
        return;
    if (start + fitting(all + start, column->max_width, &width) < cells->len) {
        cells->len = start + fitting(all + start, column->max_width - strlen(ellipsis), &width);
        buf_add_text(cells, ellipsis);
        width += strlen(ellipsis);
    }
    buf_add_char(cells, '\0');
    if (width > column->width)
        column->width = width;
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_cell(table, STYLE_PLAIN, format, args);
    va_end(args);
}

void table_styled(struct table *table, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_cell(table, style, format, args);
    va_end(args);
}

void table_fact(struct table *table, const char *name, const char *format, ...)
{
    table_styled(table, STYLE_FAINT, "%s", name);
    va_list args;
    va_start(args, format);
    add_cell(table, STYLE_PLAIN, format, args);
    va_end(args);
}

static void add_field(struct table *table, const json_t *value, struct span kind)
{
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    if (span_is(kind, "int"))
        table_cell(table, "%lld", json_integer_value(value));
    else if (span_is(kind, "probability"))
        table_cell(table, "%.4f", json_number_value(value));
    else if (span_is(kind, "verdict"))
        table_styled(table, style_of_verdict(text), "%s", text);
    else if (span_is(kind, "user"))
        table_cell(table, "%s", show_user(text));
    else if (span_is(kind, "time"))
        table_cell(table, "%s", show_time(text).text);
    else if (span_is(kind, "age"))
        table_cell(table, "%s", show_age(text).text);
    else
        table_styled(table, span_is(kind, "faint") ? STYLE_FAINT : STYLE_PLAIN, "%s", text);
}

void table_fields(struct table *table, const json_t *object, const char *fields)
{
    for (struct span rest = span_of(fields); rest.len > 0;) {
        struct span kind = span_cut(&rest, '|'), path = span_cut(&kind, ':');
        add_field(table, field_at(object, path), kind);
    }
}

void table_start(struct table *table, const char *headings)
{
    *table = (struct table){ .columns = 1 };
    for (const char *c = headings; *c != '\0'; c++)
        table->columns += *c == '|';
    assert(table->columns <= TABLE_MAX_COLUMNS);

    bool headed = headings[strspn(headings, "|>~")] != '\0';
    for (size_t i = 0; i < table->columns; i++) {
        table->column[i].right = *headings == '>';
        table->column[i].max_width = *headings == '~' ? CUT_WIDTH : SIZE_MAX;
        headings += strspn(headings, ">~");
        size_t len = strcspn(headings, "|");
        if (headed)
            table_styled(table, STYLE_HEADING, "%.*s", (int)len, headings);
        headings += len + 1;
    }
}

void table_print(struct table *table)
{
    const char *cell = table->cells.data;
    size_t owed = 0; /* spaces wait for the next text, so that no line ends in them */
    for (size_t i = 0; i < table->cell_count && !table->cells.failed; i++) {
        const struct table_column *column = &table->column[i % table->columns];
        size_t width, len = fitting(cell + 1, SIZE_MAX, &width);
        owed += column->right ? column->width - width : 0;
        if (len > 0) {
            printf("%*s", (int)owed, "");
            say_part((enum style)cell[0], "%s", cell + 1);
            owed = 0;
        }
        owed += GAP + (column->right ? 0 : column->width - width);
        if ((i + 1) % table->columns == 0) {
            putchar('\n');
            owed = 0;
        }
        cell += len + 2;
    }
    if (table->cells.failed)
        complain("out of memory");
    buf_free(&table->cells);
}

void table_show(const json_t *rows, const char *headings, const char *fields)
{
    struct table table;
    table_start(&table, headings);
    const json_t *row;
    FOR_EACH (row, rows)
        table_fields(&table, row, fields);
    table_print(&table);
}
