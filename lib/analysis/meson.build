lib_sources += files('ranking.c')
