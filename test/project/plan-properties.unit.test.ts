import fc from 'fast-check'
import {
  SESSION_STATUSES,
  readPlan,
  renderPlan,
  setSessionStatus,
} from '../../src/domain/project/plan/index.js'

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 20260302, numRuns: 200 })

const MARKUP = [
  '\n',
  '\r',
  '\0',
  ' ',
  '```',
  '~~~',
  '<!--',
  '-->',
  '### Phase 9: x',
  '**Phase 9**',
  'Phase 9',
  '---',
  'Status: abandoned',
  '- Completed: 99',
  '| Session | Status | Depends On |',
  '| x | pending | y |',
  '\\',
  '$&',
]
const prose = fc
  .array(fc.oneof(fc.constantFrom(...MARKUP), fc.string({ maxLength: 5 })), { maxLength: 5 })
  .map((parts) => parts.join(''))
const status = fc.constantFrom(...SESSION_STATUSES)
const row = fc.record({ status, rank: fc.nat(20), picks: fc.array(fc.nat(), { maxLength: 3 }) })

/** A draft, and its sessions with the keys that they depend on. Ranks keep it acyclic in any listed order. */
const plans = ({ cycles }) =>
  fc
    .tuple(
      fc.array(fc.array(row, { minLength: 1, maxLength: 7 }), { minLength: 1, maxLength: 4 }),
      fc.array(prose, { minLength: 5, maxLength: 5 }),
    )
    .map(([tables, [goal, overview, name, purpose, note]]) => {
      const rows = tables.map((table, p) =>
        table.map((each, i) => ({
          ...each,
          name: `s${p}-${i}`,
          key: `phase-${p}/s${p}-${i}`,
          number: i + 1,
        })),
      )
      const sessions = []
      const phases = rows.map((table, p) => ({
        id: String(p),
        name,
        purpose,
        sessions: table.map((session) => {
          const choices = [
            ...table
              .filter((other) => other !== session && (cycles || other.rank < session.rank))
              .flatMap((other) =>
                [other.name, `session-${other.number}`, `#${other.number}`].map((text) => [text, [other]]),
              ),
            ...rows.slice(0, p).flatMap((earlier, q) => [
              [`phase-${q}`, earlier],
              [earlier[0].key, [earlier[0]]],
            ]),
          ]
          const chosen = choices.length > 0 ? session.picks.map((pick) => choices[pick % choices.length]) : []
          const dependsOn = [...new Set(chosen.flatMap(([, others]) => others.map(({ key }) => key)))]
          sessions.push({ key: session.key, status: session.status, dependsOn })
          return { name: session.name, status: session.status, dependsOn: chosen.map(([text]) => text) }
        }),
      }))
      return {
        sessions,
        text: renderPlan({ goal, created: note, overview, phases, openQuestions: [note], notes: [purpose] }),
      }
    })

/** The textbook queue, on the graph written out in full. */
function kahn(sessions) {
  const queue = sessions.filter(({ dependsOn }) => dependsOn.length === 0).map(({ key }) => key)
  const sorted = []
  for (const key of queue) {
    sorted.push(key)
    for (const { key: next, dependsOn } of sessions)
      if (dependsOn.includes(key) && dependsOn.every((need) => sorted.includes(need))) queue.push(next)
  }
  return sorted
}

test('a rendered plan reads back the same, whatever its prose holds', () => {
  holds(plans({ cycles: false }), ({ text, sessions }) => {
    const plan = readPlan(text)
    expect(plan).toMatchObject({ errors: [], warnings: [], sessions })
    expect(plan.status).not.toBe('abandoned')
  })
})

test('the order respects every edge, with ties in listed order', () => {
  holds(plans({ cycles: false }), ({ text, sessions }) => {
    const { order } = readPlan(text)
    for (const { key, dependsOn } of sessions)
      for (const need of dependsOn) expect(order.indexOf(need)).toBeLessThan(order.indexOf(key))
    expect(order).toEqual(kahn(sessions))
  })
})

test('a cycle is reported just when there is one, and each is real', () => {
  holds(plans({ cycles: true }), ({ text, sessions }) => {
    const cycles = readPlan(text).errors.map(({ message }) => /Cycle: (.*)/.exec(message)[1].split(' → '))
    expect(cycles.length > 0).toBe(kahn(sessions).length < sessions.length)
    const named = (name) => sessions.find(({ key }) => key.endsWith(`/${name}`))
    for (const cycle of cycles) {
      expect(cycle.at(-1)).toBe(cycle[0])
      cycle.slice(1).forEach((next, i) => expect(named(cycle[i]).dependsOn).toContain(named(next).key))
    }
    const members = cycles.flatMap((cycle) => cycle.slice(1))
    expect(new Set(members).size).toBe(members.length)
  })
})

test('an update leaves nothing stale, and changes nothing else', () => {
  holds(
    plans({ cycles: false }),
    fc.nat(),
    status,
    fc.constantFrom('\n', '\r\n'),
    ({ text: clean, sessions }, pick, next, end) => {
      const text = clean.replaceAll('\n', end)
      const before = readPlan(text)
      const session = before.sessions[pick % sessions.length]
      const updated = setSessionStatus(text, session.key, next)
      expect(readPlan(updated)).toMatchObject({
        warnings: [],
        sessions: sessions.map((each) => (each.key === session.key ? { ...each, status: next } : each)),
      })

      const [PLAN_STATUS, COUNTS] = [4, [11, 12, 13]]
      const allowed = [PLAN_STATUS, ...COUNTS, before.phases[Number(session.phase)].line + 1, session.line]
      const others = (whole) => whole.split('\n').filter((_, i) => !allowed.includes(i + 1))
      expect(others(updated)).toEqual(others(text))
      expect(setSessionStatus(updated, session.key, session.status)).toBe(text)
    },
  )
})
