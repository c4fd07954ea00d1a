#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "config/address.h"
#include "config/config.h"
#include "tests/unit/unit.h"

static struct config config;
static struct error err;

static bool read_text(const char *text)
{
    config_defaults(&config);
    return config_read(&config, unit_write("chaffd.conf", span_of(text)), &err);
}

static void add_line(void *context, const struct config_setting *setting)
{
    buf_printf(context, "%s=%s\n", setting->key, setting->value);
}

static void assert_holds(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" is not in: %s", part, text);
}

static const char *const same_files[] = {
    "[policy]\nspam = 0.9\nsubject_tag = ** junk **\n",
    "\xef\xbb\xbf[policy]\r\nspam = 0.9\r\nsubject_tag = ** junk **\r\n",
    "\n\n[Policy]\n\n  SPAM=0.9  \n\tSubject_Tag\t=\t** junk **",
    "# a note\n; another\n[ policy ] # why\nspam = 0.9 # why\nsubject_tag = \"** junk **\" ; why\n",
    "policy.spam = 0.5\npolicy.subject_tag = ** junk **\n[policy]\nspam = 0.9\n",
};

START_TEST(a_file_reads_the_same_however_it_was_saved)
{
    ck_assert_msg(read_text(same_files[_i]), "%s", err.text);
    ck_assert_double_eq(config.policy.spam, 0.9);
    ck_assert_str_eq(config.policy.subject_tag, "** junk **");
}
END_TEST

static const struct {
    const char *written, *read;
} commented[] = {
    { "\"No ; see #4\" # why", "No ; see #4" },
    { "No;see#4 ;why", "No;see#4" },
    { "\"Spam\" is refused # why", "\"Spam\" is refused" },
};

START_TEST(a_comment_starts_after_a_space_outside_quotes)
{
    char text[100];
    snprintf(text, sizeof text, "[policy]\nreject_text = %s\n", commented[_i].written);
    ck_assert_msg(read_text(text), "%s", err.text);
    ck_assert_str_eq(config.policy.reject_text, commented[_i].read);
}
END_TEST

static const struct {
    const char *text, *error;
} bad_files[] = {
    { "[policy]\n\nspamm = 1\n", "chaffd.conf:3: unknown key policy.spamm" },
    { "[server]\nshadow = yes\n", ":2: unknown key server.shadow; did you mean policy.shadow?" },
    { "spam = 0.9\n", ":1: unknown key spam; did you mean" },
    { "[policy]\nspam = high\n", ":2: policy.spam: \"high\" is not a probability" },
    { "[policy]\nspam\n", ":2: expected [SECTION] or KEY = VALUE" },
    { "[policy\nspam = 1\n", ":1: expected [SECTION]" },
    { "[policy]\nspam\nshadow = maybe\n", ":2: expected [SECTION]" },
    { "[policy]\nshadow = maybe\nspam = 7\n", ":2: policy.shadow" },
};

START_TEST(an_error_names_file_line_and_key)
{
    ck_assert(!read_text(bad_files[_i].text));
    assert_holds(err.text, bad_files[_i].error);
}
END_TEST

START_TEST(a_long_value_is_read_whole_or_refused)
{
    struct buf text = { 0 };
    buf_printf(&text, "[store]\n# %0500d = 1\npostgres = %0*d", 0, CONFIG_TEXT_SIZE - 1, 7);
    ck_assert_msg(read_text(buf_text(&text)), "%s", err.text);
    ck_assert_uint_eq(strlen(config.store.postgres), CONFIG_TEXT_SIZE - 1);
    buf_add_char(&text, '7');
    ck_assert(!read_text(buf_text(&text)));
    assert_holds(err.text, ":3: store.postgres: the value is longer");
    buf_free(&text);
}
END_TEST

static const struct {
    const char *assignment, *shown; /* NULL if it is refused */
} values[] = {
    { "history.max_size=500 MB", "history.max_size=500M\n" },
    { "history.max_size=2048m", "history.max_size=2G\n" },
    { "history.max_size=100001", "history.max_size=100001\n" },
    { "history.max_size=1K", NULL },
    { "history.max_size=99999999999T", NULL },
    { "history.max_size=G", NULL },
    { "history.keep=2w", "history.keep=14d\n" },
    { "history.keep=14", NULL },
    { "server.scan_timeout=0", NULL },
    { "server.socket_mode=666", "server.socket_mode=0666\n" },
    { "server.socket_mode=0668", NULL },
    { "server.socket_mode=1777", NULL },
    { "server.workers=-1", NULL },
    { "server.workers=2x", NULL },
    { "server.state=", NULL },
    { "server.milter=11342", NULL },
    { "policy.shadow=On", "policy.shadow=yes\n" },
    { "policy.tag=0.95", "policy.tag=0.95\n" },
    { "policy.tag=OFF", "policy.tag=off\n" },
    { "policy.spam=0", NULL },
    { "policy.spam=80", NULL },
    { "policy.spam=nan", NULL },
    { "policy.header_prefix=X Spam", NULL },
    { "policy.header_prefix=X-Spam:", NULL },
    { "policy.reject_text=no\r\n250 ok", NULL },
    { "policy.subject_tag=[Ind\xc3\xa9sirable]", "policy.subject_tag=[Ind\xc3\xa9sirable]\n" },
    { "policy.subject_tag=[Ind\xe9sirable]", NULL },
    { "policy.subject_tag=a\nBcc: b", NULL },
    { "hook.socket=off", "hook.socket=\n" },
    { "store.postgres=host=a dbname=b", "store.postgres=host=a dbname=b\n" },
    { "policy.spam", NULL },
};

