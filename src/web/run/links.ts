import { linkTo } from '../lib/router.js'

/** The conversation of one agent, by its path: a sub-agent, a project's session or a research task. */
export const agentLink = (runId: string, agent: string): string => linkTo('runs', runId, 'agent', agent)
