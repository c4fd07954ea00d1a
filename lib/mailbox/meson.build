lib_sources += files('index.c', 'input.c')
