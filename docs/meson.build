fs = import('fs')

scdoc = find_program('scdoc', required: get_option('man'))
foreach page : ['chaffctl.1', 'chaffd.conf.5', 'chaffd.8']
  if scdoc.found() and fs.exists('man' / page + '.scd')
    custom_target(page, input: 'man' / page + '.scd', output: page,
      command: [scdoc], feed: true, capture: true,
      install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endif
endforeach

doc_dir = get_option('datadir') / 'doc/chaffd'
install_subdir('.', install_dir: doc_dir / 'docs', strip_directory: true,
  exclude_files: ['meson.build'], exclude_directories: ['man'])
