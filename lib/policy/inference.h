/* Weak labels: what can be inferred of a scanned message that nobody has labelled. docs/learning.md
 * gives the reasons. */
#ifndef POLICY_INFERENCE_H
#define POLICY_INFERENCE_H
#include "policy/score.h"
#include "store/history.h"

/* One way of inferring a label. */
struct inference {
    enum source source;
    /* Whose label it would be ("" is the site), or NULL if the scan cannot teach in this way. It is
     * quick, since it does not read the message. */
    const char *(*teacher)(const struct learned *learned, const struct scan_record *scan,
                           int64_t now);
    /* The label to learn, or LABEL_NONE. */
    enum label (*label)(struct scoring *scoring, const struct scan_record *scan, const char *user);
};

/* A verdict that was left alone for the grace period was probably right. */
extern const struct inference from_silence;

/* Mail that an earlier filter was sure of, and mail to a trap, is spam. */
extern const struct inference from_upstream, from_trap;

/* For a young site. It gives LABEL_HAM for mail from a correspondent; whether other mail is ham is
 * for unreported.h to say. */
extern const struct inference from_unreported;

/* How much unreported mail the site should take for ham, to go with the spam that it has. */
size_t ham_lacking(const struct learned_counts *counts, const struct config_policy *policy);
#endif
