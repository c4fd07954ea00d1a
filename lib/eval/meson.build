lib_sources += files('curves.c', 'simulation.c', 'summary.c', 'tune.c')
