/* The routes of our own API. */
#include "daemon/http/api/handlers.h"

#define ADMIN ROLE_BIT(ROLE_ADMIN)
#define SCAN ROLE_BIT(ROLE_SCAN)
#define MAILSTORE ROLE_BIT(ROLE_MAILSTORE)
#define USER ROLE_BIT(ROLE_USER)

#define P(name) PARAM_BIT(PARAM_##name)
#define PAGE (P(LIMIT) | P(CURSOR))
#define PERIOD (P(SINCE) | P(UNTIL))
#define ENVELOPE (P(CLIENT) | P(CLIENT_NAME) | P(HELO) | P(FROM))
#define FEEDBACK (P(USER) | P(ID) | P(BATCH) | P(SOURCE))
#define STEP (P(USER) | P(ID) | P(LABEL) | P(OUTCOME))
#define LIST_KEY (P(OWNER) | P(SENDER))
#define LIST_ITEM (LIST_KEY | P(LIST_KIND) | P(UNAUTHENTICATED))

static const struct route routes[] = {
    { "POST", "/v1/check", ANY_ROLE, handle_check, LANE_SCAN, PAYLOAD_MESSAGE,
      P(USER) | P(RECIPIENT) | ENVELOPE | P(QUEUE_ID) | P(MTA) | P(DELIVERY) | P(RECORD),
      .flags = ROUTE_SCAN | ROUTE_HOOK | ROUTE_SCORES },
    { "POST", "/v1/feedback/spam", ADMIN | MAILSTORE | USER, handle_feedback, LANE_FEEDBACK,
      PAYLOAD_MESSAGE, FEEDBACK, .flags = ROUTE_HOOK | ROUTE_SCORES, .label = LABEL_SPAM },
    { "POST", "/v1/feedback/ham", ADMIN | MAILSTORE | USER, handle_feedback, LANE_FEEDBACK,
      PAYLOAD_MESSAGE, FEEDBACK | P(IF_JUNKED), .flags = ROUTE_HOOK | ROUTE_SCORES,
      .label = LABEL_HAM },
    { "POST", "/v1/feedback/forget", ADMIN | MAILSTORE | USER, handle_feedback, LANE_FEEDBACK,
      PAYLOAD_MESSAGE, FEEDBACK, .flags = ROUTE_HOOK | ROUTE_SCORES, .label = LABEL_NONE },
    { "POST", "/v1/batches", ADMIN, handle_batch_open, LANE_FEEDBACK, PAYLOAD_JSON,
      .members = P(NOTE) },
    { "POST", "/v1/batches/{batch}/messages", ADMIN, handle_bulk, LANE_FEEDBACK,
      .payload = PAYLOAD_BULK },
    { "POST", "/v1/sent", ADMIN | MAILSTORE, handle_sent, LANE_FEEDBACK, PAYLOAD_MESSAGE,
      P(USER) | P(TIME) | P(BATCH), .required = P(USER) },

    { "GET", "/v1/feedback", ADMIN | USER, handle_ledger, LANE_ADMIN,
      .query = P(USER) | P(BATCH) | PERIOD | P(SOURCES) | P(ENTRY_KINDS) | PAGE },
    { "POST", "/v1/undo", ADMIN | USER, handle_undo, LANE_REVISION,
      .query = P(USER) | P(BATCH) | PERIOD | P(SOURCES) | P(DRY_RUN) },
    { "POST", "/v1/retrain", ADMIN, handle_retrain, LANE_REVISION, .query = P(FORCE) },

    { "GET", "/v1/history", ADMIN | USER, handle_history, LANE_ADMIN,
      .query = P(USER) | P(SENDER) | P(SEARCH) | P(VERDICTS) | PERIOD | P(QUEUE_ID) |
               P(MESSAGE_ID) | PAGE },
    { "GET", "/v1/history/{id}", ADMIN | USER, handle_explain_scan, LANE_ADMIN, .query = P(USER),
      .flags = ROUTE_SCORES },
    { "POST", "/v1/explain", ADMIN | USER, handle_explain_message, LANE_ADMIN, PAYLOAD_MESSAGE,
      .query = P(USER), .flags = ROUTE_SCORES },
    { "GET", "/v1/stats", ANY_ROLE, handle_stats, LANE_ADMIN, .query = P(USER) | P(DAYS),
      .prepare = prepare_stats },
    { "GET", "/v1/top", ADMIN, handle_top, LANE_ADMIN, .query = P(BY) | P(LIMIT) },
    { "GET", "/v1/tune", ADMIN, handle_tune, LANE_ADMIN, .query = P(FALSE_POSITIVES) },

    { "GET", "/v1/me", ANY_ROLE, handle_me, .lane = ON_LOOP },
    { "GET", "/v1/users", ADMIN, handle_users, LANE_FEEDBACK, .query = PAGE },
    { "GET", "/v1/users/{user}", ADMIN | USER, handle_user, .lane = LANE_FEEDBACK },
    { "PATCH", "/v1/users/{user}", ADMIN | USER, handle_user_change, LANE_REVISION, PAYLOAD_JSON,
      .members = P(THRESHOLD) | P(PERSONAL_ONLY) },
    { "DELETE", "/v1/users/{user}", ADMIN, handle_user_erase, .lane = LANE_REVISION },
    { "POST", "/v1/users/{user}/rename", ADMIN, handle_user_rename, LANE_REVISION, PAYLOAD_JSON,
      .members = P(TO), .required = P(TO) },
    { "GET", "/v1/users/{user}/export", ADMIN | USER, handle_user_export, .lane = LANE_ADMIN },

    { "GET", "/v1/lists", ADMIN | USER, handle_lists, LANE_FEEDBACK,
      .query = P(OWNER) | P(SEARCH) | PAGE },
    { "POST", "/v1/lists", ADMIN | USER, handle_list_add, LANE_FEEDBACK, PAYLOAD_JSON,
      LIST_ITEM | P(DRY_RUN), LIST_ITEM, .required = P(SENDER) | P(LIST_KIND) },
    { "DELETE", "/v1/lists", ADMIN | USER, handle_list_remove, LANE_FEEDBACK, PAYLOAD_JSON,
      LIST_KEY, LIST_KEY, .required = P(SENDER) },

    { "GET", "/v1/sweep", ADMIN | USER, handle_findings, LANE_ADMIN, .query = P(USER) | PAGE },
    { "GET", "/v1/sweep/steps", ADMIN | USER, handle_steps, LANE_ADMIN,
      .query = P(USER) | P(SWEEP) | PAGE },
    { "POST", "/v1/sweep/steps", ADMIN, handle_step_add, LANE_FEEDBACK, .query = STEP | P(SWEEP),
      .required = STEP },
    { "POST", "/v1/history/{id}/match", ADMIN, handle_match, LANE_FEEDBACK,
      .payload = PAYLOAD_MESSAGE },
    { "GET", "/v1/alarms", ADMIN, handle_alarms, LANE_FEEDBACK, .query = PAGE },
    { "DELETE", "/v1/alarms/{user}", ADMIN, handle_alarm_clear, .lane = LANE_FEEDBACK },

    { "GET", "/v1/tokens", ADMIN, handle_tokens, LANE_FEEDBACK, .query = PAGE },
    { "POST", "/v1/tokens", ADMIN, handle_token_add, LANE_FEEDBACK, PAYLOAD_JSON,
      .members = P(ROLE) | P(USER) | P(NOTE) | P(TTL) },
    { "DELETE", "/v1/tokens/{token}", ADMIN, handle_token_revoke, .lane = LANE_FEEDBACK },
    { "POST", "/v1/links", ADMIN, handle_link, LANE_FEEDBACK, PAYLOAD_JSON,
      .members = P(USER) | P(TTL), .required = P(USER) },
    { "GET", "/v1/sign-in", ANYONE, handle_sign_in_ways, .lane = ON_LOOP },
    { "POST", "/v1/sign-in", ANYONE, handle_sign_in, LANE_SIGN_IN, PAYLOAD_JSON,
      .members = P(USER) | P(PASSWORD), .required = P(USER) | P(PASSWORD) },
    { "POST", "/v1/sign-out", ADMIN | USER, handle_sign_out, .lane = LANE_FEEDBACK },

    { "GET", "/v1/backup", ADMIN, handle_backup, .lane = LANE_ADMIN },
    { "GET", "/v1/config", ADMIN, handle_config, .lane = ON_LOOP },
    { "GET", "/v1/openapi.json", ANYONE, handle_openapi, .lane = ON_LOOP },
    { "GET", "/healthz", ANYONE, handle_health, .lane = ON_LOOP },
    { "GET", "/metrics", ADMIN | SCAN, handle_metrics, LANE_ADMIN, .prepare = prepare_metrics },
};

const struct route_table api_routes = { routes, COUNT_OF(routes) };
