# Dovecot starts it for each message, so it must use no part of lib/ that loads ICU or SQLite.
programs += {
  'name': 'chaffd-hook',
  'sources': files('drop.c', 'main.c', 'post.c'),
  'dependencies': [],
  'install_dir': get_option('libexecdir') / 'chaffd',
}
