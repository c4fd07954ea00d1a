lib_sources += files(
  'attached.c', 'auth.c', 'bounded_text.c', 'builder.c', 'codec.c', 'content.c', 'display.c',
  'domain.c', 'fingerprint.c', 'headers.c', 'plain.c', 'reader.c', 'recipients.c', 'route.c', 'sample.c',
  'sender.c', 'subject.c', 'verdict_headers.c',
  'html/css.c', 'html/entity.c', 'html/html.c', 'html/nesting.c', 'html/page.c', 'html/style.c',
  'html/tag.c', 'html/value.c', 'mime/charset.c', 'mime/encoded_words.c', 'mime/part.c',
  'mime/syntax.c', 'mime/transfer.c', 'mime/walker.c')

lib_sources += custom_target('entities',
  input: 'html/entities.py', output: 'entities.inc',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])
