unit_tests += {'name': 'accounts-addresses', 'sources': files('addresses.c')}
