import { spawnSync } from 'node:child_process'
import { cannotFail } from '../../src/domain/checks/cannot-fail.js'
import { checkScript } from '../../src/domain/checks/script.js'

const run = (command) => spawnSync('bash', ['--norc', '-c', checkScript(command)], { encoding: 'utf8' })

test.each([
  'false\ntrue',
  'false 2>&1 | tail',
  'false |& tail -n 1 | cat',
  'false && true\ntrue',
  'true && false && true; echo on',
  '! true\ntrue',
  '! echo found | grep -q found\ntrue',
  'true && ! true\ntrue',
  'false || ! true\ntrue',
  'false | cat && true\ntrue',
  '(echo 1 failed, 2 passed; exit 1) | grep passed',
  'for each in 1 2; do [ $each = 2 ] && true; done',
  'if true; then false && true; echo on; fi',
  'run() { false | cat; echo on; }\nrun',
  '(false && true; echo on)',
  '{ false && true; echo on; } | cat',
  'out=$(false | tail)',
  'out=`false | tail`',
  'false <<EOF | cat # 🐝\na | b && c\nEOF\ntrue',
  'echo 🐝🐝; false \\\n  | cat',
  'true && exit 1\ntrue',
  'time false | cat',
  '! (echo FAIL; exit 1) | grep FAIL',
  'if (echo FAIL; exit 1) | grep FAIL; then exit 1; fi',
  '(echo FAIL; exit 1) | grep FAIL && exit 1',
  'if ! false | tail; then exit 1; fi',
  'false | cat || exit 1',
  'for each in a b; do [ $each = b ]; done && true',
  'run() { false; echo on; }; true && run && true',
  'sh -c "kill -PIPE \\$\\$" && true\ntrue',
  'echo "unclosed',
])('%j fails', (command) => {
  expect(run(command).status).not.toBe(0)
})

test.each([
  '(echo usage; exit 2) 2>&1 | grep -q usage',
  '(echo usage; exit 2) | grep -Eiq usage',
  '(echo usage; exit 2) | grep usage >/dev/null',
  '(echo usage; exit 2) | diff - <(echo usage)',
  'yes | head -n 1',
  'seq 1000000 | cat | head -n 1',
  '! false',
  '! false | grep -q x',
  'false | cat || true',
  'false && true || true',
  'if false | cat; then exit 1; fi',
  'if false && true; then exit 1; fi',
  'until ! false; do exit 1; done',
  'false && exit 1\nfalse && { echo bad; exit 1; }\ntrue',
  'for each in 1 2; do [ $each = 1 ] && continue; true; done',
  'set +e\nfalse && exit 0\nfalse && kill $$ && kill $$\ntrue',
  'false && exit 1',
  'cd / &&\n  [ $PWD = / ]',
  'cat <<EOF | cat && true\nfalse && x\nEOF',
  'case a in a|b) true && true;; esac',
  'sleep 0 && true &\nwait',
  '[[ a == a && ! -z a ]] && (( 1 | 2 ))',
  'set -u; [ "$( (echo a) | cat)" = a ]',
])('%j passes', (command) => {
  expect(run(command)).toMatchObject({ status: 0, stderr: '' })
})

test("keeps the failure's exit code, quoted text and bash's line numbers", () => {
  const { status, stdout, stderr } = run('echo "a | b && c"\nno-such-program | cat')
  expect([status, stdout]).toEqual([127, 'a | b && c\n'])
  expect(stderr).toContain('line 2:')
})

test.each([
  'true',
  'echo done',
  'exit 0\nnpm test',
  'npm test || true',
  'npm test 2>&1 | tail || :',
  'npm test || exit 0',
  'test -f a && echo ok || echo missing',
  'npm test || { echo failed; }',
  'if npm test; then echo ok; else echo failed; fi',
  'set +e\nnpm test\necho $?',
  'npm test &',
  'npm test && exit 0\necho failed',
  'ls -la',
  'for f in a b; do test -f $f || echo no $f; done',
])('%j cannot fail', (command) => {
  expect(cannotFail(command)).toBe(true)
})

test.each([
  'npm test',
  'npm test | tail',
  'npm test; echo done',
  'npm test\nexit 0',
  'npm test && echo ok',
  'npm test || { echo failed; exit 1; }',
  'grep -q TODO a && exit 1 || true',
  'rm -f a || true\nnpm test',
  'if ! npm test; then exit 1; fi',
  'set +e\nnpm test\ncode=$?\nexit $code',
  '! grep -q TODO a',
  'ls dist/index.js',
  'out=$(npm test)',
  '[[ -f a ]]',
])('%j can fail', (command) => {
  expect(cannotFail(command)).toBe(false)
})
