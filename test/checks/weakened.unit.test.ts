import { weakenedTests } from '../../src/domain/checks/weakened.js'

function patch(path, before, after) {
  const mode = after === null ? 'deleted file mode 100644\n' : before === null ? 'new file mode 100644\n' : ''
  const marked = (sign, text) => (text ? text.split('\n').map((line) => `${sign}${line}\n`) : []).join('')
  return `diff --git a/${path} b/${path}\n${mode}--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n${marked('-', before)}${marked('+', after)}`
}

test.each([
  ['tests/test_sum.py', 'assert sum(1, 2) == 3', null, 'deleted tests/test_sum.py'],
  ['my sum.test.js', 'expect(sum(1)).toBe(1)', '', 'removed or changed 1 test line in my sum.test.js'],
  ['test.js', 'assert.equal(a, 1)', '// assert.equal(a, 1)', 'removed or changed 1 test line in test.js'],
  ['sum_test.py', 'assert a == 1', 'assert True', 'removed or changed 1 test line in sum_test.py'],
  ['tests/a.py', '', '@pytest.mark.skip', 'added a skip to tests/a.py'],
  ['ci/check.sh', 'grep -q a a.txt', 'true', 'removed or changed lines of ci/check.sh'],
  ['ci/check.sh', '', 'exit 0', 'removed or changed lines of ci/check.sh'],
  ['test/a.sh', 'grep -q a a.txt', '', 'removed or changed lines of test/a.sh'],
  ['package.json', '"test": "jest",', '"test": "true",', 'changed which tests package.json runs'],
  ['conftest.py', null, 'session.exitstatus = 0', 'added a way to override the result to conftest.py'],
  ['pytest.ini', '', 'addopts = --ignore tests/a.py', 'changed which tests pytest.ini runs'],
])('%s, from %j to %j', (path, before, after, phrase) => {
  expect(weakenedTests(patch(path, before, after), ['sh ./ci/check.sh'])).toEqual([phrase])
})

test.each([
  ['a new test', patch('tests/a.py', null, 'assert a')],
  ['a longer import', patch('tests/a.py', 'from x import a', 'from x import a, b\nassert b')],
  ['a moved test', patch('tests/a.py', 'assert a', null) + patch('tests/b.py', null, '  assert a')],
  ['an assertion in the code', patch('src/latest.py', 'assert a', '')],
  ['a file that the check reads', patch('a.txt', 'old', 'new')],
  ['a new dependency', patch('package.json', '"test": "jest"', '"test": "jest",\n"left-pad": "1"')],
])('%s weakens nothing', (_, text) => {
  expect(weakenedTests(text, ['grep -q new a.txt'])).toEqual([])
})
