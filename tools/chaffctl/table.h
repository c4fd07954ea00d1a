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

/* Headings are separated by "|". A leading ">" aligns the column right, and a leading "~" cuts its
 * long cells short. If all are empty, as in "|>", there is no heading line. */
void table_start(struct table *table, const char *headings);

/* Cells fill the rows from left to right. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_styled(struct table *table, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A cell for each of an object's fields, as in "sender|lag:int|seen:age". A field is text, unless
 * its path is followed by :int, :probability, :verdict, :user, :time, :age or :faint. An empty
 * path gives an empty cell. */
void table_fields(struct table *table, const json_t *object, const char *fields);

/* A whole row of a table of facts: a faint name, and its value. */
void table_fact(struct table *table, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints the table and frees it. */
void table_print(struct table *table);

/* Prints a table with a row of these fields for each object of an array. */
void table_show(const json_t *rows, const char *headings, const char *fields);
#endif
