lib_sources += files(
  'backup.c', 'db.c', 'edit.c', 'entries.c', 'files.c', 'history.c', 'history_read.c', 'ledger.c',
  'ledger_read.c', 'migrate.c', 'nodes.c', 'outbox.c', 'pattern.c', 'scan.c', 'scans.c', 'schema.c',
  'shared.c', 'snapshot.c', 'sqlite.c', 'store.c', 'traffic.c')

# Pipeline mode came with libpq 14.
libpq_dep = dependency('libpq', version: '>= 14', required: get_option('postgres'))
lib_sources += files(libpq_dep.found() ? 'postgres.c' : 'postgres_absent.c')
lib_deps += libpq_dep
