milter_client = files('milter/client.c')
curl_dep = dependency('libcurl', version: '>= 7.87')

subdir('chaffctl')
subdir('hook')
subdir('extract')
subdir('compare')
subdir('bench')
