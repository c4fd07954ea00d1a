lib_sources += files('apply.c', 'contributions.c', 'corrections.c', 'learned.c', 'reports.c',
  'senders.c', 'settings.c', 'sources.c', 'trust.c')
