import { spawnSync } from 'node:child_process'
import { grepAsRipgrep } from '../../src/adapters/shell/virtual/grep.js'
import { needs } from '../support/programs.js'
import { succeeded, workspaceWith } from './workspace.js'

const { run, root } = workspaceWith({
  'src/a.ts': 'foo(bar)\nfoo|bar\naa+\naaa\nFOO é\nx{2}\na^b$c\n',
  'src/b.js': 'bar\nback\\slash [x]\n-n\n=1\nfood\r\n',
  'lib.js/c.ts': 'foo\n',
  'vendor/d.ts': 'foo\n',
  '.hidden': 'foo\n',
  '.ignore': 'vendor\n',
})

const sorted = (text: string) => text.split('\n').sort()

needs('GNU grep').describe('recursive grep agrees with GNU grep', () => {
  async function expectSame(args: string[]) {
    const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' }
    const real = spawnSync('grep', args, { cwd: root, env, encoding: 'utf8' })
    const ours = await run(`grep ${args.map((arg) => `'${arg}'`).join(' ')}`)
    expect([sorted(ours.output), ours.exitCode]).toEqual([sorted(real.stdout + real.stderr), real.status])
  }

  test.each([
    '-r foo',
    '-rn foo( .',
    '-r foo|bar src/',
    '-r food\\|aa\\+$ src',
    '-rE ^a{3}|\\(bar\\) src',
    '-r x{2} src',
    '-r a^b$c src',
    '-r [\\[] src',
    '-rE [[:upper:]]+.É -i src',
    '-rF a+ src',
    '-rwl foo .',
    '-rc foo src lib.js',
    '-rho fo* src',
    '-rn -A1 -e -n -e =1 src',
    '-r foo src/a.ts',
    '-r foo . --include=*.ts --exclude-dir=vendor',
    '-r foo . --exclude=*.js',
    '-r foo --include=*.none',
    '-r nothing .',
    '-r foo src missing',
  ])('through ripgrep: %s', async (line) => {
    expect(grepAsRipgrep(line.split(' '))).toBeDefined()
    await expectSame(line.split(' '))
  })

  test.each(['-rL aaa src', '-r foo src/b.js --include=*.ts'])('through the built-in: %s', (line) =>
    expectSame(line.split(' ')),
  )
})

test.each([
  ['rg -l foo', 'lib.js/c.ts\nsrc/a.ts\nsrc/b.js\n'],
  ['rg -n é -t ts | tr -d " "', 'src/a.ts:5:FOOé\n'],
  ['cd src && rg --files -g "*.js"', 'b.js\n'],
  ['echo né | rg é', 'né\n'],
  ['rg -P "foo(?=d)" -o src', 'src/b.js:foo\n'],
  ['grep -rl aaa . | xargs head -1', 'foo(bar)\n'],
  ['echo new > /.hive/plan.md; rg new .hive; rg new /.hive/plan.md -c', '.hive/plan.md:new\n1\n'],
])('%s', async (command, output) => {
  expect(await run(command)).toEqual(succeeded(output))
})
