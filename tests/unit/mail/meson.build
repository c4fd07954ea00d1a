mail_test_support = declare_dependency(link_with: static_library('mail-tests',
  'expect.c', 'samples.c', dependencies: [chaff_dep, check_dep]))

foreach name : ['attachments', 'bounds', 'codec', 'fields', 'html', 'identity', 'links', 'sender', 'text']
  unit_tests += {
    'name': 'mail-' + name, 'sources': files(name + '.c'), 'dependencies': [mail_test_support]}
endforeach
unit_tests += {'name': 'mail-memory', 'sources': files('memory.c'), 'dependencies': [
  mail_test_support, declare_dependency(link_args: '-Wl,--wrap=malloc,--wrap=realloc')]}

gmime_dep = dependency('gmime-3.0', required: false, include_type: 'system')
gumbo_dep = dependency('gumbo', required: false, include_type: 'system')
if gmime_dep.found() and gumbo_dep.found()
  test('mail-differential',
    executable('test-mail-differential', 'differential.c', 'peer.c', 'samples.c',
      dependencies: [chaff_dep, gmime_dep, gumbo_dep]),
    workdir: meson.project_source_root(), timeout: 600)
else
  test('mail-differential', find_program('sh'),
    args: ['-c', 'echo skipped: GMime or gumbo is not installed; exit 77'])
endif
