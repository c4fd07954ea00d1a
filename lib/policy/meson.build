lib_sources += files('judge.c', 'score.c', 'silence.c')
