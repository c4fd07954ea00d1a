lib_sources += files(
  'attached.c', 'auth.c', 'charset.c', 'codec.c', 'content.c', 'css.c', 'display.c', 'draft.c',
  'entity.c', 'fingerprint.c', 'heading.c', 'html.c', 'nesting.c', 'page.c', 'part.c', 'passage.c',
  'plain.c', 'reader.c', 'sample.c', 'style.c', 'subject.c', 'syntax.c', 'tag.c', 'transfer.c',
  'value.c', 'verdict_headers.c', 'walker.c', 'words.c')

lib_sources += custom_target('entities',
  input: 'entities.py', output: 'entities.inc',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])
