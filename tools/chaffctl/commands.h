/* Every command, the options that all of them take, and what their files are written with. */
#ifndef CHAFFCTL_COMMANDS_H
#define CHAFFCTL_COMMANDS_H
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/table.h"

extern const struct command setup_command, doctor_command, import_command, check_command,
    learn_command, why_command, history_command, stats_command, top_command, feedback_list_command,
    undo_command, retrain_command, sweep_command, user_list_command, user_show_command,
    user_set_command, user_rename_command, user_export_command, user_erase_command,
    list_show_command, list_allow_command, list_block_command, list_remove_command,
    alarm_list_command, alarm_clear_command, token_add_command, token_list_command,
    token_revoke_command, link_command, backup_command, restore_command, migrate_command,
    tokens_command, eval_command, tune_command;

/* In the order of --help. Each list ends with NULL, or an option without a name. */
extern const struct command *const commands[];
extern const struct option_spec global_options[];

/* Prints a user, or an array of them, as a table. */
show_fn show_users;

/* Prints tokens as the API gives them, as a table. */
void show_tokens(const struct call *call, const json_t *tokens);
#endif
