subdir('chaffctl')
subdir('hook')
subdir('compare')
subdir('bench')
