import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

const root = resolve(import.meta.dirname, '../..')
const filesIn = (folder, ending) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name))
const read = (path) => readFileSync(resolve(root, path), 'utf8')
const proseOf = (page) => read(page).replace(/^ *(`{3,})[^]*?^ *\1/gm, '')
const PAGES = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...filesIn('docs', '.md')]

/** The anchors that GitHub makes of a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test('each link in the docs leads to a file, and to a heading that it has', () => {
  const links = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => ({ page, link })),
  )
  const broken = links.filter(({ page, link }) => {
    const [path, anchor] = link.split('#')
    const target = path ? resolve(root, dirname(page), path) : join(root, page)
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(links.length).toBeGreaterThan(100)
  expect(broken).toEqual([])
})

test('the README lists every page', () => {
  expect(filesIn('docs', '.md').filter((page) => !read('README.md').includes(`(${page})`))).toEqual([])
})

test('the manual has at most 27,000 words', () => {
  expect(PAGES.map(read).join('\n').match(/\S+/g).length).toBeLessThanOrEqual(27_000)
})

test('each page that a message or a comment names exists', () => {
  const named = filesIn('src', '.ts').flatMap((file) => read(file).match(/docs\/[\w/-]+\.md/g) ?? [])
  expect(named).not.toEqual([])
  expect(named.filter((page) => !PAGES.includes(page))).toEqual([])
})

test.each([
  ['src/domain/run/events.ts', /type: '(\w+)'/g, 'docs/reference/library.md'],
  ['src/domain/errors.ts', /ErrorCode =[^]*?\n\n/g, 'docs/reference/library.md'],
  ['src/domain/errors.ts', /StopReason =[^]*?\n\n/g, 'docs/operations/troubleshooting.md'],
])('the names in %s that match %s are in %s', (file, pattern, page) => {
  const names = read(file)
    .match(pattern)
    .join()
    .match(/(?<=')\w+(?=')/g)
  expect(names.filter((name) => !read(page).includes(`\`${name}\``))).toEqual([])
})
