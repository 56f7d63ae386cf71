import type { Target } from '../target.js'
import { PROJECT_TARGETS } from './project.js'
import { REPLY_TARGETS } from './replies.js'
import { RESEARCH_TARGETS } from './research.js'
import { SETTING_TARGETS } from './settings.js'
import { SOURCE_TARGETS } from './sources.js'
import { TASK_LIST_TARGETS } from './task-lists.js'

export const TARGETS: Target[] = [
  ...PROJECT_TARGETS,
  ...TASK_LIST_TARGETS,
  ...SOURCE_TARGETS,
  ...RESEARCH_TARGETS,
  ...REPLY_TARGETS,
  ...SETTING_TARGETS,
]
