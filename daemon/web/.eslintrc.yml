root: true
extends: eslint:recommended
env: {browser: true, es6: true}
globals: {ResizeObserver: readonly}
parserOptions: {ecmaVersion: 2019, sourceType: module}
rules:
  # Mail must reach the page as text alone.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
    - {property: srcdoc}
    - {object: document, property: write}
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  no-script-url: error

  eqeqeq: error
  no-console: error
  no-shadow: error
  no-var: error
  prefer-const: error

  comma-dangle: [error, always-multiline]
  indent: [error, 2]
  max-len: [error, 100]
  quotes: [error, single]
  semi: error
