daemon_sources += files('drain.c', 'file.c', 'folder.c', 'spool.c')
