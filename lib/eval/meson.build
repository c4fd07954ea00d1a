lib_sources += files('curves.c', 'measure.c', 'simulation.c', 'summary.c', 'tune.c')
