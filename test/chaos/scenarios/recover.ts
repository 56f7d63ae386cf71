// A session that only claims to be done is blocked. `project recover` amends its brief, and it lands with its kept work.
import { json } from '../../support/research-model.js'
import { sessionIn } from '../../support/sessions.js'
import { command, turnOf, type Steps } from '../agent-script.js'
import type { Scenario } from '../scenario.js'

const CHECK = 'test -f queen.txt'
const AMENDMENT = 'Write queen.txt.'
const DIAGNOSIS = json({
  diagnosis: 'The file is missing.',
  action: 'amend',
  amendments: [{ section: 'Objective', text: AMENDMENT }],
})

const PLAN = `# Plan: A queen

Status: active

## Phases

### Phase 1: All
Status: pending

| # | Session | Status | Depends On |
|---|---|---|---|
| 1 | queen | pending | none |
`

const BLUFFING: Steps = [[command('search')], ...Array(3).fill('She is found, and the check passes.')]
const AMENDED: Steps = [[command('crown', 'touch queen.txt')], 'She is crowned.']
const lands = { queen: ['search.log', 'crown.log', 'queen.txt'] }

export const recover: Scenario = {
  name: 'recover',
  files: {
    '.ctx/plan.md': PLAN,
    '.ctx/sessions/phase-1/queen/brief.md': `## Objective\nFind a queen.\n\n## Verify\n\`\`\`sh\n${CHECK}\n\`\`\`\n`,
  },
  makes: lands.queen,
  checks: { queen: CHECK },
  runs: [
    { start: ['project', 'run'], ends: 'failed', lands },
    { start: ['project', 'recover'], lands },
  ],
  areas: { '`project recover`': ({ run }) => run === 1 },
  script: () => ({
    turn(request) {
      if (!sessionIn(request)) return { key: 'diagnosis', reply: DIAGNOSIS }
      return request.system.includes(AMENDMENT)
        ? turnOf('amended', AMENDED, request)
        : turnOf('bluffing', BLUFFING, request)
    },
  }),
}
