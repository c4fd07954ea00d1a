lib_sources += files('inference.c', 'judge.c', 'score.c', 'sender.c', 'unreported.c')
