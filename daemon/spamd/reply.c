#include "daemon/spamd/reply.h"

#include <sysexits.h>

#include "daemon/core/header_edits.h"
#include "daemon/spamd/rewrite.h"

#define SUCCESS "SPAMD/1.1 0 EX_OK\r\n"
#define LENGTH_SINCE_VERSION 3 /* Exim speaks 1.2, and defers mail if the reply has a length */

/* The client acts on this, so in shadow mode it is never spam. */
struct sent_verdict {
    bool spam;
    double points;
    const char *symbol;
    char symbol_text[HEADER_NAME_SIZE];
};

bool spamd_reply_needs_message(const struct spamd_request *request)
{
    return request->verb == SPAMD_PROCESS || request->verb == SPAMD_HEADERS;
}

static void add_rspamc_reply(struct buf *out, const struct sent_verdict *sent, enum action action)
{
    const char *advice = !sent->spam               ? "no action"
                         : action == ACTION_REJECT ? "reject"
                         : action == ACTION_TAG    ? "rewrite subject"
                                                   : "add header";
    buf_printf(out,
               "RSPAMD/1.3 0 EX_OK\r\nMetric: default; %s; %.2f / %.2f / 0.0\r\n"
               "Action: %s\r\nSymbol: %s(%.2f)\r\n",
               sent->spam ? "True" : "False", sent->points, SPAM_POINTS, advice, sent->symbol,
               sent->points);
}

static void add_report(struct buf *out, const struct sent_verdict *sent,
                       const struct scan_result *result)
{
    const struct judgement *judgement = &result->judgement;
    if (result->id[0] == '\0') {
        buf_add_text(out, "chaffd: not judged\n");
        return;
    }
    buf_printf(out,
               "chaffd: verdict=%s probability=%.4f rule=%s action=%s\n"
               "id=%s\n"
               "%.1f %s\n",
               verdict_names[judgement->verdict], judgement->probability,
               rule_names[judgement->rule], action_names[judgement->action], result->id,
               sent->points, sent->symbol);
}

struct span spamd_reply_verdict(struct buf *out, const struct spamd_request *request,
                                const struct scan_result *result,
                                const struct config_policy *policy, struct span message)
{
    struct sent_verdict sent = { .symbol = "CHAFFD_SHADOW" };
    if (!result->shadow) {
        sent.spam = result->judgement.verdict == VERDICT_SPAM;
        sent.points = judgement_points(&result->judgement);
        sent.symbol = verdict_symbol(&result->judgement, sent.symbol_text);
    }
    struct span tail = { 0 };
    if (request->rspamc) {
        add_rspamc_reply(out, &sent, result->judgement.action);
        add_report(out, &sent, result); /* so that one Exim ACL serves both protocols */
        return tail;
    }

    struct buf text = { 0 };
    enum spamd_verb verb = request->verb;
    if (verb == SPAMD_SYMBOLS)
        buf_add_text(&text, sent.symbol);
    else if (verb == SPAMD_REPORT || (verb == SPAMD_REPORT_IFSPAM && sent.spam))
        add_report(&text, &sent, result);
    else if (verb == SPAMD_HEADERS)
        spamd_rewrite(&text, message, result, policy);
    else if (verb == SPAMD_PROCESS)
        tail = spamd_rewrite(&text, message, result, policy);

    buf_add_text(out, SUCCESS);
    if (verb != SPAMD_CHECK &&
        (request->minor_version >= LENGTH_SINCE_VERSION || spamd_reply_needs_message(request)))
        buf_printf(out, "Content-length: %zu\r\n", text.len + tail.len);
    buf_printf(out, "Spam: %s ; %.1f / %.1f\r\n\r\n", sent.spam ? "True" : "False", sent.points,
               SPAM_POINTS);
    buf_add(out, text.data, text.len);
    out->failed |= text.failed;
    buf_free(&text);
    return tail;
}

void spamd_reply_tell(struct buf *out, enum outcome outcome)
{
    buf_add_text(out, SUCCESS);
    if (outcome == OUTCOME_LEARNED || outcome == OUTCOME_RELABELLED)
        buf_add_text(out, "DidSet: local\r\n");
    else if (outcome == OUTCOME_FORGOTTEN)
        buf_add_text(out, "DidRemove: local\r\n");
    buf_add_text(out, "\r\n");
}

/* One line only: spamc ignores the code, and takes an empty line after it for success. */
void spamd_reply_error(struct buf *out, const struct spamd_request *request,
                       const struct error *err)
{
    int code = request->complete ? EX_DATAERR : EX_PROTOCOL;
    if (err->kind == ERROR_DENIED)
        code = EX_NOPERM;
    else if (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_DAMAGED)
        code = EX_TEMPFAIL;
    buf_printf(out, "%s %d %s\r\n", request->rspamc ? "RSPAMD/1.3" : "SPAMD/1.0", code, err->text);
}
