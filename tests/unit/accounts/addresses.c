/* One person is one user. */
#include "accounts/addresses.h"

#include <string.h>

#include "base/buf.h"
#include "tests/unit/unit.h"

static struct error err;

static struct addresses *open_names(const char *aliases)
{
    struct config_users config = { .delimiters = "+-", .default_domain = "Example.org" };
    snprintf(config.aliases, sizeof config.aliases, "%s", unit_write("virtual", span_of(aliases)));
    return addresses_new(&config, &err);
}

static const char map[] = "\xef\xbb\xbf# people\r\n"
                          "example.org      anything\r\n"
                          "A.Smith@example.org  ann  \r\n"
                          "a.smith@example.org  bob\r\n"
                          "\r\n"
                          "boss@example.org a.smith@example.org\r\n"
                          "team@example.org ann@example.org,\r\n"
                          "  # and\r\n"
                          "\tBob+team@example.org, boss\r\n"
                          "ann+work@example.org bob\r\n"
                          "cat@example.org cat@example.org archive@example.org\r\n"
                          "@old.example @example.org\r\n"
                          "@all.example ann\r\n"
                          "kept@all.example kept@all.example\r\n"
                          "ping pong\r\n"
                          "pong ping";

static const struct name_case {
    const char *name, *user; /* NULL: refused */
    size_t mailboxes;
} name_cases[] = {
    { "<ANN@Example.ORG.>", "ann@example.org", 1 },
    { "ann", "ann@example.org", 1 },
    { "ann+shop@example.org", "ann@example.org", 1 },
    { "ann-shop+x@my-host.example", "ann-shop@my-host.example", 1 },
    { "+ann@example.org", "+ann@example.org", 1 },
    { "\xc3\x85SA@example.org", "\xc3\xa5sa@example.org", 1 },
    { "a.smith+x@example.org", "ann@example.org", 1 },
    { "boss", "ann@example.org", 1 },
    { "ann+work@example.org", "bob@example.org", 1 },
    { "boss@old.example", "ann@example.org", 1 },
    { "anyone@all.example", "ann@example.org", 1 },
    { "kept@all.example", "kept@all.example", 1 },
    { "cat", "cat@example.org", 2 },
    { "team", NULL, 2 },
    { "ping", NULL, 0 },
    { "<>", NULL, 0 },
    { "@example.org", NULL, 0 },
    { "a\nb@example.org", NULL, 0 },
    { "a\xff@example.org", NULL, 0 },
};

START_TEST(names_lead_to_their_mailboxes)
{
    const struct name_case *c = &name_cases[_i];
    struct addresses *names = open_names(map);
    ck_assert_msg(names != NULL, "%s", err.text);
    char user[USER_SIZE];
    ck_assert_msg(addresses_resolve(names, c->name, user, &err) == (c->user != NULL), "%s",
                  c->name);
    if (c->user != NULL)
        ck_assert_str_eq(user, c->user);
    struct user_set set = USER_SET_EMPTY;
    addresses_expand(names, c->name, &set);
    ck_assert_uint_eq(set.map.count, c->mailboxes);
    map_free(&set.map);
    addresses_free(names);
}
END_TEST

static const char catch_all[] = "info carol\n"
                                "info@example.org ann\n"
                                "sales dave\n"
                                "dave+vip carol\n"
                                "\"front desk\"@example.org \"van, der\", ann\n"
                                "mary mary\n"
                                "mj mary-jane\n"
                                "full ann@example.org\n"
                                "@example.org bob\n";

