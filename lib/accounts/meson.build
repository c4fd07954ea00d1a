lib_sources += files('accounts.c', 'addresses.c', 'contacts.c', 'lists.c', 'settings.c', 'tokens.c')