START_TEST(values_are_checked_and_shown)
{
    config_defaults(&config);
    ck_assert_int_eq(config_assign(&config, values[_i].assignment, &err), values[_i].shown != NULL);
    struct buf lines = { 0 };
    config_walk(&config, add_line, &lines);
    if (values[_i].shown != NULL)
        assert_holds(buf_text(&lines), values[_i].shown);
    buf_free(&lines);
}
END_TEST

static void assign_to(void *context, const struct config_setting *setting)
{
    struct buf line = { 0 };
    buf_printf(&line, "%s=%s", setting->key, setting->value);
    ck_assert_msg(config_assign(context, buf_text(&line), &err), "%s", err.text);
    ck_assert_int_eq(setting->secret, strcmp(setting->key, "store.postgres") == 0);
    buf_free(&line);
}

START_TEST(shown_values_read_back_the_same)
{
    static struct config copy;
    config_defaults(&config);
    ck_assert(config_check(&config, &err));
    config_walk(&config, assign_to, &copy);
    ck_assert_mem_eq(&copy, &config, sizeof config);
}
END_TEST

static const char *const contradictions[] = {
    "[policy]\nunsure = 0.9\nspam = 0.5\n",
    "[http]\ntls_key = key.pem\n",
    "[report]\nspam = a@example.org, b@example.org\nham = B@example.org\n",
};

START_TEST(keys_that_contradict_each_other_are_refused)
{
    ck_assert(read_text(contradictions[_i]));
    ck_assert(!config_check(&config, &err));
}
END_TEST

START_TEST(a_reload_keeps_the_keys_that_need_a_restart)
{
    static struct config running;
    config_defaults(&running);
    ck_assert(read_text("[server]\nmilter = off\nscan_timeout = 3s\n"));
    struct buf kept = { 0 };
    config_keep_fixed(&config, &running, add_line, &kept);
    ck_assert_str_eq(buf_text(&kept), "server.milter=off\n");
    ck_assert_str_eq(config.server.milter, running.server.milter);
    ck_assert_int_eq(config.server.scan_timeout, 3);
    buf_free(&kept);
}
END_TEST

static const struct {
    const char *text, *name; /* NULL if it is refused */
    unsigned port;
} addresses[] = {
    { "127.0.0.1:25", "127.0.0.1", 25 },
    { "[::1]:783", "::1", 783 },
    { "localhost:1", "localhost", 1 },
    { "unix:/run/a:b", "/run/a:b", 0 },
    { "Off", "", 0 },
    { "", "", 0 },
    { "::1:783", NULL, 0 },
    { ":783", NULL, 0 },
    { "host:", NULL, 0 },
    { "host:65536", NULL, 0 },
    { "/run/socket", NULL, 0 },
    { "unix:", NULL, 0 },
};

START_TEST(addresses_are_parsed)
{
    struct listen_address address;
    bool ok = listen_address_parse(addresses[_i].text, &address, &err);
    ck_assert_int_eq(ok, addresses[_i].name != NULL);
    if (ok) {
        ck_assert_str_eq(address.name, addresses[_i].name);
        ck_assert_uint_eq(address.port, addresses[_i].port);
    }
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, a_comment_starts_after_a_space_outside_quotes, commented);
    unit_add_table(tests, a_file_reads_the_same_however_it_was_saved, same_files);
    unit_add_table(tests, an_error_names_file_line_and_key, bad_files);
    tcase_add_test(tests, a_long_value_is_read_whole_or_refused);
    unit_add_table(tests, values_are_checked_and_shown, values);
    tcase_add_test(tests, shown_values_read_back_the_same);
    unit_add_table(tests, keys_that_contradict_each_other_are_refused, contradictions);
    tcase_add_test(tests, a_reload_keeps_the_keys_that_need_a_restart);
    unit_add_table(tests, addresses_are_parsed, addresses);
}
