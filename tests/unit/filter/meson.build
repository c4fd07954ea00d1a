site_dep = declare_dependency(
  link_with: static_library('site', 'site.c', dependencies: [chaff_dep, check_dep]),
  compile_args: '-DDEFAULT_CORPORA="@0@"'.format(meson.project_source_root() / '.corpora'))

foreach name : ['content', 'corpus', 'feedback', 'invariants', 'locks', 'policy', 'revise',
                'senders', 'snapshots', 'sweep', 'trust']
  unit_tests += {'name': 'filter-' + name, 'sources': files(name + '.c'), 'dependencies': [site_dep]}
endforeach
