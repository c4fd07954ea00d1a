lib_sources += files('address.c', 'config.c', 'keys.c', 'values.c')
