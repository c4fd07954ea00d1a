#include "tools/chaffctl/host/host.h"

#include "tools/chaffctl/client.h"

bool host_ask_daemon(struct host *host, struct call *call, struct error *err)
{
    struct request request = request_to("GET", "/v1/config");
    request.timeout = DAEMON_TIMEOUT;
    json_t *settings = client_send(call, &request, err);
    config_defaults(&host->config);
    struct buf assignment = { 0 };
    const char *key;
    json_t *setting;
    json_object_foreach (settings, key, setting) {
        const char *value = json_string_value(setting);
        struct error ignored; /* a newer daemon has keys that this program does not know */
        buf_clear(&assignment);
        buf_printf(&assignment, "%s=%s", key, value != NULL ? value : "");
        config_assign(&host->config, buf_text(&assignment), &ignored);
    }
    buf_free(&assignment);
    json_decref(settings);
    return settings != NULL;
}

void host_read(struct host *host, const struct call *call)
{
    struct error ignored; /* the config has been checked */
    listen_address_parse(host->config.server.milter, &host->milter, &ignored);
    host->mailbox = call_option(call, "mailbox");
    postfix_read(&host->postfix, call_option(call, "postfix-config"), &host->postfix_error);
    dovecot_read(&host->dovecot, call_option(call, "dovecot-config"), &host->dovecot_error);
}

void host_free(struct host *host)
{
    json_decref(host->postfix.settings);
    json_decref(host->dovecot.settings);
}
