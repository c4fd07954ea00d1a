programs += {'name': 'bench-hostile', 'sources': files('hostile.c'), 'dependencies': []}
