programs += {'name': 'bench-hostile', 'sources': files('hostile.c'), 'dependencies': []}
programs += {'name': 'bench-store', 'sources': files('store.c'), 'dependencies': []}
