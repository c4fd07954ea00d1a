lib_sources += files('neighbours.c', 'ranking.c')
