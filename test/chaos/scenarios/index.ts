import { agentRun } from './agent-run.js'
import { backgroundProcesses } from './background.js'
import { compaction } from './compaction.js'
import { conversation } from './conversation.js'
import { isolated } from './isolated.js'
import { outsideAgent } from './outside-agent.js'
import { planAndExecute } from './plan-and-execute.js'
import { project } from './project.js'
import { recover } from './recover.js'
import { research } from './research.js'
import { serve } from './serve.js'
import { webResearch } from './web-research.js'

export const SCENARIOS = [
  agentRun,
  planAndExecute,
  conversation,
  backgroundProcesses,
  compaction,
  isolated,
  project,
  recover,
  research,
  webResearch,
  serve,
  outsideAgent,
]
