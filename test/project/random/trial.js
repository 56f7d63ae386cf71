// A random project: its sessions, what the user does meanwhile, and where it is killed or cancelled.
import fc from 'fast-check'

const POINTS = [
  'step.started',
  'step.finished',
  'call.ran',
  'check.ran',
  'check.stored',
  'ctx.written',
].concat(['recorded', 'journaled', 'edited', 'applied', 'landed'].map((name) => `merge.${name}`))

const oneIn = (n) => fc.nat(n - 1).map((roll) => roll === 0)
const strike = fc.option(
  fc
    .record({ point: fc.constantFrom(...POINTS), roll: fc.nat(23) })
    .map(({ point, roll }) => ({ point, nth: 1 + (point.startsWith('step') ? roll : roll % 3) })),
  { freq: 2 },
)

const session = fc.record({
  needs: fc.subarray([0, 1, 2]),
  /** Appends to a file that others append to, and so may conflict. */
  shares: fc.boolean(),
  /** Deletes a file that the check of its first dependency needs. */
  breaks: oneIn(3),
  repairs: fc.boolean(),
  neverPasses: oneIn(10),
  /** The runs of its check that fail for no reason. */
  flakes: fc.oneof(fc.constant([]), fc.subarray([1, 2, 3, 4, 5], { maxLength: 2 })),
  /** The file that the user edits while it works. */
  userEdits: fc.constantFrom(null, null, 'user.txt', 'shared.txt'),
})

const trial = fc.record({
  sessions: fc.array(session, { minLength: 2, maxLength: 4 }),
  sandbox: fc.constantFrom('on', 'on', 'off'),
  parallel: fc.integer({ min: 1, max: 4 }),
  kill: strike,
  cancel: strike,
  cancelsAfterKill: fc.boolean(),
})

export const drawTrials = (seed, numRuns) =>
  fc.sample(trial, { seed, numRuns, unbiased: true }).map(({ sessions, ...rest }) => ({
    ...rest,
    sessions: sessions.map((each, index) => ({
      ...each,
      name: `s${index}`,
      needs: each.needs.filter((other) => other < index).map((other) => `s${other}`),
    })),
  }))

export const SHARED = 'top\n1\n2\n3\n4\n5\n'

/** The check without its flakes. */
export const checkOf = ({ name, neverPasses }) =>
  `grep -q ${name} ${name}.txt && test -f ${name}.${neverPasses ? 'never' : 'flag'}`

/** `counters` is a folder that checks may write to. */
export function filesOf({ sessions }, counters) {
  const flaking = ({ name, flakes }) =>
    flakes.map((nth) => `test $(wc -l < ${counters}/${name}) -ne ${nth}\n`).join('')
  const briefs = sessions.map((each) => [
    `.ctx/sessions/phase-1/${each.name}/brief.md`,
    `## Verify\n\`\`\`sh\necho >> ${counters}/${each.name}\n${flaking(each)}${checkOf(each)}\n\`\`\`\n`,
  ])
  const rows = sessions.map(
    ({ name, needs }, index) => `| ${index + 1} | ${name} | pending | ${needs.join(', ')} |\n`,
  )
  return {
    '.ctx/plan.md': `# Plan: Random\n\n### Phase 1: All\n\n| # | Session | Status | Depends On |\n|---|---|---|---|\n${rows.join('')}`,
    ...Object.fromEntries(briefs),
    'shared.txt': SHARED,
    'user.txt': '',
  }
}
