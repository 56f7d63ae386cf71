export const SESSION_TYPES = ['feature', 'bugfix', 'refactor', 'research'] as const
type SessionType = (typeof SESSION_TYPES)[number]
export type Templates = Record<SessionType, string>

function template(kind: string, extraSections: Record<string, string>): string {
  const sections = {
    Objective: 'what is true once this session is done',
    ...extraSections,
    'Context Files': 'the few files to read first',
    'Success Criteria': 'what a reviewer can observe',
    Dependencies: 'the sessions that this one builds on',
    Verify: 'a fenced command that exits 0 only when the work is right',
  }
  const body = Object.entries(sections).map(([title, hint]) => `## ${title}\n\n{${hint}}\n`)
  return [`# ${kind}: {name}\n`, ...body].join('\n')
}

export const BUILT_IN_TEMPLATES: Templates = {
  feature: template('Feature', {
    Background: 'why it is needed, and what exists today',
    Requirements: 'what it must do',
    'Out of Scope': 'what to leave alone',
  }),
  bugfix: template('Bugfix', {
    Reproduction: 'the steps, what should happen, and what happens instead',
    Impact: 'who is affected, and how badly',
  }),
  refactor: template('Refactor', {
    Scope: 'the code that changes, and the behaviour that must not',
    Risks: 'what could break',
    Rollback: 'how to undo it',
  }),
  research: template('Research', {
    Questions: 'what must be found out',
    Deliverables: 'where the answers go, and in what form',
  }),
}
