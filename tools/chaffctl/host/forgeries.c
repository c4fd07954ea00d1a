#include "tools/chaffctl/host/forgeries.h"

#include "mail/auth.h"
#include "tools/chaffctl/host/probe.h"

#define RESULTS_HEADER "Authentication-Results"

static const struct forgery {
    const char *method, *results;
} forgeries[] = {
    { "dmarc", "dmarc=pass header.from=doctor.invalid" },
    { "spf", "spf=pass smtp.mailfrom=doctor.invalid" },
    { "dkim", "dkim=pass header.d=doctor.invalid" },
};

/* OpenDKIM leaves a header that it cannot parse, even with RemoveARAll. */
static const char *const endings[] = { "", "; unparsable" };

/* Removing the forgery does that, and so does a result of the verifier's own above it. */
static bool milter_defeats(const struct host *host, const struct listen_address *address,
                           const char *authserv_id, const char *method, const char *value)
{
    const struct probe_message message = { postfix_setting(&host->postfix, "myhostname"),
                                           RESULTS_HEADER, value, "A test.\r\n" };
    struct milter_result result;
    return address->kind != ADDRESS_OFF &&
           probe_milter(address, &message, &result, &(struct error){ 0 }) &&
           (result.removed_header ||
            (result.added_on_top && auth_has_result(span_of(result.added), authserv_id, method)));
}

static bool gets_past(const struct host *host, const char *authserv_id, size_t milters,
                      const struct forgery *forgery, const char *ending)
{
    char header[2 * CONFIG_TEXT_SIZE];
    snprintf(header, sizeof header, RESULTS_HEADER ": %s; %s%s", authserv_id, forgery->results,
             ending);
    bool defeated = postfix_strips_header(&host->postfix, header);
    for (size_t i = 0; !defeated && i < milters; i++)
        defeated = milter_defeats(host, &host->postfix.milters[i].address, authserv_id,
                                  forgery->method, header + strlen(RESULTS_HEADER ": "));
    return !defeated;
}

const char *forgeable_method(const struct host *host, const char *authserv_id, size_t milters)
{
    struct span believed = span_of(host->config.policy.authserv_methods);
    for (size_t i = 0; i < COUNT_OF(forgeries); i++)
        for (size_t k = 0; k < COUNT_OF(endings); k++)
            if (config_list_has(believed, span_of(forgeries[i].method)) &&
                gets_past(host, authserv_id, milters, &forgeries[i], endings[k]))
                return forgeries[i].method;
    return NULL;
}
