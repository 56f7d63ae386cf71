// A test double: a scripted model that answers each kind of research prompt from what the prompt shows it.
import type { Reply, Seen } from './scripted-model/index.js'

const OPENINGS = {
  brief: 'You turn a research question into a brief',
  change: 'The user wants more from finished research',
  plan: 'You plan research tasks',
  task: 'You research questions in sources',
  findings: 'You list the findings',
  judge: 'You judge claims',
  section: 'You write one section',
  summary: 'You write the summary',
  labels: 'You translate the labels',
}
export type Kind = keyof typeof OPENINGS

export const kindOf = ({ system }: Seen) =>
  (Object.keys(OPENINGS) as Kind[]).find((kind) => system.startsWith(OPENINGS[kind]))

/** The faults that a request reports of the last reply. */
export const faultsIn = ({ last }: Seen) => last.split('Your last reply had these faults.')[1] ?? ''

const numberedLines = (text: string) => [...text.matchAll(/^\d+\. (.+)$/gm)].map(([, line = '']) => line)

const textIn = ({ messages }: Seen) => messages.map(({ text }) => text).join('\n\n')

/** Every passage that a task has been shown. */
export const passagesIn = (request: Seen) =>
  [...textIn(request).matchAll(/<passage number="(\d+)".*>\n([^]*?)\n<\/passage>/g)].map(
    ([, number, text = '']) => ({
      passage: Number(number),
      text,
    }),
  )

export const use = (tool: string, input: object): Reply => ({ calls: [{ name: `__${tool}__`, input }] })
export const record = (...findings: object[]) => use('record', { findings })

/** The claims of a judge's request, each with all that the judge is shown for it. */
export const itemsIn = ({ last }: Seen) =>
  [...last.matchAll(/<item number="(\d+)">[^]*?<(?:claim|inference)>([^]*?)<\/\w+>\n<\/item>/g)].map(
    ([whole, number, claim]) => ({ item: Number(number), claim, whole }),
  )

/** Passes every claim, save what `rule` says of it. */
export const verdictsFor = (request: Seen, rule: (claim: string) => object | false = () => false) =>
  json({
    verdicts: itemsIn(request).map(({ item, claim }) => {
      const { supported, reason, answers } = {
        supported: true,
        reason: 'Scripted.',
        answers: true,
        ...rule(claim),
      }
      return {
        item,
        evidence_says: '',
        claim_adds: reason,
        verdict: supported ? 'supported' : 'unsupported',
        answers,
      }
    }),
  })

/** One task for each scope item, which searches for its open questions. */
export function tasksFor({ last }: Seen) {
  const items = last.matchAll(/^(\w+): (.+) \(type (\w+),.*((?:\n.+)+)/gm)
  return [...items].map(([, scope_item_id, topic, type, lines = '']) => ({
    scope_item_id,
    kind: type === 'both' ? 'data' : type,
    description: `Look into ${topic}`,
    search_queries: numberedLines(lines),
  }))
}

/** For each question, every sentence or row that holds the question's cue. */
export function findingsFor(request: Seen, cues: Record<string, string>) {
  const questions = numberedLines(/\nQuestions:\n((?:.+\n?)+)/.exec(textIn(request))?.[1] ?? '')
  return questions.flatMap((question, index) => {
    const cue = cues[question]
    return passagesIn(request).flatMap(({ passage, text }) =>
      text
        .split(/(?<=\.) |(?<=。)|\n/)
        .filter((sentence) => cue !== undefined && sentence.includes(cue))
        .map((quote) => ({ passage, quote, question: index + 1, claim: quote })),
    )
  })
}

/** One sentence for each finding, which repeats its quote. */
export const sentencesFor = ({ last }: Seen): { text: string; cites: string[] }[] =>
  [...last.matchAll(/^\{"id":.+$/gm)]
    .map(([line]) => JSON.parse(line))
    .map(({ id, quote }) => ({ text: quote, cites: [id] }))

/** An override that gives undefined leaves the request to the faithful answer. */
export type Overrides = Partial<Record<Kind, (request: Seen) => Reply | undefined>>

export const json = (value: object): string => JSON.stringify(value)

/** `cues` maps each question that the model can answer to words that its answer holds. */
export function scriptedResearcher(cues: Record<string, string>, overrides: Overrides = {}) {
  const faithful: Overrides = {
    plan: (request) => json({ tasks: tasksFor(request) }),
    task(request) {
      const findings = request.turn === 0 ? findingsFor(request, cues) : []
      return findings.length > 0 ? record(...findings) : 'Nothing more is known.'
    },
    findings: () => json({ findings: [] }),
    judge: (request) => verdictsFor(request),
    section: (request) => json({ sentences: sentencesFor(request) }),
    summary: (request) => json({ sentences: sentencesFor(request).slice(0, 3) }),
  }
  return (request: Seen): Reply => {
    const kind = kindOf(request)
    const reply = kind && (overrides[kind]?.(request) ?? faithful[kind]?.(request))
    return reply ?? { status: 400, errorMessage: `No script for: ${request.system.slice(0, 60)}` }
  }
}
