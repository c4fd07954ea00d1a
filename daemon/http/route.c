#include "daemon/http/route.h"

#include "daemon/web/assets.h"

static const struct web_asset *find_asset(const char *path)
{
    for (size_t i = 0; i < web_asset_count; i++)
        if (strcmp(web_assets[i].path, path) == 0)
            return &web_assets[i];
    return NULL;
}

static bool handle_asset(struct request *request, struct error *err)
{
    const struct web_asset *asset = find_asset(request->path);
    if (asset == NULL)
        return error_set(err, ERROR_MISSING, "no such file");
    reply_constant(request, asset->content_type, asset->content);
    return true;
}

const struct route asset_route = { "GET", "/", ANYONE, handle_asset, .lane = ON_LOOP };

enum channel route_channel(const struct route *route)
{
    return route->dialect != NULL ? route->dialect->channel : CHANNEL_HTTP;
}

static bool path_matches(const char *pattern, const char *path)
{
    while (*pattern != '\0') {
        if (*pattern == '{') {
            size_t len = strcspn(path, "/");
            if (len == 0)
                return false;
            path += len;
            pattern += strcspn(pattern, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static bool takes_method(const struct route *route, const char *method, struct buf *allowed)
{
    if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
        return true;
    buf_printf(allowed, "%s%s", allowed->len > 0 ? ", " : "", route->method);
    return false;
}

const struct route *route_find(const struct route_table *const *tables, const char *method,
                               const char *path, struct buf *allowed)
{
    for (; *tables != NULL; tables++)
        for (size_t i = 0; i < (*tables)->count; i++) {
            const struct route *route = &(*tables)->routes[i];
            if (path_matches(route->path, path) && takes_method(route, method, allowed))
                return route;
        }
    if (find_asset(path) != NULL && takes_method(&asset_route, method, allowed))
        return &asset_route;
    return NULL;
}

bool route_read_path(const struct route *route, char *path, struct params *params,
                     struct error *err)
{
    const char *brace = strchr(route->path, '{');
    if (brace == NULL)
        return true;
    struct span name = { brace + 1, strcspn(brace + 1, "}") };
    char *value = path + (brace - route->path);
    *strchrnul(value, '/') = '\0';
    return params_unescape(value, err) &&
           params_add(params, param_find(~(param_set)0, name), value, err);
}
