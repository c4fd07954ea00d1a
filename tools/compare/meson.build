compare_deps = [
  cc.find_library('linear', has_headers: 'linear.h', required: get_option('compare')),
  cc.find_library('svm', has_headers: 'libsvm/svm.h', required: get_option('compare')),
  cc.find_library('lapacke', has_headers: 'lapacke.h', required: get_option('compare')),
]
compare_dep = dependency('', required: false)
foreach library : compare_deps
  if not library.found()
    subdir_done()
  endif
endforeach

compare_sources = files(
  'corpus.c',
  'experiment.c',
  'learners/bayes.c',
  'learners/ensemble.c',
  'learners/gaussian.c',
  'learners/knn.c',
  'learners/liblinear.c',
  'learners/libsvm.c',
  'learners/linear.c',
  'learners/perceptron.c',
  'learners/rocchio.c',
  'learners/rules.c',
  'learners/subset.c',
  'learners/tree.c',
  'lsa.c',
  'matrix.c',
  'options.c',
  'represent.c',
  'vocabulary.c',
)
compare_dep = declare_dependency(
  link_with: static_library('compare', compare_sources, dependencies: [chaff_dep] + compare_deps),
  dependencies: compare_deps)

programs += {'name': 'chaff-compare', 'sources': files('main.c'), 'dependencies': [compare_dep]}
