/* Every command, and the options that all of them take. */
#ifndef CHAFFCTL_COMMANDS_H
#define CHAFFCTL_COMMANDS_H
#include "tools/chaffctl/command.h"

extern const struct command check_command, learn_command;

extern const struct command tokens_command;

/* In the order of --help. Each list ends with NULL, or an option without a name. */
extern const struct command *const commands[];
extern const struct option_spec global_options[];
#endif
