/* Tables whose columns line up by display width. Cells are made printable. */
#ifndef CHAFFCTL_TABLE_H
#define CHAFFCTL_TABLE_H
#include "tools/chaffctl/output.h"

#define TABLE_MAX_COLUMNS 12

struct table {
    size_t columns;
    struct table_column {
        bool right;
        size_t width, max_width;
    } column[TABLE_MAX_COLUMNS];
    struct buf cells; /* each: a style byte, the text, a NUL */
    size_t cell_count;
};

/* Headings are separated by "|". One that starts with ">" is aligned right, and one that starts
 * with
 * "~" has long cells cut short. If all are empty, as in "|>", there is no heading line. */
void table_start(struct table *table, const char *headings);

/* Cells fill the rows from left to right. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_styled(struct table *table, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A cell from a field of the daemon's JSON. A verdict or label gets its colour. */
void table_text(struct table *table, const json_t *object, const char *path);
void table_int(struct table *table, const json_t *object, const char *path);
void table_verdict(struct table *table, const json_t *object, const char *path);

/* Prints the table and frees it. */
void table_print(struct table *table);
#endif
