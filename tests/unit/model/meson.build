unit_tests += {'name': 'model', 'sources': files('model.c')}
