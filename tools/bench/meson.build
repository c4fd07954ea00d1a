programs += {'name': 'bench-hostile', 'sources': files('hostile.c'), 'dependencies': []}
programs += {'name': 'bench-store', 'sources': files('store.c'), 'dependencies': []}
programs += {'name': 'bench-scan', 'sources': files('scan.c'), 'dependencies': []}
programs += {
  'name': 'bench-load',
  'sources': files('load/client.c', 'load/main.c') + milter_client,
  'dependencies': [],
}
