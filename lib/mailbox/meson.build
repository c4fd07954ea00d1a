lib_sources += files(
  'doveadm.c',
  'folders.c',
  'gather.c',
  'index.c',
  'input.c',
  'mbox.c',
  'plan.c',
  'split.c',
  'survey.c',
  'window.c',
)
