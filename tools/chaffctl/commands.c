#include "tools/chaffctl/commands.h"

const struct command *const commands[] = {
    &setup_command,       &doctor_command,        &import_command,      &check_command,
    &learn_command,       &why_command,           &history_command,     &stats_command,
    &top_command,         &feedback_list_command, &undo_command,        &retrain_command,
    &sweep_command,       &user_list_command,     &user_show_command,   &user_set_command,
    &user_rename_command, &user_export_command,   &user_erase_command,  &list_show_command,
    &list_allow_command,  &list_block_command,    &list_remove_command, &alarm_list_command,
    &alarm_clear_command, &token_add_command,     &token_list_command,  &token_revoke_command,
    &link_command,        &backup_command,        &restore_command,     &migrate_command,
    &tokens_command,      &eval_command,          &tune_command,        NULL,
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
