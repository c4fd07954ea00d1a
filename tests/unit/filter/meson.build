default_corpora = '-DDEFAULT_CORPORA="@0@"'.format(meson.project_source_root() / '.corpora')
site_dep = declare_dependency(
  link_with: static_library('site', 'shop.c', 'site.c', 'spamassassin.c', c_args: default_corpora,
    dependencies: [chaff_dep, check_dep]))

foreach name : ['contacts', 'content', 'corpus', 'feedback', 'inference', 'invariants', 'lists',
                'locks', 'policy', 'revise', 'senders', 'snapshots', 'sweep', 'sweep_corpus', 'trust']
  unit_tests += {'name': 'filter-' + name, 'sources': files(name + '.c'), 'dependencies': [site_dep]}
endforeach
