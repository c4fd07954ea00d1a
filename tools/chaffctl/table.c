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

void table_text(struct table *table, const json_t *object, const char *path)
{
    table_cell(table, "%s", field_text(object, path));
}

void table_int(struct table *table, const json_t *object, const char *path)
{
    table_cell(table, "%lld", field_int(object, path));
}

void table_verdict(struct table *table, const json_t *object, const char *path)
{
    const char *verdict = field_text(object, path);
    table_styled(table, style_of_verdict(verdict), "%s", verdict);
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
