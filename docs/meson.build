scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  foreach page : ['chaffctl.1', 'chaffd.conf.5', 'chaffd.8']
    custom_target(page, input: 'man' / page + '.scd', output: page,
      command: [scdoc], feed: true, capture: true,
      install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endforeach
endif

doc_dir = get_option('datadir') / 'doc/chaffd'
install_data('../README.md', '../CHANGELOG.md', install_dir: doc_dir)
install_subdir('.', install_dir: doc_dir / 'docs', strip_directory: true,
  exclude_files: ['meson.build'], exclude_directories: ['man'])
