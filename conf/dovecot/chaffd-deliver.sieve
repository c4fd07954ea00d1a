# Files spam into Junk by this mailbox's own verdict. Its settings are in 95-chaffd.conf.
require ["environment", "fileinto", "mailbox", "special-use", "variables",
         "vnd.dovecot.environment", "vnd.dovecot.execute"];

# The milter leaves authenticated mail unjudged, and so does this script.
if anyof (exists "X-Chaffd-Id", environment :is "vnd.dovecot.config.chaffd_judge" "all") {
  if not execute :pipe :output "verdict" "chaffd-hook"
      ["--socket", "${env.vnd.dovecot.config.chaffd_socket}",
       "check", "${env.vnd.dovecot.username}"] {
    # Only without an answer does the header count. A forger can do no more than junk their mail.
    if header :is "${env.vnd.dovecot.config.chaffd_header_prefix}-Flag" "YES" {
      set "verdict" "spam";
    }
  }
  if string :matches "${verdict}" "spam*" {
    fileinto :specialuse "\\Junk" :create "Junk";
  }
}
