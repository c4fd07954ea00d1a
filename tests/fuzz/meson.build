mail_checks = files('mail_checks.c', '../unit/mail/samples.c')

# Each becomes fuzz-NAME, with its seeds in seeds/NAME and perhaps a dictionary in NAME.dict.
fuzzers = [
  {'name': 'walker', 'sources': files('walker.c') + mail_checks},
  {'name': 'html', 'sources': files('html.c') + mail_checks},
  {'name': 'sample', 'sources': files('sample.c') + mail_checks},
  {'name': 'answer', 'sources': files('answer.c') + mail_checks},
  {'name': 'mailbox', 'sources': files('mailbox.c')},
  {'name': 'milter', 'sources': files('milter.c'), 'dependencies': [daemon_dep]},
  {'name': 'spamd', 'sources': files('spamd.c'), 'dependencies': [daemon_dep]},
]
if extract_found
  fuzzers += {'name': 'xml', 'sources': files('xml.c') + extract_sources, 'dependencies': extract_deps}
  fuzzers += {'name': 'rtf', 'sources': files('rtf.c') + extract_sources, 'dependencies': extract_deps}
endif

foreach fuzzer : fuzzers
  executable('fuzz-' + fuzzer['name'], fuzzer['sources'],
    dependencies: [chaff_dep] + fuzzer.get('dependencies', []),
    link_args: '-fsanitize=fuzzer')
endforeach
