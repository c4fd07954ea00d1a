/* Holds openapi.json against the route tables. */
#include <string.h>

#include "base/text.h"
#include "daemon/http/api/handlers.h"
#include "daemon/rspamd/routes.h"
#include "tests/unit/unit.h"

static const struct route_table *const tables[] = { &api_routes, &rspamd_routes, NULL };

#define ROUTE_COUNT (api_routes.count + rspamd_routes.count)

static const struct route *route_at(size_t index)
{
    return index < api_routes.count ? &api_routes.routes[index]
                                    : &rspamd_routes.routes[index - api_routes.count];
}

static json_t *load_description(void)
{
    json_error_t why;
    json_t *document =
        json_loadb(openapi_document.data, openapi_document.len, JSON_REJECT_DUPLICATES, &why);
    ck_assert_msg(document != NULL, "line %d: %s", why.line, why.text);
    return document;
}

/* The value at a path such as "a/b"; NULL if there is none. */
static json_t *at(json_t *value, const char *path)
{
    for (struct span rest = span_of(path); rest.len > 0;) {
        struct span name = span_cut(&rest, '/');
        value = json_object_getn(value, name.data, name.len);
    }
    return value;
}

static const char *text_at(json_t *value, const char *path)
{
    const char *text = json_string_value(at(value, path));
    return text != NULL ? text : "";
}

static json_t *follow(json_t *document, json_t *value)
{
    const char *reference = text_at(value, "$ref");
    return reference[0] != '\0' ? at(document, reference + strlen("#/")) : value;
}

static json_t *find_operation(json_t *document, const struct route *route)
{
    char method[16] = "";
    for (size_t i = 0; route->method[i] != '\0'; i++)
        method[i] = ascii_lower(route->method[i]);
    return at(json_object_get(at(document, "paths"), route->path), method);
}

/* A name that the route does not know sets the bit PARAM_COUNT. */
static param_set described_query(json_t *document, json_t *operation, param_set known)
{
    param_set found = 0;
    json_t *parameters = at(operation, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        json_t *parameter = follow(document, json_array_get(parameters, i));
        if (strcmp(text_at(parameter, "in"), "query") == 0)
            found |= PARAM_BIT(param_find(known, span_of(text_at(parameter, "name"))));
    }
    return found;
}

static param_set described_members(json_t *operation, param_set known)
{
    json_t *content = json_object_get(at(operation, "requestBody/content"), "application/json");
    json_t *members = at(content, "schema/properties");
    param_set found = 0;
    for (void *it = json_object_iter(members); it != NULL; it = json_object_iter_next(members, it))
        found |= PARAM_BIT(param_find(known, span_of(json_object_iter_key(it))));
    return found;
}

static unsigned described_roles(json_t *operation)
{
    unsigned roles = 0;
    json_t *names = at(operation, "x-roles");
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct span name = span_of(json_string_value(json_array_get(names, i)));
        int role = text_choice(name, role_names, ROLE_COUNT);
        roles |= ROLE_BIT(role >= 0 ? role : ROLE_COUNT);
    }
    return roles;
}

START_TEST(a_route_is_described_as_it_is)
{
    const struct route *route = route_at((size_t)_i);
    json_t *document = load_description(), *operation = find_operation(document, route);
    ck_assert_msg(operation != NULL, "%s %s is not described", route->method, route->path);
    ck_assert_msg(described_roles(operation) == route->roles, "%s: roles", route->path);
    ck_assert_msg(described_query(document, operation, route->query) == route->query, "%s: query",
                  route->path);
    ck_assert_msg(described_members(operation, route->members) == route->members, "%s: members",
                  route->path);
    ck_assert_msg((at(operation, "requestBody") != NULL) == (route->payload != PAYLOAD_NONE),
                  "%s: body", route->path);
    json_decref(document);
}
END_TEST

START_TEST(nothing_else_is_described)
{
    json_t *document = load_description(), *paths = at(document, "paths");
    size_t operations = 0;
    for (void *it = json_object_iter(paths); it != NULL; it = json_object_iter_next(paths, it))
        operations += json_object_size(json_object_iter_value(it));
    ck_assert_uint_eq(operations, ROUTE_COUNT);
    json_decref(document);
}
END_TEST

static const struct word_case {
    const char *schema;
    const char *const *names;
    size_t count;
} word_cases[] = {
    { "Verdict", verdict_names, VERDICT_COUNT },
    { "Source", source_names, SOURCE_COUNT },
    { "Role", role_names, ROLE_COUNT },
    { "Outcome", outcome_names, OUTCOME_COUNT },
    { "Judgement/properties/rule", rule_names, RULE_COUNT },
    { "Judgement/properties/action", action_names, ACTION_COUNT },
};

START_TEST(every_word_that_a_reply_may_hold_is_described)
{
    const struct word_case *c = &word_cases[_i];
    json_t *document = load_description();
    json_t *words = at(at(at(document, "components/schemas"), c->schema), "enum");
    ck_assert_msg(json_array_size(words) == c->count, "%s has other words", c->schema);
    for (size_t i = 0; i < c->count; i++) {
        struct span word = span_of(json_string_value(json_array_get(words, i)));
        ck_assert_msg(text_choice(word, c->names, c->count) >= 0, "%s: word %zu", c->schema, i);
    }
    json_decref(document);
}
END_TEST

START_TEST(the_hook_opens_only_what_users_and_the_mail_store_may_use)
{
    const unsigned peers = ROLE_BIT(ROLE_USER) | ROLE_BIT(ROLE_MAILSTORE);
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        if (route_at(i)->flags & ROUTE_HOOK)
            ck_assert_msg((route_at(i)->roles & peers) == peers, "%s", route_at(i)->path);
}
END_TEST

START_TEST(an_escaped_slash_stays_within_its_segment)
{
    char path[] = "/v1/users/a%2Fexport+b%40c/export";
    struct buf allowed = { 0 };
    const struct route *route = route_find(tables, "GET", path, &allowed);
    ck_assert_ptr_nonnull(route);
    ck_assert_str_eq(route->path, "/v1/users/{user}/export");
    struct params params = { 0 };
    struct error err;
    ck_assert(route_read_path(route, path, &params, &err));
    ck_assert_str_eq(params.of[PARAM_USER].text, "a/export+b@c");
    ck_assert_ptr_null(route_find(tables, "GET", "/v1/users//export", &allowed));
    ck_assert_uint_eq(allowed.len, 0);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_route_is_described_as_it_is, 0, (int)ROUTE_COUNT);
    tcase_add_test(tests, nothing_else_is_described);
    unit_add_table(tests, every_word_that_a_reply_may_hold_is_described, word_cases);
    tcase_add_test(tests, the_hook_opens_only_what_users_and_the_mail_store_may_use);
    tcase_add_test(tests, an_escaped_slash_stays_within_its_segment);
}
