/* What the daemon says of itself. These run on the event loop. */
#include "daemon/http/api/handlers.h"

bool handle_health(struct request *request, struct error *err)
{
    if (request->server->stopping)
        return error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
    reply_constant(request, "application/json", span_of("{\"status\":\"ok\"}\n"));
    return true;
}

static void add_setting(void *context, const struct config_setting *setting)
{
    json_t **settings = context;
    bool hidden = setting->secret && setting->value[0] != '\0';
    json_t *value = report_text(hidden ? "(hidden)" : setting->value);
    *settings = report_merge(*settings, json_pack("{s:o}", setting->key, value));
}

bool handle_config(struct request *request, struct error *err)
{
    json_t *settings = json_object();
    config_walk(&request->server->config, add_setting, &settings);
    return reply_json(request, settings, err);
}

bool handle_openapi(struct request *request, struct error *err)
{
    (void)err;
    reply_constant(request, "application/json", openapi_document);
    return true;
}
