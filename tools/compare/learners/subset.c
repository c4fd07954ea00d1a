#include "tools/compare/learners/subset.h"

struct subset subset_all(const struct matrix *vectors, const bool *labels)
{
    struct subset subset = { vectors, labels, allocate(vectors->count, sizeof(size_t)),
                             vectors->count };
    for (size_t i = 0; i < subset.count; i++)
        subset.members[i] = i;
    return subset;
}

struct class_counts subset_classes(const struct subset *subset)
{
    struct class_counts counts = { 0 };
    for (size_t i = 0; i < subset->count; i++)
        ++*(subset->labels[subset->members[i]] ? &counts.positive : &counts.negative);
    return counts;
}

struct subset subset_split(struct subset *subset, size_t column)
{
    struct subset holders = *subset;
    size_t lacking = 0;
    for (size_t i = 0; i < subset->count; i++) {
        size_t member = subset->members[i];
        if (row_has(&subset->vectors->rows[member], column))
            continue;
        subset->members[i] = subset->members[lacking];
        subset->members[lacking++] = member;
    }
    subset->count = lacking;
    holders.members += lacking;
    holders.count -= lacking;
    return holders;
}

bool subset_best_column(const struct subset *subset, split_worth_fn *worth, size_t *column)
{
    struct class_counts all = subset_classes(subset);
    if (all.positive == 0 || all.negative == 0)
        return false;
    struct class_counts *with = allocate(subset->vectors->columns, sizeof *with);
    for (size_t i = 0; i < subset->count; i++) {
        const struct row *row = &subset->vectors->rows[subset->members[i]];
        bool positive = subset->labels[subset->members[i]];
        for (size_t j = 0; j < row->count; j++)
            ++*(positive ? &with[row->terms[j].id].positive : &with[row->terms[j].id].negative);
    }
    double best = 0;
    for (size_t i = 0; i < subset->vectors->columns; i++) {
        double value = with[i].positive == 0 ? 0 : worth(with[i], all);
        if (value > best) {
            best = value;
            *column = i;
        }
    }
    free(with);
    return best > 0;
}
