import { existsSync, linkSync, symlinkSync } from 'node:fs'
import { expectRefusal, succeeded, workspaceWith } from './workspace.js'

const FILES = { 'src/a.txt': 'één\n日本語 🐝\n', '../outside/secret.txt': 'classified\n' }
const PLAN = '.hive/plan.md'

describe('plan mode', () => {
  test.each([
    ['cat src/a.txt', 'één\n日本語 🐝\n'],
    ['ls src', 'a.txt\n'],
    ['grep 本 src/a.txt', '日本語 🐝\n'],
    ['find . -name "*.txt"', './src/a.txt\n'],
    ['head -1 src/a.txt', 'één\n'],
    ['tail -1 src/*.txt', '日本語 🐝\n'],
    ['echo é', 'é\n'],
    ['sqlite3 :memory: "select 6 * 7"; echo "a: é" | yq .a', '42\né\n'],
    ['cat missing 2>/dev/null; echo a >/dev/null; cat /dev/null', ''],
    ['cat <(echo é)', 'é\n'],
    ["comm -23 <(printf '%s\\n' a B ! | sort) <(printf '%s\\n' _ a ! | sort)", 'B\n'],
    ["printf '%s\\n' a_b ab a-b B | sort; printf '%s\\n' B a | sort -f", 'B\na-b\na_b\nab\na\nB\n'],
    ['ls src/* | xargs -I{} head -n1 {}', 'één\n'],
    ['echo é ü | xargs -r -n1 -P 1 echo', 'é\nü\n'],
    ['cat src/a.txt | sed 1d | sort | awk 1 | sh -c cat', '日本語 🐝\n'],
    ['find missing 2>/dev/null || sh -c "ls --wrong" 2>/dev/null || true', ''],
  ])('allows %s', async (command, output) => {
    expect(await workspaceWith(FILES).run(command)).toEqual(succeeded(output))
  })

  test('starts in the workspace, at its real path', async () => {
    const { run, root } = workspaceWith(FILES)
    expect(await run(`pwd; head -1 '${root}/src/a.txt'`)).toEqual(succeeded(`${root}\néén\n`))
  })

  test.each([
    'echo > /anything-else',
    'echo x >> src/a.txt',
    'echo x > .hive/other.md',
    'echo x > /.hive/../x',
    'echo x | tee new',
    'rm src/a.txt',
    'rm -rf src 2>/dev/null || true',
    'rm -f /.hive/plan.md',
    'mkdir new',
    'mkdir -p new/deep',
    'touch src/a.txt',
    'sed -i s/n/m/ src/a.txt',
    'cp src/a.txt b',
    'mv src/a.txt /.hive/plan.md',
    'ln -s src link',
    'chmod +x src/a.txt',
    'find src -type f -delete',
    `awk 'BEGIN { print 1 > "out" }'`,
    'bash -c "echo > x"',
    'mktemp',
    'npm test',
    'node -v 2>/dev/null; true',
    'python -V | cat',
    'ls src/* | xargs mv',
    'ls src/* | xargs mv -t .',
    'ls src/* | xargs -I{} mv {} b',
    'ls src/* | xargs -n1 rm',
    'ls src/* | xargs -i mv {} b',
    'ls src/* | xargs -L1 rm 2>/dev/null; true',
    'find src -type f -print0 | xargs -0 -I % mv % %.bak',
    'find src -type f -exec mv {} b +',
    'find src -type f -exec mv -t . {} +',
    'find src -type f -execdir rm {} +',
    'env mv -i src/a.txt b',
    'env -C src mv a.txt b',
    'sh -c "cp -a src b"',
    'sh -ec "rm src/a.txt"',
    'bash -lc "rm src/a.txt"',
    'timeout 5 mkdir -m 700 new',
    '(mv -t . src/a.txt) 2>/dev/null | cat',
    'x=$(ln -sr src link)',
    'sed -i "" s/n/m/ src/a.txt',
    'sed --in-place=.bak s/n/m/ src/a.txt',
    'awk \'BEGIN { system("rm src/a.txt") }\'',
    './node_modules/.bin/jest',
    'env PATH=/opt npm test',
  ])('refuses %s', async (command) => {
    const { run, snapshot } = workspaceWith({ ...FILES, [PLAN]: 'draft\n' })
    const before = snapshot()
    expectRefusal(await run(command))
    expect(snapshot()).toEqual(before)
  })

  test.each([
    ['echo é > /.hive/plan.md', 'é\n'],
    ["mkdir -p /.hive && cat << 'EOF' > /.hive/plan.md\n# 計画\n  1. `$x` 🐝\nEOF", '# 計画\n  1. `$x` 🐝\n'],
    ['echo a >> .hive/plan.md; echo é >> "$PWD/.hive/plan.md"', 'a\né\n'],
    ['cd src; echo é | tee ../.hive/plan.md; echo b | tee -a /.hive/plan.md', 'é\nb\n'],
    ['echo éa > /.hive/plan.md; sed -i s/a/ü/ /.hive/plan.md', 'éü\n'],
    ['cp src/a.txt /.hive/plan.md', FILES['src/a.txt']],
  ])('writes the plan by %j', async (command, plan) => {
    const { run, read } = workspaceWith(FILES)
    expect(await run(command)).toMatchObject({ exitCode: 0 })
    expect(read(PLAN)).toBe(plan)
    expect(await run('cat /.hive/plan.md')).toEqual(succeeded(plan))
  })

  test('replaces the plan, so that a hard link to it is not written through', async () => {
    const { run, read, path } = workspaceWith({ [PLAN]: 'old\n' })
    linkSync(path(PLAN), path('twin'))
    await run('echo more >> /.hive/plan.md')
    expect([read(PLAN), read('twin')]).toEqual(['old\nmore\n', 'old\n'])
  })

  test('a sub-agent reads the plan and cannot write it', async () => {
    const { run } = workspaceWith({ [PLAN]: 'draft\n' }, { access: 'read' })
    expectRefusal(await run('echo x > /.hive/plan.md'))
    expect(await run('cat /.hive/plan.md')).toEqual(succeeded('draft\n'))
  })

  test('a busy loop ends at the time limit, with the plan intact and the shell still usable', async () => {
    const { run } = workspaceWith({ [PLAN]: 'draft\n' })
    const loop = 'while true; do :; done > /.hive/plan.md'
    expect(await run(loop, { timeoutMs: 300 })).toMatchObject({ ended: 'timeout' })
    expect(await run('cat /.hive/plan.md')).toEqual(succeeded('draft\n'))
  })

  test('a syntax error is a result', async () => {
    const { output, exitCode } = await workspaceWith({}).run('if then')
    expect([output, exitCode]).toEqual([expect.stringContaining('syntax error'), 2])
  })
})

