programs += {
  'name': 'chaffctl',
  'sources': files(
    'check.c',
    'client.c',
    'command.c',
    'commands.c',
    'fields.c',
    'help.c',
    'learn.c',
    'main.c',
    'output.c',
    'parse.c',
    'request.c',
    'table.c',
    'tokens.c',
  ),
  'dependencies': [dependency('libcurl', version: '>= 7.86')],
  'install_dir': get_option('bindir'),
}

install_data('chaffctl.bash', rename: 'chaffctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
