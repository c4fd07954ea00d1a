# Absolute, for the files that name them.
paths = configuration_data()
foreach folder : ['bindir', 'sbindir', 'libexecdir', 'datadir', 'sysconfdir']
  paths.set(folder, get_option('prefix') / get_option(folder))
endforeach

shared_dir = get_option('datadir') / 'chaffd'

configure_file(input: 'dovecot/95-chaffd.conf.in', output: '95-chaffd.conf', configuration: paths,
  install_dir: shared_dir / 'dovecot')
configure_file(input: 'dovecot/2.4/95-chaffd.conf.in', output: '95-chaffd-2.4.conf',
  configuration: paths)
install_data(meson.current_build_dir() / '95-chaffd-2.4.conf', rename: '95-chaffd.conf',
  install_dir: shared_dir / 'dovecot/2.4')
foreach script : ['chaffd-deliver.sieve', 'chaffd-report.sieve']
  custom_target(script, input: ['dovecot/generate.py', 'dovecot' / script + '.in'], output: script,
    command: [find_program('python3'), '-B', '@INPUT@', '@OUTPUT@'],
    env: {'PYTHONPATH': meson.project_source_root() / 'lib/mailbox'},
    depend_files: folder_names + files('dovecot/find_role.sieve.in'),
    install: true, install_dir: shared_dir / 'dovecot')
endforeach
install_data('alerts.yml', 'chaffd.conf', install_dir: shared_dir)
meson.add_install_script('install-if-missing', files('chaffd.conf'),
  paths.get('sysconfdir') / 'chaffd/chaffd.conf')
