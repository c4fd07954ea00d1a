# setup and doctor name installed files.
chaffctl_paths = []
foreach folder : ['datadir', 'libexecdir', 'sysconfdir']
  chaffctl_paths += '-DCHAFFD_@0@="@1@"'.format(folder.to_upper(),
    get_option('prefix') / get_option(folder))
endforeach

programs += {
  'name': 'chaffctl',
  'sources': milter_client + files(
    'access.c',
    'client.c',
    'command.c',
    'commands.c',
    'eval.c',
    'fields.c',
    'help.c',
    'history.c',
    'host/advice.c',
    'host/advice_dovecot.c',
    'host/advice_postfix.c',
    'host/checks_daemon.c',
    'host/checks_feedback.c',
    'host/checks_loop.c',
    'host/checks_mail.c',
    'host/doctor.c',
    'host/dovecot.c',
    'host/dovecot_users.c',
    'host/host.c',
    'host/postfix.c',
    'host/probe.c',
    'host/program.c',
    'host/setup.c',
    'import.c',
    'inventory.c',
    'ledger.c',
    'lists.c',
    'lookup.c',
    'main.c',
    'messages.c',
    'output.c',
    'parse.c',
    'request.c',
    'review.c',
    'sent.c',
    'stats.c',
    'table.c',
    'tokens.c',
    'tune.c',
    'top.c',
    'transfer.c',
    'upload.c',
    'users.c',
    'why.c',
  ),
  'dependencies': [
    curl_dep,
    declare_dependency(compile_args: chaffctl_paths),
  ],
  'install_dir': get_option('bindir'),
}

install_data('chaffctl.bash', rename: 'chaffctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
