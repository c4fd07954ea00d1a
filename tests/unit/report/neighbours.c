#include "report/neighbours.h"

#include <math.h>

#include "tests/unit/unit.h"

#define CLOSE 1e-6

enum {
    THE = 10,
    CAT,
    DOG,
    EMU
};

/* Each document has two terms. */
static struct neighbours *index_of(enum weighting weighting, const struct term (*documents)[2],
                                   size_t count)
{
    struct neighbours *index = neighbours_new(weighting);

    ck_assert_ptr_nonnull(index);
    for (size_t i = 0; i < count; i++)
        ck_assert(neighbours_add(index, documents[i], 2));
    ck_assert(neighbours_seal(index));
    return index;
}

static const struct term triangles[][2] = {
    { { CAT, 3 }, { DOG, 4 } },
    { { DOG, 1 }, { EMU, 1 } },
    { { DOG, 30 }, { CAT, 40 } },
    { { CAT, 6 }, { DOG, 8 } },
};

START_TEST(the_nearest_come_first_whatever_their_length)
{
    struct neighbours *index = index_of(WEIGHTING_AS_GIVEN, triangles, COUNT_OF(triangles));
    struct term query = { CAT, 7 };
    struct neighbour nearest[4];

    ck_assert_uint_eq(neighbours_find(index, &query, 1, nearest, 4), 3);
    ck_assert_uint_eq(nearest[0].document, 2);
    ck_assert_double_eq_tol(nearest[0].cosine, 0.8, CLOSE);
    ck_assert_uint_eq(nearest[1].document, 0);
    ck_assert_double_eq_tol(nearest[1].cosine, 0.6, CLOSE);
    ck_assert_uint_eq(nearest[2].document, 3);
    neighbours_free(index);
}
END_TEST

START_TEST(a_short_list_keeps_the_best_and_searches_do_not_mix)
{
    struct neighbours *index = index_of(WEIGHTING_AS_GIVEN, triangles, COUNT_OF(triangles));
    struct term cat = { CAT, 1 };
    struct term emu = { EMU, 1 };
    struct neighbour nearest;

    ck_assert_uint_eq(neighbours_find(index, &cat, 1, &nearest, 1), 1);
    ck_assert_uint_eq(nearest.document, 2);
    ck_assert_uint_eq(neighbours_find(index, &emu, 1, &nearest, 1), 1);
    ck_assert_uint_eq(nearest.document, 1);
    ck_assert_double_eq_tol(nearest.cosine, sqrt(0.5), CLOSE);
    ck_assert_uint_eq(neighbours_find(index, &emu, 1, NULL, 0), 0);
    neighbours_free(index);
}
END_TEST

START_TEST(a_term_that_no_document_has_still_lengthens_the_query)
{
    struct neighbours *index = index_of(WEIGHTING_AS_GIVEN, triangles, 1);
    struct term query[] = { { CAT, 3 }, { DOG, 4 }, { EMU, 12 } };
    struct neighbour nearest;

    ck_assert_uint_eq(neighbours_find(index, query, 3, &nearest, 1), 1);
    ck_assert_double_eq_tol(nearest.cosine, 5.0 / 13, CLOSE);
    neighbours_free(index);
}
END_TEST

START_TEST(tf_idf_makes_rare_terms_count_for_more)
{
    static const struct term pets[][2] = {
        { { THE, 1 }, { CAT, 1 } },
        { { THE, 1 }, { DOG, 1 } },
        { { THE, 1 }, { EMU, 1 } },
    };
    struct neighbours *index = index_of(WEIGHTING_TF_IDF, pets, COUNT_OF(pets));
    struct neighbour nearest[2];
    double rare = 1 + log(4.0 / 2); /* THE weighs 1 + ln(4/4) */

    ck_assert_uint_eq(neighbours_find(index, pets[1], 2, nearest, 2), 2);
    ck_assert_uint_eq(nearest[0].document, 1);
    ck_assert_double_eq_tol(nearest[0].cosine, 1, CLOSE);
    ck_assert_double_eq_tol(nearest[1].cosine, 1 / (1 + rare * rare), CLOSE);
    ck_assert_double_eq_tol(tf_idf(exp(2), 3, 3), 3, CLOSE);
    neighbours_free(index);
}
END_TEST

START_TEST(empty_indexes_documents_and_queries_match_nothing)
{
    struct neighbours *none = index_of(WEIGHTING_TF_IDF, triangles, 0);
    struct neighbours *blank = neighbours_new(WEIGHTING_TF_IDF);
    struct neighbour nearest;

    ck_assert_uint_eq(neighbours_find(none, triangles[0], 2, &nearest, 1), 0);
    ck_assert(neighbours_add(blank, NULL, 0) && neighbours_seal(blank));
    ck_assert_uint_eq(neighbours_find(blank, triangles[0], 2, &nearest, 1), 0);
    ck_assert_uint_eq(neighbours_find(blank, NULL, 0, &nearest, 1), 0);
    neighbours_free(none);
    neighbours_free(blank);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, the_nearest_come_first_whatever_their_length);
    tcase_add_test(tests, a_short_list_keeps_the_best_and_searches_do_not_mix);
    tcase_add_test(tests, a_term_that_no_document_has_still_lengthens_the_query);
    tcase_add_test(tests, tf_idf_makes_rare_terms_count_for_more);
    tcase_add_test(tests, empty_indexes_documents_and_queries_match_nothing);
}
