/** Renders a brief as Markdown for review, and parses the user's edit of it. */
import { count, paragraphs, plainText } from '../../text.js'
import { describeConstraints, parseBrief, type Brief } from './index.js'
import { DEPTH_SETTINGS, type Depth } from '../depth.js'
import { chosenItems } from './scope.js'

const flat = (text: string) => text.replace(/\s+/g, ' ')

export function briefMarkdown(brief: Brief, depth: Depth): string {
  const { tasks_per_scope, max_iterations, target_coverage } = DEPTH_SETTINGS[depth]
  const chosen = chosenItems(brief, depth)
  const constraints = describeConstraints(brief)
  const items = brief.scope_items.map((item) =>
    paragraphs(
      `## ${item.id}: ${flat(item.topic)}`,
      `Type: ${item.type}. Priority: ${item.priority}.${chosen.includes(item) ? '' : ' Left out of this run.'}`,
      item.questions.map((question) => `- ${flat(question)}`).join('\n'),
    ),
  )
  return `${paragraphs(
    `# ${flat(brief.goal)}`,
    `Depth: ${depth} (up to ${count(max_iterations, 'round')} of ${count(tasks_per_scope * chosen.length, 'task')}, until coverage is ${target_coverage}%). Language: ${brief.language}.`,
    constraints !== '' && `Constraints: ${flat(constraints.replaceAll('\n', '; '))}`,
    ...items,
  )}\n`
}

/** Reads the goal, depth, language and items from an edited `briefMarkdown`. Other fields come from `shown`. */
export function readBriefMarkdown(markdown: string, shown: Brief): Brief {
  const [head = '', ...sections] = plainText(markdown).split(/^## +/m)
  const field = (text: string, name: string) =>
    new RegExp(`(?:^|\\. )${name}: *([\\p{L}_ -]*\\p{L})`, 'imu').exec(text)?.[1]
  const scope_items = sections.map((section) => {
    const [heading = '', ...lines] = section.split('\n')
    const old = shown.scope_items.find(({ id }) => heading.startsWith(`${id}:`))
    const questions = lines.flatMap((line) => /^\s*(?:[-*]|\d+\.) +(.*)/.exec(line)?.[1] ?? [])
    const settings = lines.filter((line) => /^(type|priority):/i.test(line)).join('\n')
    const topic = old ? heading.slice(old.id.length + 1) : heading.replace(/^s\d+:/i, '')
    return { ...old, topic, type: field(settings, 'Type'), priority: field(settings, 'Priority'), questions }
  })
  const settings = head.replace(/^(# |Constraints:).*/gm, '')
  return parseBrief({
    ...shown,
    goal: /^# +(.*)/m.exec(head)?.[1] ?? shown.goal,
    language: field(settings, 'Language') ?? shown.language,
    preferences: { ...shown.preferences, depth: field(settings, 'Depth') ?? shown.preferences.depth },
    scope_items,
  })
}
