milter_client = files('milter/client.c')

subdir('chaffctl')
subdir('hook')
subdir('extract')
subdir('compare')
subdir('bench')
