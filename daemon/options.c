#include "daemon/options.h"

#include <getopt.h>
#include <string.h>

#include "daemon/imap/imap.h"

const char options_help[] =
    "Usage: chaffd [OPTION]...\n"
    "Filter spam for a mail server, and learn from its users. Runs in the foreground.\n"
    "\n"
    "  --config FILE            read settings from FILE; see chaffd.conf(5)\n"
    "  --state DIR              keep the database in DIR (/var/lib/chaffd)\n"
    "  --milter ADDR            listen for Postfix or Sendmail (127.0.0.1:11342)\n"
    "  --http ADDR              serve the API and the web page (127.0.0.1:11343)\n"
    "  --spamd ADDR             listen for spamc or Exim (off)\n"
    "  --set SECTION.KEY=VALUE  override one setting; may be repeated\n"
    "  --check-config           check the settings and exit\n"
    "  --make-folders           make the state folder and the hook's, and exit\n"
    "  --help, --version\n"
    "\n"
    "ADDR is HOST:PORT, unix:PATH or off. SIGHUP reloads the settings, and SIGTERM stops\n"
    "chaffd once the work under way is done.\n";

static const struct option known[] = {
    { "config", required_argument, NULL, 'c' },
    /* These four are named after their keys in [server]. */
    { "state", required_argument, NULL, 'k' },
    { "milter", required_argument, NULL, 'K' },
    { "http", required_argument, NULL, 'l' },
    { "spamd", required_argument, NULL, 'L' },
    { "set", required_argument, NULL, 's' },
    { "check-config", no_argument, NULL, 't' },
    { "make-folders", no_argument, NULL, 'm' },
    { "help", no_argument, NULL, 'h' },
    { "version", no_argument, NULL, 'V' },
    { 0 },
};

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
    *options = (struct options){ .task = OPTIONS_RUN };
    int option = 0, index = 0;
    for (int at = optind; (option = getopt_long(argc, argv, "+:h", known, &index)) != -1;
         at = optind) {
        switch (option) {
        case ':':
            return error_set(err, ERROR_INVALID, "%s needs a value", argv[at]);
        case '?':
            return error_set(err, ERROR_INVALID, "unknown option %s", argv[at]);
        case 'c':
            options->config_path = optarg;
            break;
        case 's':
            buf_add(&options->assignments, optarg, strlen(optarg) + 1);
            break;
        case 't':
        case 'm':
            options->task = option == 't' ? OPTIONS_CHECK : OPTIONS_MAKE_FOLDERS;
            break;
        case 'h':
        case 'V':
            options->task = option == 'h' ? OPTIONS_HELP : OPTIONS_VERSION;
            return true;
        default:
            buf_printf(&options->assignments, "server.%s=%s%c", known[index].name, optarg, '\0');
        }
    }
    if (optind < argc)
        return error_set(err, ERROR_INVALID, "unexpected argument %s", argv[optind]);
    return !options->assignments.failed || error_no_memory(err);
}

void options_free(struct options *options)
{
    buf_free(&options->assignments);
}

bool options_load(const struct options *options, struct config *config, struct error *err)
{
    config_defaults(config);
    if (options->config_path != NULL && !config_read(config, options->config_path, err))
        return false;
    for (struct span rest = buf_span(&options->assignments); rest.len > 0;)
        if (!config_assign(config, span_cut(&rest, '\0').data, err))
            return false;
    return config_check(config, err) && imap_check_config(&config->http, err);
}
