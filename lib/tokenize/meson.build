lib_sources += files('collect.c', 'lookalike.c', 'tokenize.c', 'words.c')
