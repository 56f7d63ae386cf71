import { builtinModules } from 'node:module'
import js from '@eslint/js'
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript'
import { importX } from 'eslint-plugin-import-x'
import { defineConfig } from 'eslint/config'
import globals from 'globals'
import ts from 'typescript-eslint'

const FRONT_ENDS = ['cli', 'servers', 'web']
const FRONT_END_IMPORTS = [...FRONT_ENDS, 'client/index.ts', 'worker.ts', 'domain']
const WORKER_IMPORTS = ['worker', 'temporal', 'workflows', 'activities', 'adapters', 'domain']

/** What each folder or file of src/ may import, besides itself. */
const LAYERS = {
  domain: [],
  adapters: ['domain'],
  activities: ['adapters', 'domain'],
  workflows: ['activities', 'domain'],
  temporal: ['adapters', 'domain'],
  worker: WORKER_IMPORTS,
  'worker.ts': WORKER_IMPORTS,
  client: ['worker.ts', ...WORKER_IMPORTS],
  'index.ts': ['client', 'worker', 'adapters', 'domain'],
  ...Object.fromEntries(FRONT_ENDS.map((name) => [name, FRONT_END_IMPORTS])),
}

const zones = Object.entries(LAYERS).map(([layer, others]) => {
  const except = [...new Set([layer, ...others])]
  const message = `${layer} may import only ${except.join(', ')}.`
  return { target: `src/${layer}`, from: 'src', except, message }
})

const typesOnly = (layer) => ({
  regex: `^(\\.\\./)+${layer}/`,
  allowTypeImports: true,
  message: `Import only types from ${layer}/ here.`,
})
const OUTSIDE_WORLD = {
  regex: '^(ai|@ai-sdk/.*|just-bash|@anthropic-ai/.*|@vscode/ripgrep|@modelcontextprotocol/.*|undici|pg)$',
  allowTypeImports: true,
  message: 'Only adapters know a provider, a shell or a search service.',
}
const NO_IO = {
  regex: `^(node:|pino|(${builtinModules.join('|')})$)`,
  message: 'The domain, workflows and the page cannot use Node.',
}
const NO_TEMPORAL = { regex: '^@temporalio/', message: 'This layer does not know Temporal.' }

const COMMAND_LINE = '/(^|[^\\w.\\x2F-])waggle ([a-z-]|$)/'
const NO_COMMAND_LINES = [
  `Literal[value=${COMMAND_LINE}]`,
  `TemplateElement[value.cooked=${COMMAND_LINE}]`,
].map((selector) => ({ selector, message: 'Take the command line from domain/commands.ts.' }))

/** `no-restricted-imports` does not see `import()`, so each pattern also becomes a selector. */
const restrict = (files, imports, syntax = NO_COMMAND_LINES) => ({
  files: files.map((glob) => `src/${glob}`),
  rules: {
    '@typescript-eslint/no-restricted-imports': ['error', { patterns: imports }],
    'no-restricted-syntax': [
      'error',
      ...imports.map(({ regex, message }) => ({
        selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\x2F')}/]`,
        message,
      })),
      ...syntax,
    ],
  },
})

/** The rules of the architecture. They need no type information. */
export const architecture = defineConfig(
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [ts.configs.base],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/resolver-next': [createTypeScriptImportResolver()],
    },
    rules: {
      'import-x/no-restricted-paths': ['error', { zones, basePath: import.meta.dirname }],
      // Imports of types alone do not count: they are gone at run time.
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      // `import { type A }` loads its module, yet passes for an import of types.
      '@typescript-eslint/no-import-type-side-effects': 'error',
    },
  },
  restrict(['**'], [OUTSIDE_WORLD]),
  restrict(['domain/**'], [OUTSIDE_WORLD, NO_IO, NO_TEMPORAL]),
  restrict(['domain/commands.ts'], [OUTSIDE_WORLD, NO_IO, NO_TEMPORAL], []),
  restrict(['workflows/**'], [OUTSIDE_WORLD, NO_IO, typesOnly('activities')]),
  restrict(['adapters/**'], [NO_TEMPORAL]),
  restrict(['worker/**'], [OUTSIDE_WORLD, typesOnly('workflows')]),
  restrict(['client/**'], [OUTSIDE_WORLD, typesOnly('workflows'), typesOnly('activities')]),
  restrict(
    FRONT_ENDS.map((name) => `${name}/**`),
    [OUTSIDE_WORLD, NO_TEMPORAL],
    [],
  ),
  restrict(
    ['servers/mcp/**'],
    [{ ...OUTSIDE_WORLD, regex: OUTSIDE_WORLD.regex.replace('|@modelcontextprotocol/.*', '') }, NO_TEMPORAL],
    [],
  ),
  restrict(
    ['web/**/*.{ts,tsx}'],
    [OUTSIDE_WORLD, NO_TEMPORAL, NO_IO, typesOnly('client'), typesOnly('servers')],
    [],
  ),
)

export default defineConfig(
  { ignores: ['dist/', 'test/fixtures/', 'eval/tasks/', '**/node_modules/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts'], extends: [ts.configs.recommended], languageOptions: { globals: globals.jest } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  architecture,
)
