# Dovecot starts it for each message, so it must use no part of lib/ that loads ICU or SQLite.
programs += {
  'name': 'chaffd-hook',
  'sources': spool_format + files('main.c', 'post.c', 'socket.c', 'spool.c', 'url.c'),
  'dependencies': [curl_dep.partial_dependency(compile_args: true), dependency('dl')],
  'install_dir': get_option('libexecdir') / 'chaffd',
}
