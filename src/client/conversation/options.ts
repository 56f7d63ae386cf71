import type { Settings } from '../../domain/run/settings.js'
import { SETTING_KEYS } from '../options.js'
import type { AgentJob } from '../start/jobs.js'

/** Settings change the conversation's from here on. The other options apply to a follow-up. */
export interface SendOptions extends Settings, Pick<AgentJob, 'id' | 'check' | 'isolated' | 'images'> {
  /** True makes a plan to review first, and false starts work at once. Unless given, only planning goes on planning. */
  plan?: boolean
  /** @internal The options are a front end's standing choices, so an open run ignores those that do not apply to it, and a planner may just answer. */
  isInteractive?: boolean
  /** @internal To an open run, the text is only ever a note: it answers no question, and revises no plan. */
  asNote?: boolean
  /** @internal A follow-up inherits no higher limits than these, and no fewer `approveTools`. */
  limits?: Settings
}

export const SEND_KEYS = [...SETTING_KEYS, 'id', 'check', 'isolated', 'images', 'plan', 'asNote', 'limits']
