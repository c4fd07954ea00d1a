check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

unit_dep = declare_dependency(
  link_whole: static_library('unit', 'main.c', 'scratch.c',
    dependencies: [chaff_dep, check_dep]),
  dependencies: [chaff_dep, check_dep])

# Each folder adds {'name', 'sources'} and, if it needs more, 'dependencies'.
unit_tests = []
foreach layer : ['base', 'config', 'mail', 'mailbox', 'tokenize', 'model', 'store', 'accounts',
                 'filter',
                 'report', 'eval', 'daemon', 'compare', 'extract']
  subdir(layer)
endforeach

foreach unit : unit_tests
  test(unit['name'],
    executable('test-' + unit['name'], unit['sources'],
      dependencies: [unit_dep] + unit.get('dependencies', [])),
    timeout: 600)
endforeach
