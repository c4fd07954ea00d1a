/* Keeps one user from taking what others need, and from guessing at the model without end. */
#include "daemon/http/transport/stages.h"

#include <unistd.h>
#include <xxhash.h>

#include "base/when.h"

/* NULL for a caller who has none. It lasts until another user's first request. */
static struct allowance *allowance_of(const struct exchange *exchange)
{
    return exchange->has_allowance
               ? map_get(&exchange->client->shared->allowances, &exchange->owner)
               : NULL;
}

static bool refuse_for_now(struct exchange *exchange, const char *text)
{
    exchange->request.retry_after = USER_SCORE_INTERVAL;
    return exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS, text);
}

bool allowance_claim(struct exchange *exchange)
{
    const struct request *request = &exchange->request;
    /* Dovecot delivers under such a uid, so it gets turns of its own but is never refused. */
    if (request->from_hook && exchange->peer != 0 && exchange->peer != geteuid())
        exchange->owner = exchange->peer;
    if (request->caller.role != ROLE_USER)
        return true;

    const char *user = request->caller.user;
    exchange->owner = XXH3_64bits(user, strlen(user)) | UINT64_C(1) << 63;
    struct allowance *allowance = map_put(&exchange->client->shared->allowances, &exchange->owner);
    if (allowance == NULL)
        return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
    if (allowance->requests == USER_MAX_REQUESTS)
        return refuse_for_now(exchange, "too many of your requests are under way at once");
    if (exchange->route->flags & ROUTE_SCORES &&
        !rate_limit_take(&allowance->scores, USER_SCORE_BURST, USER_SCORE_INTERVAL,
                         when_monotonic()))
        return refuse_for_now(exchange, "too many checks and explanations; try again in a moment");
    allowance->requests++;
    exchange->has_allowance = true;
    return true;
}

void allowance_release(struct exchange *exchange)
{
    struct allowance *allowance = allowance_of(exchange);
    if (allowance == NULL)
        return;
    allowance->requests--;
    if (exchange->route->flags & ROUTE_SCORES && exchange->request.taught)
        allowance->scores.full_at -= USER_SCORE_INTERVAL;
}

bool allowance_claim_decoder(struct exchange *exchange)
{
    struct http_shared *shared = exchange->client->shared;
    struct allowance *allowance = allowance_of(exchange);
    size_t reserved = exchange->owner != JOB_OF_SITE ? USER_MAX_DECODERS : 0;
    if (allowance != NULL && allowance->decoders == USER_MAX_DECODERS)
        return refuse_for_now(exchange,
                              "too many of your compressed uploads are under way at once");
    if (shared->decoders + reserved >= UPLOAD_MAX_DECODERS)
        return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                               "too many compressed uploads are under way already");
    shared->decoders++;
    if (allowance != NULL)
        allowance->decoders++;
    return true;
}

void allowance_release_decoder(struct exchange *exchange)
{
    struct allowance *allowance = allowance_of(exchange);
    exchange->client->shared->decoders--;
    if (allowance != NULL)
        allowance->decoders--;
}
