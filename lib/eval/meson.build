lib_sources += files('measure.c')
