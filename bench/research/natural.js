import { copyFile, mkdir, readdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { readJson } from './waggle.js'

const SETS = fileURLToPath(new URL('questions', import.meta.url))
const TARGET = { right: 0.55, falseCover: 0.25 }
const QUESTIONS_PER_ITEM = 10

const plain = (text) => text.toLowerCase().replace(/\s+/g, ' ')

/** A pattern may have one `*`, in its file name. */
async function copySources({ sources, packages }, folder, target) {
  for (const pattern of sources) {
    const [from, [start, end]] = [join(folder, dirname(pattern)), basename(pattern).split('*')]
    const matches = (name) =>
      end === undefined ? name === start : name.startsWith(start) && name.endsWith(end)
    const names = (await readdir(from).catch(() => [])).filter(matches)
    if (names.length === 0)
      throw new Error(`There is no ${join(folder, pattern)}. Install ${packages.join(', ')}.`)
    await mkdir(join(target, dirname(pattern)), { recursive: true })
    for (const name of names) await copyFile(join(from, name), join(target, dirname(pattern), name))
  }
}

async function score(waggle, folder, set) {
  const sources = await waggle.newFolder()
  await copySources(set, folder, sources)
  const scope_items = Array.from(
    { length: Math.ceil(set.questions.length / QUESTIONS_PER_ITEM) },
    (_, item) => ({
      topic: `Part ${item + 1}`,
      questions: set.questions
        .slice(item * QUESTIONS_PER_ITEM, (item + 1) * QUESTIONS_PER_ITEM)
        .map(({ question }) => question),
    }),
  )
  const { findings } = await waggle.research(
    { goal: 'Answer the questions', language: 'en', scope_items },
    sources,
  )
  const results = set.questions.map(({ question, answers }) => {
    const quotes = findings.filter((finding) => finding.question === question).map(({ quote }) => quote)
    const isRight = quotes.some((quote) => answers.some((answer) => plain(quote).includes(plain(answer))))
    return { isAbsent: answers.length === 0, isRight, length: quotes.join('').length }
  })
  const mean = (rows, value) =>
    +(rows.reduce((sum, row) => sum + Number(value(row)), 0) / rows.length).toFixed(3)
  const [answerable, absent] = [false, true].map((wanted) =>
    results.filter(({ isAbsent }) => isAbsent === wanted),
  )
  return {
    answerable: answerable.length,
    absent: absent.length,
    right: mean(answerable, ({ isRight }) => isRight),
    wrong: mean(answerable, ({ isRight, length }) => !isRight && length > 0),
    falseCover: mean(absent, ({ length }) => length > 0),
    length: Math.round(
      mean(
        results.filter(({ length }) => length > 0),
        ({ length }) => length,
      ),
    ),
  }
}

/** Questions in a user's own words, with no model. `folder` is where Debian's packages put their documents. */
export async function natural(waggle, folder) {
  const scores = {}
  for (const name of await readdir(SETS))
    scores[basename(name, '.json')] = await score(waggle, folder, await readJson(join(SETS, name)))
  console.table(scores)
  const missed = Object.keys(scores).filter(
    (name) => scores[name].right < TARGET.right || scores[name].falseCover > TARGET.falseCover,
  )
  if (missed.length === 0) return
  console.error(`Missed the target on ${missed.join(', ')}:`, TARGET)
  process.exitCode = 1
}
