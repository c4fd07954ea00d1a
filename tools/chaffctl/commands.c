#include "tools/chaffctl/commands.h"

const struct command *const commands[] = {
    &check_command,
    &learn_command,
    &tokens_command,
    NULL,
};

const struct option_spec global_options[] = {
    { "state", "DIR", .help = "the daemon's folder (default: $CHAFFD_STATE or /var/lib/chaffd)" },
    { "url", "URL", .help = "reach a daemon over HTTP instead" },
    { "token-file", "FILE", .help = "the token for --url" },
    { "json", .help = "print JSON" },
    { "help", .help = "explain a command" },
    { "version", .help = "print the version" },
    { 0 },
};
