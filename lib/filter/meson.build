lib_sources += files(
  'core/clock.c',
  'core/health.c', 'core/history_queue.c', 'core/keys.c', 'core/locks.c', 'core/read_ahead.c',
  'core/rebuild.c', 'core/rebuilder.c', 'core/replay.c', 'core/replay_plan.c', 'core/snapshots.c',
  'core/state.c', 'core/turn.c', 'core/worker.c', 'core/writer.c',
  'contacts.c', 'expiry.c', 'feedback.c', 'lists.c', 'maintenance.c', 'open.c', 'origins.c',
  'inference.c', 'unreported.c', 'weak_labels.c',
  'outgoing.c', 'watch.c',
  'findings.c', 'recent_reports.c', 'second_look.c', 'steps.c',
  'query.c', 'query_store.c', 'quota.c', 'restore.c',
  'retrain.c', 'scan.c', 'tokens.c', 'undo.c', 'users.c', 'withdrawn.c')
