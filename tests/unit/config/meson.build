unit_tests += {'name': 'config', 'sources': files('config.c')}
