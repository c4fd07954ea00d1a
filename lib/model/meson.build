lib_sources += files('calibration.c', 'changes.c', 'ensemble.c', 'measure.c', 'model.c',
  'owners.c', 'personal.c', 'score.c', 'sketch.c', 'starter.c', 'table.c', 'training.c')
