/* How well scores part spam from ham, by the measures of the TREC spam track. Percentages are
 * NAN without both classes, or without memory. */
#ifndef MODEL_MEASURE_H
#define MODEL_MEASURE_H
#include <stdbool.h>
#include <stddef.h>

struct scored {
    double score; /* higher is spammier */
    bool spam;
};

/* (1-ROCA)%: how often a ham outscores a spam. Ties count half. */
double measure_roca_error(const struct scored *rows, size_t count);

/* The percentage of spam missed when at most this fraction of ham is flagged. */
double measure_missed_spam(const struct scored *rows, size_t count, double false_positive_rate);

/* Expected calibration error, over ten equal bins, of scores that are probabilities. It is a
 * fraction, and NAN without rows. */
double measure_calibration_error(const struct scored *rows, size_t count);

/* 95% confidence. */
struct interval {
    double low, high;
};

/* Of (1-ROCA)%, from DeLong's variance on the logit scale. NAN if either class has under two
 * rows, or if the error is 0 or 100, which leave no variance to go by. */
struct interval measure_roca_interval(const struct scored *rows, size_t count);

/* Of the fraction hits / count, by Wilson's method. */
struct interval measure_rate_interval(size_t hits, size_t count);

/* The scores of each class, lowest first. */
struct ranking {
    double *ham, *spam;
    size_t ham_count, spam_count;
};

/* False without both classes or memory; there is then nothing to free. */
bool ranking_make(struct ranking *ranking, const struct scored *rows, size_t count);
void ranking_free(struct ranking *ranking);

/* The highest score that must pass if at most this fraction of ham may be flagged. */
double ranking_cut(const struct ranking *ranking, double false_positive_rate);

/* How many spams score no higher than the cut. */
size_t ranking_missed(const struct ranking *ranking, double cut);
#endif
