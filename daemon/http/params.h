/* The parameters of the API. Each has one name and one type, whether it comes in the path, the
 * query or a JSON body. */
#ifndef DAEMON_HTTP_PARAMS_H
#define DAEMON_HTTP_PARAMS_H
#include <jansson.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "base/span.h"

#define PARAM_MAX_TEXT 1000 /* bytes */

enum param {
    PARAM_USER,
    PARAM_RECIPIENT,
    PARAM_CLIENT,
    PARAM_CLIENT_NAME,
    PARAM_HELO,
    PARAM_FROM,
    PARAM_QUEUE_ID,
    PARAM_MTA,
    PARAM_DELIVERY,
    PARAM_RECORD,
    PARAM_ID,
    PARAM_BATCH,
    PARAM_SOURCE,
    PARAM_IF_JUNKED,
    PARAM_SOURCES,
    PARAM_ENTRY_KINDS,
    PARAM_NOTE,
    PARAM_SINCE,
    PARAM_UNTIL,
    PARAM_TIME,
    PARAM_LIMIT,
    PARAM_CURSOR,
    PARAM_DRY_RUN,
    PARAM_FORCE,
    PARAM_SENDER,
    PARAM_SEARCH,
    PARAM_VERDICTS,
    PARAM_MESSAGE_ID,
    PARAM_DAYS,
    PARAM_BY,
    PARAM_FALSE_POSITIVES,
    PARAM_THRESHOLD,
    PARAM_PERSONAL_ONLY,
    PARAM_TO,
    PARAM_OWNER,
    PARAM_LIST_KIND,
    PARAM_UNAUTHENTICATED,
    PARAM_ROLE,
    PARAM_TTL,
    PARAM_TOKEN,
    PARAM_PASSWORD,
    PARAM_SWEEP,
    PARAM_LABEL,
    PARAM_OUTCOME,
    PARAM_COUNT
};

typedef uint64_t param_set;
#define PARAM_BIT(param) ((param_set)1 << (param))

/* Start from { 0 }, and free `recipients`. Text is borrowed from what was read. */
struct params {
    param_set given;
    struct param_value {
        const char *text; /* NULL if the parameter was not given */
        int64_t number;   /* a flag, count, time, duration, choice, or one bit for each choice */
        double fraction;
    } of[PARAM_COUNT];
    ARRAY_OF(const char *) recipients; /* PARAM_RECIPIENT alone may be repeated */
};

/* The one among `known` with this name, or PARAM_COUNT. */
enum param param_find(param_set known, struct span name);

bool params_has(const struct params *params, enum param param);

/* Every failure names the parameter. */
bool params_add(struct params *params, enum param param, const char *text, struct error *err);

/* Decodes in place. A `+` stays a `+`, since addresses hold it. */
bool params_unescape(char *text, struct error *err);
bool params_read_query(struct params *params, param_set known, char *query, struct error *err);

/* A null counts as given, and leaves the zero value. */
bool params_read_json(struct params *params, param_set known, json_t *object, struct error *err);

bool params_require(const struct params *params, param_set required, struct error *err);
#endif
