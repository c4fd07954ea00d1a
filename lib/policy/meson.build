lib_sources += files('judge.c', 'score.c', 'sender.c', 'silence.c')
