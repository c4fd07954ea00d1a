if extract_found and not get_option('fuzz')
  test('extract-sandbox',
    executable('test-extract-sandbox', 'sandbox.c', '../../../tools/extract/sandbox.c',
      include_directories: includes, dependencies: dependency('libseccomp'),
      override_options: ['b_sanitize=none']))
endif
