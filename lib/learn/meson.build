lib_sources += files('apply.c', 'contributions.c', 'corrections.c', 'learned.c', 'likeness.c',
  'reports.c', 'senders.c', 'settings.c', 'sources.c', 'starter.c', 'trust.c', 'weak_quota.c')

starter_files = []
foreach language : 'ar de en es fr id it ja ko nl pl pt ru tr zh'.split()
  starter_files += files('starter' / language + '.txt')
endforeach
lib_sources += custom_target('starter',
  input: ['starter/build.py', starter_files], output: 'starter.inc',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])
