lib_sources += files('calibration.c', 'ensemble.c', 'measure.c', 'model.c', 'personal.c', 'sketch.c', 'table.c')
