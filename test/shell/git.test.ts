import { execFileSync } from 'node:child_process'
import { chmodSync, rmSync, symlinkSync, utimesSync } from 'node:fs'
import { expectRefusal, succeeded, workspaceWith } from './workspace.js'

function repository() {
  const space = workspaceWith({ 'src/a.txt': 'één\n', 'same.txt': 'same\n', '../secret.txt': 'classified\n' })
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: space.root,
      env: space.request.env,
      encoding: 'utf8',
      stdio: 'pipe',
    })
  git('init', '-q', '-b', 'main')
  git('add', '.')
  git('commit', '-qm', 'Début')
  space.write('src/a.txt', 'één\ntwo\n')
  // An unchanged file with a new time tempts git to refresh the index.
  utimesSync(space.path('same.txt'), 1, 1)
  return { ...space, git }
}

const shared = repository()
shared.git('tag', '-am', 'First', 'v1')
shared.git('stash', 'store', '-m', 'Later', shared.git('stash', 'create').trim())
shared.git('remote', 'add', 'origin', 'git@example.com:bees/hive.git')

test.each([
  ['git log -1 --format=%s', 'Début\n'],
  ['git --no-pager diff --name-only', 'src/a.txt\n'],
  ['git diff -U0 HEAD -- src | tail -1', '+two\n'],
  ['git show HEAD:src/a.txt', 'één\n'],
  ['git status -sb -uno', '## main\n M src/a.txt\n'],
  ['cd src; git blame -s -L 2,2 a.txt', '00000000 2) two\n'],
  ['git -C src ls-files', 'a.txt\n'],
  ['git rev-parse --abbrev-ref HEAD; git branch -a', 'main\n* main\n'],
  ['git grep -n two', 'src/a.txt:2:two\n'],
  ['git grep -h -1 -i -e TWO -- src', 'één\ntwo\n'],
  ['git grep -l één HEAD', 'HEAD:src/a.txt\n'],
  ['git grep -c -v /api/.. -- same.txt', 'same.txt:1\n'],
  ['git tag; git tag -l "v*"; git tag --contains HEAD; git tag -n | tr -s " "', 'v1\nv1\nv1\nv1 First\n'],
  ['git remote; git remote get-url origin', 'origin\ngit@example.com:bees/hive.git\n'],
  ['git remote -v | head -1', 'origin\tgit@example.com:bees/hive.git (fetch)\n'],
  ['git stash list; git stash show --name-only', 'stash@{0}: Later\nsrc/a.txt\n'],
  ['git config --get core.bare; git config get core.bare; git config core.bare', 'false\n'.repeat(3)],
  ['git config --list | grep -c -e hookspath -e core.bare', '1\n'],
  ['git reflog -1 --format=%gs; git shortlog -sn', 'commit (initial): Début\n     1\tTest\n'],
  ['git describe --tags; git rev-list --count HEAD; git cat-file -t v1', 'v1\n1\ntag\n'],
  ['git ls-tree --name-only HEAD; git symbolic-ref --short HEAD', 'same.txt\nsrc\nmain\n'],
  ['git branch --show-current; git worktree list | grep -c main', 'main\n1\n'],
])('%s answers and writes nothing', async (command, output) => {
  const before = shared.snapshot()
  expect(await shared.run(command)).toEqual(succeeded(output))
  expect(shared.snapshot()).toEqual(before)
})

test.each([
  'git commit -am x',
  'git branch new',
  'git branch -D main',
  'git -c core.pager=cat log',
  'git diff --output=out',
  'git diff --no-index ../secret.txt same.txt',
  'git diff ../secret.txt same.txt',
  'git diff -O../secret.txt',
  'git diff --ext-diff',
  'git blame --contents ../secret.txt same.txt',
  'git blame -S ../secret.txt same.txt',
  'git grep -Ocat two',
  'git grep --textconv two',
  'git grep --no-index classified ..',
  'git grep -f ../secret.txt',
  'git tag v2',
  'git tag --sort=refname v2',
  'git tag -d v1',
  'git tag -v v1',
  'git remote add other url',
  'git remote -v remove origin',
  'git remote show origin',
  'git stash',
  'git stash pop',
  'git stash list --output=out',
  'git config user.name Bea',
  'git config --unset core.bare',
  'git config edit',
  'git config --global --list',
  'git config --file ../secret.txt --list',
  'git reflog expire --all',
  'git symbolic-ref HEAD refs/heads/other',
  'git worktree prune',
  'git cat-file --filters HEAD:same.txt',
])('%s is refused', async (command) => {
  const before = shared.snapshot()
  expectRefusal(await shared.run(command))
  expect(shared.snapshot()).toEqual(before)
})

