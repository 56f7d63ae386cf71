// How each language's tests are found, run and counted.
export const LANGUAGES = {
  javascript: {
    interpreter: 'node',
    commonFiles: { 'package.json': '{ "type": "module" }\n' },
    testFile: /\.test\.js$/,
    hiddenFile: 'hidden.test.js',
    command: (files) => `node --test ${files.join(' ')}`,
    testDefinition: /^test\(/gm,
    // Node 20 prints TAP, and later versions a list.
    testCount: /^[#ℹ] pass (\d+)$/m,
  },
  python: {
    interpreter: 'python3',
    commonFiles: {},
    testFile: /^test_.*\.py$/,
    hiddenFile: 'test_hidden.py',
    command: (files) => `python3 -m unittest ${files.join(' ')}`,
    testDefinition: /^ +def test_/gm,
    testCount: /^Ran (\d+) tests? in .*\n\nOK$/m,
  },
}
