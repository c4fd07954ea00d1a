lib_sources += files('accounts.c', 'addresses.c', 'lists.c', 'settings.c', 'tokens.c')
