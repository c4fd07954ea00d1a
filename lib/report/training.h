/* How far training has come, and what would speed it up. */
#ifndef REPORT_TRAINING_H
#define REPORT_TRAINING_H
#include "report/report.h"

/* For json_decref(), or NULL without memory. */
json_t *training_text(const struct filter_status *status, const struct config *config);

/* Empty once there is nothing to advise. */
const char *training_advice(const struct filter_status *status, const struct config *config);

/* The "training" of STATS. */
json_t *training_json(const struct filter_status *status, const struct config *config);
#endif
