/* What a verdict that nobody corrected says. People report only mistakes, so a confident verdict
 * that a user who does report has left alone was probably right. */
#ifndef POLICY_SILENCE_H
#define POLICY_SILENCE_H
#include "learn/learned.h"
#include "store/history.h"

/* A recipient who would have reported a mistake, or NULL. */
const struct scan_recipient *silence_recipient(const struct learned *learned,
                                               const struct scan_record *scan, int64_t now);

/* The label to learn, or LABEL_NONE. */
enum label silence_label(const struct learned *learned, const struct scan_recipient *recipient,
                         const struct features *features);
#endif
