lib_sources += files(
  'copies.c', 'erasures.c', 'files.c', 'history.c', 'history_read.c', 'ledger.c', 'ledger_json.c',
  'ledger_read.c', 'old_format.c', 'pattern.c', 'scan_record.c', 'schema.c', 'scrub.c',
  'snapshot.c', 'sqlite.c', 'store.c', 'transfer.c',
  'cluster/cluster.c', 'cluster/commits.c', 'cluster/migrate.c', 'cluster/nodes.c',
  'cluster/outbox.c', 'cluster/rejoin.c', 'cluster/renumber.c',
  'sql/db.c', 'sql/edit.c', 'sql/entries.c', 'sql/facts.c', 'sql/history_row.c',
  'sql/history_table.c', 'sql/traffic.c', 'sql/usage.c')

# Pipeline mode came with libpq 14.
libpq_dep = dependency('libpq', version: '>= 14', required: get_option('postgres'))
lib_sources += files(libpq_dep.found() ? 'cluster/postgres.c' : 'cluster/postgres_absent.c')
lib_deps += libpq_dep
