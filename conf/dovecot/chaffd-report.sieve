# Into Junk is spam; out of Junk is ham, except into Trash. Its settings are in 95-chaffd.conf.
require ["environment", "imapsieve", "special-use", "variables", "vnd.dovecot.environment",
         "vnd.dovecot.execute", "vnd.dovecot.imapsieve"];

set :lower "junk" "|${env.vnd.dovecot.config.chaffd_junk}|";
set :lower "trash" "|${env.vnd.dovecot.config.chaffd_trash}|";
set "to" "${env.imap.mailbox}";
set :lower "to_name" "|${to}|";

set "from_junk" "no";
if environment :is "imap.cause" "COPY" {
  set "from" "${env.vnd.dovecot.mailbox_from}";
  set :lower "from_name" "|${from}|";
  if anyof (string :contains "${junk}" "${from_name}", specialuse_exists "${from}" "\\Junk") {
    set "from_junk" "yes";
  }
}

if anyof (string :contains "${junk}" "${to_name}", specialuse_exists "${to}" "\\Junk") {
  if string :is "${from_junk}" "yes" {
    stop;
  }
  set "label" "spam";
} elsif anyof (string :is "${from_junk}" "no",
               string :contains "${trash}" "${to_name}", specialuse_exists "${to}" "\\Trash") {
  stop;
} else {
  set "label" "ham";
}

execute :pipe "chaffd-hook"
  ["--socket", "${env.vnd.dovecot.config.chaffd_socket}",
   "--spool", "${env.vnd.dovecot.config.chaffd_spool}",
   "${label}", "${env.imap.user}"];
