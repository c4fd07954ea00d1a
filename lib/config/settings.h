#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H
#include <stdbool.h>
#include <stdint.h>

#define CONFIG_TEXT_SIZE 1024

/* What follows a burst of spam from a login. */
enum outgoing_policy {
    OUTGOING_OFF, /* outgoing mail is not scored */
    OUTGOING_WARN,
    OUTGOING_HOLD,
    OUTGOING_DEFER,
    OUTGOING_COUNT
};

extern const char *const outgoing_names[OUTGOING_COUNT];

/* Plain data, so it is copied by assignment. A member is the key SECTION.NAME. Text is empty when
 * unset, lists are separated by commas or spaces, durations are in seconds and sizes in bytes. */
struct config {
    struct config_server {
        char state[CONFIG_TEXT_SIZE];
        char milter[CONFIG_TEXT_SIZE], http[CONFIG_TEXT_SIZE], spamd[CONFIG_TEXT_SIZE];
        char user[CONFIG_TEXT_SIZE];         /* to become, when started as root */
        char milter_users[CONFIG_TEXT_SIZE]; /* system users who may use its port on loopback */
        char socket_group[CONFIG_TEXT_SIZE];
        int64_t socket_mode;
        int64_t workers; /* 0: one for each processor */
        int64_t max_connections;
        int64_t scan_timeout;
        bool defer_on_failure; /* instead of accepting mail that cannot be judged */
    } server;
    struct config_http {
        char tls_certificate[CONFIG_TEXT_SIZE], tls_key[CONFIG_TEXT_SIZE];
        char public_url[CONFIG_TEXT_SIZE]; /* for sign-in links */
        char imap[CONFIG_TEXT_SIZE];       /* the URL of the server that checks users' passwords */
        char imap_ca_file[CONFIG_TEXT_SIZE];
    } http;
    struct config_spamd {
        bool allow_tell; /* over TCP too */
        bool from_mta;   /* its scans may feed learning from silence */
    } spamd;
    struct config_rspamd {
        bool anonymous_scan;
        bool from_mta; /* so may anonymous ones */
    } rspamd;
    struct config_hook {
        char socket[CONFIG_TEXT_SIZE];    /* a path; peers are known by their uid */
        char mailstore[CONFIG_TEXT_SIZE]; /* system users who may act for any user */
        char spool[CONFIG_TEXT_SIZE];
    } hook;
    struct config_report {
        char spam[CONFIG_TEXT_SIZE], ham[CONFIG_TEXT_SIZE]; /* addresses to forward mail to */
    } report;
    struct config_policy {
        double unsure, spam;      /* probabilities from which mail gets that verdict */
        double tag, hold, reject; /* and from which spam gets that action; 0 is off */
        char subject_tag[CONFIG_TEXT_SIZE];
        char header_prefix[CONFIG_TEXT_SIZE]; /* "X-Spam", as in X-Spam-Flag */
        char reject_text[CONFIG_TEXT_SIZE];
        char authserv_id[CONFIG_TEXT_SIZE];
        bool authserv_stripped;
        bool shadow;
        bool scan_authenticated;
        enum outgoing_policy outgoing;
        bool upstream;       /* another filter judges mail before chaffd */
        int64_t min_learned; /* of each class, before the model calls anything spam */
    } policy;
    struct config_users {
        char delimiters[CONFIG_TEXT_SIZE];
        char default_domain[CONFIG_TEXT_SIZE];
        char aliases[CONFIG_TEXT_SIZE]; /* a file in Postfix's virtual format */
        int64_t daily_reports;          /* of one user; past it they are refused */
        int64_t max_size;               /* likewise, of all that one user has added to the ledger */
    } users;
    struct config_learning {
        bool starter, trust_everyone;
        char traps[CONFIG_TEXT_SIZE]; /* a list of addresses and @domains */
        int64_t daily_cap;            /* reports of one user that teach the site */
        int64_t max_features;
        int64_t max_age; /* 0: feedback never ages out */
        int64_t keep_withdrawn;
    } learning;
    struct config_silence {
        bool enabled;
        int64_t grace, keep;
        int64_t max_entries;
    } silence;
    struct config_history {
        bool text; /* keep samples and subjects */
        int64_t keep, max_size;
    } history;
    struct config_store {
        char postgres[CONFIG_TEXT_SIZE];
        char node[CONFIG_TEXT_SIZE]; /* this server's name in a cluster; empty: the host's */
    } store;
};
#endif