describe('links', () => {
  test.each([
    'cat file',
    'cat folder/secret.txt',
    'cat ../outside/secret.txt',
    'cat folder/*',
    'cp file /.hive/plan.md; cat /.hive/plan.md',
    'rg class',
    'rg class file',
    'rg class folder',
    'rg class folder/../outside',
    'rg -L class',
    'rg class ..',
    'cd folder; rg class',
    'grep -R class .',
    'grep -r class folder/',
  ])('%s reads nothing outside', async (command) => {
    const { run, path } = workspaceWith(FILES)
    symlinkSync('../outside/secret.txt', path('file'))
    symlinkSync('../outside', path('folder'))
    const { output, exitCode } = await run(command)
    expect(output).not.toContain('classified')
    expect(exitCode).not.toBe(0)
  })

  test('a link within the workspace is followed', async () => {
    const { run, path } = workspaceWith(FILES)
    symlinkSync('src', path('lib'))
    expect(await run('head -1 lib/a.txt')).toEqual(succeeded('één\n'))
  })

  test.each([
    ['.hive', '../outside', {}],
    ['.hive', 'src', {}],
    [PLAN, '../src/a.txt', { '.hive/other': '' }],
  ])('the plan is not written when %s leads to %s', async (link, target, more) => {
    const { run, path, snapshot } = workspaceWith({ ...FILES, ...more })
    symlinkSync(target, path(link))
    const before = snapshot()
    expectRefusal(await run('echo x > /.hive/plan.md'))
    expectRefusal(await run('echo x >> /.hive/plan.md'))
    expect(snapshot()).toEqual(before)
  })
})

describe('a scratch workspace', () => {
  test('is the root, and is writable only with write access', async () => {
    const { run, read, root } = workspaceWith(FILES)
    const workspace = { root, scratch: true }
    const build = 'mkdir -p /a/b && echo é > /a/b/c && cp -r a d && mv d e && rm -r a && pwd && grep -r é e'
    expectRefusal(await run(build, { workspace }))
    expect(await run(build, { workspace, access: 'write' })).toEqual(succeeded('/\ne/b/c:é\n'))
    expect(await run('echo p > /.hive/plan.md', { workspace })).toEqual(succeeded(''))
    expect([read('e/b/c'), read(PLAN)]).toEqual(['é\n', 'p\n'])
  })

  test('cannot be left', async () => {
    const { run, root, path, read } = workspaceWith(FILES, { access: 'write' })
    symlinkSync('../outside', path('folder'))
    for (const command of ['echo x > folder/secret.txt', 'cp folder/secret.txt b', 'cat ../outside/*'])
      expect((await run(command, { workspace: { root, scratch: true } })).exitCode).not.toBe(0)
    expect(read('../outside/secret.txt')).toBe('classified\n')
  })
})

test.each([false, true])('readable folders are only read (scratch: %s)', async (scratch) => {
  const { run, root, path } = workspaceWith({ '../saved/1.txt': 'long\n' })
  const saved = path('../saved')
  const more = {
    workspace: { root, scratch },
    access: scratch ? ('write' as const) : ('plan' as const),
    readable: [saved, path('../not-yet')],
  }
  expect(await run(`cat ${saved}/1.txt; rg -c long ${saved}/1.txt`, more)).toEqual(succeeded('long\n1\n'))
  expect((await run(`echo > ${saved}/2.txt`, more)).exitCode).toBe(1)
  expect(existsSync(`${saved}/2.txt`)).toBe(false)
})
