/* Undo and retraining. */
#include <math.h>
#include <string.h>

#include "daemon/http/api/handlers.h"
#include "filter/revise.h"

#define MAX_LISTED_CHANGES 1000

struct preview {
    const char *only; /* the one user whose mail the caller may see; NULL for the admin */
    json_t *changes;
    json_int_t count;
};

static void note_change(void *context, const struct scan_record *scan, const char *user,
                        const struct judgement *now, const struct judgement *after)
{
    struct preview *preview = context;
    if (preview->only != NULL && strcmp(user, preview->only) != 0)
        return;
    if (preview->count++ < MAX_LISTED_CHANGES)
        report_append(&preview->changes, report_change(scan, user, now, after));
}

static json_t *sources_json(const size_t counts[SOURCE_COUNT])
{
    json_t *json = json_object();
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        json = report_merge(json, json_pack("{s:I}", source_names[i], (json_int_t)counts[i]));
    return json;
}

bool handle_undo(struct request *request, struct error *err)
{
    /* A user's token implies `user`, but a request with no parameters must not undo all their
     * feedback. */
    if ((request->params.given & ~PARAM_BIT(PARAM_DRY_RUN)) == 0)
        return error_set(err, ERROR_INVALID,
                         "say what to undo: user, batch, source, since or until");
    char user[USER_SIZE];
    if (!request_user(request, user, err))
        return false;
    bool admin = request_is_admin(request);
    struct undo_request undo = {
        .user = !admin || params_has(&request->params, PARAM_USER) ? user : NULL,
        .since = request_number(request, PARAM_SINCE),
        .until = request_number(request, PARAM_UNTIL),
        .batch = request_number(request, PARAM_BATCH),
        .sources = (unsigned)request_number(request, PARAM_SOURCES),
        .dry_run = request_number(request, PARAM_DRY_RUN),
        .viewer = admin ? NULL : user,
    };
    struct preview preview = { .only = undo.viewer, .changes = json_array() };
    struct undo_result result;
    bool ok = filter_undo(request->filter, &undo, note_change, &preview, &result, err) &&
              reply_json(request,
                         json_pack("{s:s?, s:I, s:o, s:o, s:o, s:I, s:I, s:O}", "user", undo.user,
                                   "entries", (json_int_t)result.entries, "sources",
                                   sources_json(result.taken), "spared",
                                   sources_json(result.spared), "batch", report_id(result.batch),
                                   "rechecked", (json_int_t)result.rechecked, "changed",
                                   preview.count, "changes", preview.changes),
                         err);
    json_decref(preview.changes);
    return ok;
}

static json_t *error_or_null(const struct retrain_result *result, double error)
{
    return result->tested > 0 && isfinite(error) ? json_real(error) : json_null();
}

bool handle_retrain(struct request *request, struct error *err)
{
    struct retrain_result result;
    if (!filter_retrain(request->filter, request_number(request, PARAM_FORCE), &result, err))
        return false;
    json_t *answer = json_pack("{s:b, s:I, s:I, s:o, s:o}", "promoted", result.promoted, "entries",
                               (json_int_t)result.entries, "tested", (json_int_t)result.tested,
                               "old_error", error_or_null(&result, result.old_error), "new_error",
                               error_or_null(&result, result.new_error));
    return reply_json(request, answer, err);
}