test('no program or outside file that the repository names is used', async () => {
  const { git, run, write, path, snapshot, read } = repository()
  const signed = git('cat-file', 'commit', 'HEAD').replace(
    '\n\n',
    '\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n',
  )
  write('../commit', signed)
  git('update-ref', 'HEAD', git('hash-object', '-wt', 'commit', '../commit').trim())
  git('stash', 'store', git('stash', 'create').trim())
  const program = path('../program')
  write('../program', `#!/bin/sh\necho ran > ${path('../ran')}\n`)
  chmodSync(program, 0o755)
  write('.gitattributes', '*.txt diff=x filter=a=b\n')
  for (const key of 'core.pager core.fsmonitor diff.external diff.x.textconv filter.a=b.clean gpg.program'.split(
    ' ',
  ))
    git('config', key, program)
  git('config', 'filter.a=b.required', 'true')
  git('config', 'log.showSignature', 'true')
  git('config', 'blame.ignoreRevsFile', path('../secret.txt'))

  const before = snapshot()
  const result = await run('git status && git diff && git log -p && git show && git blame src/a.txt')
  expect(result).toEqual(succeeded(expect.stringContaining('+two')))
  await run('git log --format=%G?')
  const others =
    'git grep two && git stash list -p && git stash show -p && git reflog -p && git diff-tree -p --root HEAD'
  expect(await run(others)).toEqual(succeeded(expect.stringContaining('stash@{0}')))
  expect(snapshot()).toEqual(before)

  // Plain git does run it, so the check above can fail.
  git('status')
  expect(read('../ran')).toBe('ran\n')
})

test('a repository outside the workspace is not read, unless the workspace is its linked worktree', async () => {
  const { git, run, path, write } = repository()
  const logIn = (folder: string) =>
    run('git log --format=%s', { workspace: { root: path(folder), scratch: false } })
  write('../named/.git', `gitdir: ${path('.git')}\n`)
  write('../linked/file', '')
  symlinkSync(path('.git'), path('../linked/.git'))
  git('worktree', 'add', '-q', '../worktree')
  for (const folder of ['src', '../named', '../linked'])
    expect((await logIn(folder)).output).toContain('not a git repository')
  expect(await logIn('../worktree')).toEqual(succeeded('Début\n'))
})

test("git config shows only the repository's settings", async () => {
  const { run, write } = repository()
  write('../home/.gitconfig', '[user]\nname = classified\n')
  const { output } = await run('git config --list; git config user.name; git config --local core.bare')
  expect(output).toMatch(/core.bare=false\n[^]*^false\n$/m)
  expect(output).not.toContain('classified')
})

test("credentials in a remote's URL or in a setting are not shown", async () => {
  const { git, run, write, path } = repository()
  git('remote', 'add', 'origin', 'https://bea:s3cret@1@example.com/@bees/hive.git')
  git('remote', 'add', 'token', 'https://s3cret@example.com/hive.git?private_token=s3cret')
  git('remote', 'add', 'ssh', 'ssh://git@example.com/hive.git')
  git('config', 'url.https://s3cret@example.org/.insteadOf', 'work:')
  git('config', 'http.https://example.com/.extraHeader', 'Authorization: Bearer s3cret')
  write('../included', '[default]\nid = s3cret\n')
  git('config', 'include.path', path('../included'))
  const { output } = await run(
    'git remote -v; git remote get-url origin; git config -l --show-scope; git config --get-regexp .; ' +
      'git config remote.token.url; git config --get http.https://example.com/.extraHeader',
  )
  expect(output).toMatch(/^origin\thttps:..\[hidden\]@example.com.@bees.hive.git \(fetch\)$/m)
  expect(output).toContain('ssh://git@example.com/hive.git')
  expect(output).toMatch(/private_token=\[hidden\]\n\[hidden\]\n$/)
  expect(output).not.toContain('s3cret')
})

test('git grep does not read through a tracked folder that has become a link out of the workspace', async () => {
  const { git, run, write, path } = repository()
  write('../elsewhere/a.txt', 'classified\n')
  rmSync(path('src'), { recursive: true })
  expect(await run('git grep same')).toEqual(succeeded('same.txt:same\n'))
  symlinkSync(path('../elsewhere'), path('src'))
  expectRefusal(await run('git grep classified'))
  expect(git('grep', 'classified')).toBe('src/a.txt:classified\n')
})
