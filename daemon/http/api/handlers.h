/* What each route does. A handler runs only for the roles, and with the parameters, that the
 * table gives it; the handler checks which users the caller may act for. */
#ifndef DAEMON_HTTP_API_HANDLERS_H
#define DAEMON_HTTP_API_HANDLERS_H
#include "daemon/http/route.h"

extern const struct route_table api_routes;
extern const struct span openapi_document; /* openapi.json, embedded when chaffd is built */

/* messages.c */
handler_fn handle_check, handle_feedback, handle_batch_open, handle_bulk, handle_sent;

/* reports.c */
handler_fn handle_ledger, handle_history, handle_explain_scan, handle_explain_message, handle_stats,
    handle_top, handle_tune;
prepare_fn prepare_stats;

/* revisions.c */
handler_fn handle_undo, handle_retrain;

/* users.c */
handler_fn handle_me, handle_users, handle_user, handle_user_change, handle_user_erase,
    handle_user_rename;

/* lists.c */
handler_fn handle_lists, handle_list_add, handle_list_remove;

/* sweep.c */
handler_fn handle_findings, handle_steps, handle_step_add, handle_match;

/* alarms.c */
handler_fn handle_alarms, handle_alarm_clear;

/* tokens.c */
handler_fn handle_tokens, handle_token_add, handle_token_revoke, handle_link;

/* sessions.c */
handler_fn handle_sign_in_ways, handle_sign_in, handle_sign_out;

/* downloads.c */
handler_fn handle_backup, handle_user_export;

/* Removes what a crash in the middle of a download left in the state folder. */
void downloads_sweep(const char *state);

/* status.c */
handler_fn handle_health, handle_config, handle_openapi;

/* metrics.c */
handler_fn handle_metrics;
prepare_fn prepare_metrics;
#endif
