unit_tests += {'name': 'eval-measure', 'sources': files('measure.c')}
