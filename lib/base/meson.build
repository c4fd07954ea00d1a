lib_sources += files('array.c', 'buf.c', 'error.c', 'lines.c', 'log.c', 'map.c', 'span.c', 'text.c',
  'verdict.c', 'when.c')
