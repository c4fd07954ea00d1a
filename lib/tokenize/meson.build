lib_sources += files(
  'collect.c',
  'headers.c',
  'host.c',
  'links.c',
  'lookalike.c',
  'marks.c',
  'route.c',
  'runs.c',
  'sender.c',
  'tokenize.c',
  'words.c',
)
