lib_sources += files(
  'attached.c', 'auth.c', 'bounded_text.c', 'builder.c', 'codec.c', 'content.c', 'display.c',
  'domain.c', 'fingerprint.c', 'headers.c', 'links.c', 'plain.c', 'reader.c', 'recipients.c',
  'reversed.c', 'route.c', 'sample.c', 'sender.c', 'subject.c', 'text_part.c', 'url.c',
  'verdict_headers.c', 'wrappers.c',
  'attachments/documents.c', 'attachments/format.c', 'attachments/helper.c',
  'html/css.c', 'html/entity.c', 'html/html.c', 'html/nesting.c', 'html/page.c', 'html/style.c',
  'html/facts.c', 'html/meta.c', 'html/scanner.c', 'html/selector.c', 'html/sheet.c', 'html/tag.c',
  'html/value.c', 'mime/charset.c', 'mime/encoded_words.c', 'mime/part.c',
  'mime/syntax.c', 'mime/transfer.c', 'mime/walker.c')

lib_sources += custom_target('entities',
  input: 'html/entities.py', output: 'entities.inc',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])

helper_folder = get_option('libexecdir') / 'chaffd'
lib_args += '-DCHAFFD_HELPER_FOLDER="@0@"'.format(get_option('prefix') / helper_folder)
