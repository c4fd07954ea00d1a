lib_sources += files('model.c')
