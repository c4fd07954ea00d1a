unit_tests += {
  'name': 'store',
  'sources': files('file.c', 'fixture.c', 'history.c', 'ledger.c', 'nodes.c', 'rejoin.c',
                   'scale.c', 'snapshot.c', 'transfer.c'),
}
