lib_sources += files('apply.c', 'learned.c', 'settings.c', 'sources.c', 'trust.c', 'unconfirmed.c')