static const struct route_case {
    const char *name;
    const char *login;     /* the user that it is; NULL: refused */
    const char *recipient; /* the users that mail to it reaches */
} route_cases[] = {
    { "ann", "ann@example.org", "ann@example.org " },
    { "ann@example.org", "ann@example.org", "bob@example.org " },
    { "full@example.org", "bob@example.org", "bob@example.org " },
    { "info@example.org", "ann@example.org", "ann@example.org " },
    { "<\"in\\fo\"@example.org>", "ann@example.org", "ann@example.org " },
    { "sales@example.org", "dave@example.org", "dave@example.org " },
    { "sales@example.net", "sales@example.net", "sales@example.net " },
    { "sales+vip@example.org", "carol@example.org", "carol@example.org " },
    { "sales+x@example.org", "dave@example.org", "dave@example.org " },
    { "\"Front Desk\"@example.org", NULL, "van, der@example.org ann@example.org " },
    { "mary-shop@example.org", "mary-shop@example.org", "mary@example.org " },
    { "mary-jane+x", "mary-jane@example.org", "mary-jane@example.org " },
    { "mary-ann@example.net", "mary-ann@example.net", "mary-ann@example.net " },
    { "\"\"", NULL, "" },
};

START_TEST(a_login_is_not_taken_for_another_user)
{
    const struct route_case *c = &route_cases[_i];
    struct addresses *names = open_names(catch_all);
    ck_assert_msg(names != NULL, "%s", err.text);
    char user[USER_SIZE];
    ck_assert_int_eq(addresses_resolve(names, c->name, user, &err), c->login != NULL);
    /* A user's name is resolved again wherever it is passed on. */
    for (int round = 0; c->login != NULL && round < 2; round++) {
        ck_assert_str_eq(user, c->login);
        ck_assert(addresses_resolve(names, user, user, &err));
    }
    struct user_set set = USER_SET_EMPTY;
    struct buf users = { 0 };
    addresses_expand(names, c->name, &set);
    for (size_t i = 0; i < set.map.count; i++)
        buf_printf(&users, "%s ", ((const struct set_member *)map_at(&set.map, i))->user);
    ck_assert_str_eq(buf_text(&users), c->recipient);
    buf_free(&users);
    map_free(&set.map);
    addresses_free(names);
}
END_TEST

START_TEST(long_names_and_lists_are_bounded)
{
    struct buf list = { 0 };
    buf_add_text(&list, "all");
    for (int i = 0; i < MAX_RECIPIENTS + 5; i++)
        buf_printf(&list, " user%d\n", i);
    struct addresses *names = open_names(buf_text(&list));
    struct user_set set = USER_SET_EMPTY;
    addresses_expand(names, "all", &set);
    ck_assert(set.incomplete && set.map.count == MAX_RECIPIENTS);

    char name[USER_SIZE + 2] = "", user[USER_SIZE];
    for (size_t len = 1; len < sizeof name; len++) {
        name[len - 1] = 'a';
        ck_assert(addresses_resolve(names, name, user, &err) ==
                  (len + strlen("@example.org") < USER_SIZE));
    }
    map_free(&set.map);
    buf_free(&list);
    addresses_free(names);
}
END_TEST

static const char *const bad_maps[] = { "\n  ann@example.org\n",    "\nroot: ann\n",
                                        "\nroot a\x7f\n",           "\npassword = secret\n",
                                        "\npassword=secret@home\n", "\nquery=SELECT secret\n",
                                        "\n/^secret@/ ann\n" };

START_TEST(a_bad_alias_names_its_line)
{
    ck_assert_ptr_null(open_names(bad_maps[_i]));
    ck_assert_ptr_nonnull(strstr(err.text, "virtual:2: "));
    ck_assert_ptr_null(strstr(err.text, "secret"));
}
END_TEST

START_TEST(the_name_of_a_postfix_map_is_refused)
{
    ck_assert_ptr_null(addresses_new(&(struct config_users){ .aliases = "mysql:/etc/a.cf" }, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "names a Postfix map"));
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, names_lead_to_their_mailboxes, name_cases);
    unit_add_table(tests, a_login_is_not_taken_for_another_user, route_cases);
    tcase_add_test(tests, the_name_of_a_postfix_map_is_refused);
    tcase_add_test(tests, long_names_and_lists_are_bounded);
    unit_add_table(tests, a_bad_alias_names_its_line, bad_maps);
}
