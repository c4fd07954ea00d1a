# The daemon and the backup run in the same sandbox.
unit_values = configuration_data({'sandbox': import('fs').read('sandbox.conf').strip()})
unit_values.merge_from(paths)

foreach unit : ['chaffd.service', 'chaffd-backup.service', 'chaffd-sweep.service']
  configure_file(input: unit + '.in', output: unit, configuration: unit_values,
    install_dir: 'lib/systemd/system')
endforeach
install_data('chaffd-backup.timer', 'chaffd-sweep.timer', 'chaffd-hook.socket', 'chaffd-http.socket',
  'chaffd-milter.socket', 'chaffd-spamd.socket', install_dir: 'lib/systemd/system')
install_data('chaffd.sysusers', rename: 'chaffd.conf', install_dir: 'lib/sysusers.d')
install_data('chaffd.tmpfiles', rename: 'chaffd.conf', install_dir: 'lib/tmpfiles.d')
