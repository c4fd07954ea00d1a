milter_client = files('milter/client.c')

subdir('chaffctl')
subdir('hook')
subdir('compare')
subdir('bench')
