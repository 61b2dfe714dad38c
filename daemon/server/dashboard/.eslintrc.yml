root: true
extends: eslint:recommended
env: {browser: true, es6: true}
globals: {Dygraph: readonly}
parserOptions: {ecmaVersion: 2019, sourceType: module}
rules:
  eqeqeq: error
  max-len: [error, 110]
  no-eval: error
  no-var: error
  prefer-const: error
  quotes: [error, double]
  require-atomic-updates: off  # It takes every assignment after an await for a race.
  require-jsdoc: [error, {require: {FunctionDeclaration: true, MethodDefinition: true}}]
  semi: error
  # A lane's name can be any text, so nothing is ever parsed as markup.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
