lib_sources += files('report.c')
