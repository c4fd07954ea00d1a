/* Documents as sparse rows, where a term's id is its column, and the memory that they take. */
#ifndef COMPARE_MATRIX_H
#define COMPARE_MATRIX_H
#include <stdlib.h>

#include "report/neighbours.h"

/* chaff-compare runs once and keeps nothing, so it ends when memory runs out. */
_Noreturn void out_of_memory(void);

/* Ends the program unless an allocation succeeded. */
static inline void need_memory(bool succeeded)
{
    if (!succeeded)
        out_of_memory();
}

/* Zeroed, and never NULL, even for a count of 0. */
void *allocate(size_t count, size_t size);

struct row {
    struct term *terms; /* by rising column */
    size_t count;
};

struct matrix {
    struct row *rows;
    size_t count, columns;
};

/* All rows are empty. */
struct matrix matrix_new(size_t count, size_t columns);
void matrix_free(struct matrix *matrix);

/* A row for each column, whose ids are the rows that have it. */
struct matrix matrix_transpose(const struct matrix *matrix);

/* Gives every row that is not empty length 1. */
void matrix_normalise(struct matrix *matrix);

double row_dot(const struct row *row, const double *dense);
double row_square(const struct row *row);

/* Adds factor times the row to the dense vector. */
void row_add_to(const struct row *row, double factor, double *dense);

bool row_has(const struct row *row, size_t column);
void row_sort(struct row *row);
#endif
