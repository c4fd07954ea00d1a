lib_sources += files('calibration.c', 'ensemble.c', 'model.c', 'personal.c', 'sketch.c', 'table.c')
