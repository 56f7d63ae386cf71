// node examples/research.js [OUT]
// Researches this project's manual, then continues with a second question. Needs no key: with no model, it quotes.
import { fileURLToPath } from 'node:url'
import { Hive } from 'waggle-engine'

const hive = new Hive()
const docs = fileURLToPath(new URL('../docs', import.meta.url))

function onEvent(event) {
  if (event.type === 'phase') console.error(`… ${event.phase}`)
}

function print({ status, response, research, error, interrupted }) {
  if (status !== 'complete') throw new Error(error ?? interrupted?.message ?? status)
  console.log(`${response}\n\n${research.coverage}% covered: ${research.report.markdown}\n`)
}

// `yes` approves the scope. Give `onPlan` to review it yourself.
const options = { yes: true, onEvent }

const first = await hive.research('What does the sandbox not protect?', {
  ...options,
  sources: [docs],
  out: process.argv[2],
})
print(first)

print(
  await hive.continueResearch(first.research.dir, 'Why does the transcript stay out of history?', options),
)
