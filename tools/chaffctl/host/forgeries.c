#include "tools/chaffctl/host/forgeries.h"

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

static bool milter_removes(const struct host *host, const struct listen_address *address,
                           const char *value)
{
    const struct probe_message message = { postfix_setting(&host->postfix, "myhostname"),
                                           RESULTS_HEADER, value, "A test.\r\n" };
    struct milter_result result;
    return address->kind != ADDRESS_OFF &&
           probe_milter(address, &message, &result, &(struct error){ 0 }) && result.removed_header;
}

static bool gets_past(const struct host *host, const char *authserv_id, size_t milters,
                      const struct forgery *forgery, const char *ending)
{
    char header[2 * CONFIG_TEXT_SIZE];
    snprintf(header, sizeof header, RESULTS_HEADER ": %s; %s%s", authserv_id, forgery->results,
             ending);
    bool removed = postfix_strips_header(&host->postfix, header);
    for (size_t i = 0; !removed && i < milters; i++)
        removed = milter_removes(host, &host->postfix.milters[i].address,
                                 header + strlen(RESULTS_HEADER ": "));
    return !removed;
}

const char *forgeable_method(const struct host *host, const char *authserv_id, size_t milters)
{
    for (size_t i = 0; i < COUNT_OF(forgeries); i++)
        for (size_t k = 0; k < COUNT_OF(endings); k++)
            if (gets_past(host, authserv_id, milters, &forgeries[i], endings[k]))
                return forgeries[i].method;
    return NULL;
}
