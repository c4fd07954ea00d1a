#include "config/keys.h"

#include "base/when.h"

#define KEY(member, ...)                                                                           \
    {                                                                                              \
        .name = #member, .offset = offsetof(struct config, member),                                \
        .size = sizeof((struct config *)0)->member, .type = __VA_ARGS__                            \
    }

#define CENTURY (36500 * WHEN_DAY)
#define BILLION 1000000000

const struct key config_keys[] = {
    KEY(server.state, KEY_TEXT, "/var/lib/chaffd", .min = 1, .flags = KEY_FIXED),
    KEY(server.milter, KEY_ADDRESS, "127.0.0.1:11342", .flags = KEY_FIXED),
    KEY(server.milter_users, KEY_TEXT, "0-999 postfix", .flags = KEY_FIXED),
    KEY(server.http, KEY_ADDRESS, "127.0.0.1:11343", .flags = KEY_FIXED),
    KEY(server.spamd, KEY_ADDRESS, "off", .flags = KEY_FIXED),
    KEY(server.user, KEY_TEXT, "", .flags = KEY_FIXED),
    KEY(server.socket_group, KEY_TEXT, "", .flags = KEY_FIXED),
    KEY(server.socket_mode, KEY_MODE, "0660", .flags = KEY_FIXED),
    KEY(server.workers, KEY_COUNT, "0", .max = 256, .flags = KEY_FIXED),
    KEY(server.max_connections, KEY_COUNT, "4096", .min = 1, .max = 1000000, .flags = KEY_FIXED),
    KEY(server.scan_timeout, KEY_DURATION, "10s", .min = 1, .max = WHEN_HOUR),
    KEY(server.defer_on_failure, KEY_SWITCH, "no"),

    KEY(http.tls_certificate, KEY_TEXT, ""),
    KEY(http.tls_key, KEY_TEXT, ""),
    KEY(http.public_url, KEY_TEXT, ""),
    KEY(http.imap, KEY_TEXT, ""),
    KEY(http.imap_ca_file, KEY_TEXT, ""),

    KEY(spamd.allow_tell, KEY_SWITCH, "no"),
    KEY(spamd.from_mta, KEY_SWITCH, "no"),

    KEY(rspamd.anonymous_scan, KEY_SWITCH, "no"),
    KEY(rspamd.from_mta, KEY_SWITCH, "no"),

    KEY(hook.socket, KEY_SOCKET_PATH, "", .flags = KEY_FIXED),
    KEY(hook.mailstore, KEY_TEXT, ""),
    KEY(hook.spool, KEY_TEXT, "", .flags = KEY_FIXED),

    KEY(report.spam, KEY_TEXT, ""),
    KEY(report.ham, KEY_TEXT, ""),

    KEY(policy.unsure, KEY_PROBABILITY, "0.5"),
    KEY(policy.spam, KEY_PROBABILITY, "0.95"),
    KEY(policy.tag, KEY_THRESHOLD, "off"),
    KEY(policy.hold, KEY_THRESHOLD, "off"),
    KEY(policy.reject, KEY_THRESHOLD, "off"),
    KEY(policy.subject_tag, KEY_UTF8, "[SPAM]", .min = 1, .max = 60),
    KEY(policy.header_prefix, KEY_HEADER_NAME, "X-Spam", .min = 1, .max = 60),
    KEY(policy.reject_text, KEY_ASCII, "Message rejected as spam", .min = 1, .max = 200),
    KEY(policy.authserv_id, KEY_TEXT, "", .max = 255),
    KEY(policy.authserv_stripped, KEY_SWITCH, "no"),
    KEY(policy.shadow, KEY_SWITCH, "no"),
    KEY(policy.upstream, KEY_SWITCH, "no"),
    KEY(policy.scan_authenticated, KEY_SWITCH, "no"),
    KEY(policy.outgoing, KEY_OUTGOING, "warn"),
    KEY(policy.min_learned, KEY_COUNT, "20", .max = BILLION),

    KEY(users.delimiters, KEY_ASCII, "+", .max = 16),
    KEY(users.default_domain, KEY_TEXT, "", .max = 255),
    KEY(users.aliases, KEY_TEXT, ""),
    KEY(users.daily_reports, KEY_COUNT, "50000", .min = 1, .max = BILLION),
    KEY(users.max_size, KEY_SIZE, "500M", .min = 1 << 16, .max = INT64_C(1) << 50),

    KEY(learning.trust_everyone, KEY_SWITCH, "no"),
    KEY(learning.starter, KEY_SWITCH, "yes"),
    KEY(learning.traps, KEY_TEXT, ""),
    KEY(learning.daily_cap, KEY_COUNT, "500", .max = BILLION),
    KEY(learning.max_features, KEY_COUNT, "1500000", .min = 1000, .max = BILLION),
    KEY(learning.max_age, KEY_DURATION, "0", .max = CENTURY),
    KEY(learning.keep_withdrawn, KEY_DURATION, "30d", .min = 1, .max = CENTURY),

    KEY(silence.enabled, KEY_SWITCH, "yes"),
    KEY(silence.grace, KEY_DURATION, "3d", .max = CENTURY),
    KEY(silence.keep, KEY_DURATION, "60d", .min = 1, .max = CENTURY),
    KEY(silence.max_entries, KEY_COUNT, "20000", .min = 1, .max = BILLION),

    KEY(history.text, KEY_SWITCH, "yes"),
    KEY(history.keep, KEY_DURATION, "14d", .min = 1, .max = CENTURY),
    KEY(history.max_size, KEY_SIZE, "1G", .min = 1 << 16, .max = INT64_C(1) << 50),

    KEY(store.postgres, KEY_TEXT, "", .flags = KEY_SECRET | KEY_FIXED),
    KEY(store.node, KEY_TEXT, "", .max = 255, .flags = KEY_FIXED),
};

const size_t config_key_count = COUNT_OF(config_keys);
