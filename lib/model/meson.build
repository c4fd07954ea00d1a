lib_sources += files('calibration.c', 'ensemble.c', 'model.c', 'table.c')
