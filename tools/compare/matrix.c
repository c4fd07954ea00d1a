#include "tools/compare/matrix.h"

#include <math.h>
#include <stdio.h>
#include <sysexits.h>

_Noreturn void out_of_memory(void)
{
    fputs("chaff-compare: out of memory\n", stderr);
    exit(EX_OSERR);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    need_memory(memory != NULL);
    return memory;
}

struct matrix matrix_new(size_t count, size_t columns)
{
    return (struct matrix){ allocate(count, sizeof(struct row)), count, columns };
}

void matrix_free(struct matrix *matrix)
{
    for (size_t i = 0; i < matrix->count; i++)
        free(matrix->rows[i].terms);
    free(matrix->rows);
    *matrix = (struct matrix){ 0 };
}

struct matrix matrix_transpose(const struct matrix *matrix)
{
    struct matrix turned = matrix_new(matrix->columns, matrix->count);
    for (size_t i = 0; i < matrix->count; i++)
        for (size_t j = 0; j < matrix->rows[i].count; j++)
            turned.rows[matrix->rows[i].terms[j].id].count++;
    for (size_t i = 0; i < turned.count; i++)
        turned.rows[i] = (struct row){ allocate(turned.rows[i].count, sizeof(struct term)), 0 };
    for (size_t i = 0; i < matrix->count; i++)
        for (size_t j = 0; j < matrix->rows[i].count; j++) {
            const struct term *term = &matrix->rows[i].terms[j];
            struct row *row = &turned.rows[term->id];
            row->terms[row->count++] = (struct term){ i, term->weight };
        }
    return turned;
}

void matrix_normalise(struct matrix *matrix)
{
    for (size_t i = 0; i < matrix->count; i++) {
        const struct row *row = &matrix->rows[i];
        double length = sqrt(row_square(row));
        for (size_t j = 0; length > 0 && j < row->count; j++)
            row->terms[j].weight = (float)(row->terms[j].weight / length);
    }
}

double row_dot(const struct row *row, const double *dense)
{
    double sum = 0;
    for (size_t i = 0; i < row->count; i++)
        sum += row->terms[i].weight * dense[row->terms[i].id];
    return sum;
}

double row_square(const struct row *row)
{
    double sum = 0;
    for (size_t i = 0; i < row->count; i++)
        sum += (double)row->terms[i].weight * row->terms[i].weight;
    return sum;
}

void row_add_to(const struct row *row, double factor, double *dense)
{
    for (size_t i = 0; i < row->count; i++)
        dense[row->terms[i].id] += factor * row->terms[i].weight;
}

static int by_column(const void *a, const void *b)
{
    uint64_t first = ((const struct term *)a)->id, second = ((const struct term *)b)->id;
    return (first > second) - (first < second);
}

bool row_has(const struct row *row, size_t column)
{
    const struct term wanted = { column, 0 };
    return row->count > 0 &&
           bsearch(&wanted, row->terms, row->count, sizeof wanted, by_column) != NULL;
}

void row_sort(struct row *row)
{
    qsort(row->terms, row->count, sizeof *row->terms, by_column);
}
