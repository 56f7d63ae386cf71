/** What the agents are doing right now. None of it is stored: the conversation gets each reply once it is whole. */
import type { RunEvent } from '../../domain/run/events.js'

const MAX_OUTPUT_CHARS = 4000
const GAP = '… '

export interface Reply {
  /** When it was asked for, or when this page first heard of it. */
  since: string
  text: string
  isThinking?: boolean
  isWhole?: boolean
  /** The page did not hear all that came before the next piece. */
  hasGap?: boolean
}

export interface Activity {
  reply?: Reply
  /** The call that is running, with the end of what it has printed. */
  call?: { id: string; output: string }
}

export interface Live {
  agents: Partial<Record<string, Activity>>
  /** Why a step is being tried again. */
  retry?: string
}

export const NOTHING_LIVE: Live = { agents: {} }

function activityAfter({ reply, call }: Activity, event: RunEvent): Activity | undefined {
  switch (event.type) {
    case 'model_start':
      // With no cursor it is a retry, or else it began before the page listened.
      return { reply: { since: event.at, text: '', hasGap: !event.cursor && !reply } }
    case 'reasoning':
      return reply && { reply: { ...reply, isThinking: true } }
    case 'text': {
      if (!reply || reply.isWhole) return undefined
      // What was missed may be the start of another attempt, which would say the same again.
      const text = (reply.hasGap ? GAP : reply.text) + event.delta
      return { reply: { ...reply, text, hasGap: false, isThinking: false } }
    }
    case 'model_end':
      return { reply: { since: reply?.since ?? event.at, text: event.text, isWhole: true } }
    case 'tool_start':
      return { reply, call: { id: event.callId, output: '' } }
    case 'tool_output':
      return (
        call && { reply, call: { ...call, output: (call.output + event.delta).slice(-MAX_OUTPUT_CHARS) } }
      )
    case 'tool_end':
      return call?.id === event.callId ? { reply } : undefined
    default:
      return undefined
  }
}

export function liveAfter(live: Live, event: RunEvent): Live {
  if (event.type === 'retry') return { ...withGaps(live), retry: event.message }
  const agent = 'agent' in event ? event.agent : undefined
  const activity = agent !== undefined && activityAfter(live.agents[agent] ?? {}, event)
  return activity ? { agents: { ...live.agents, [agent]: activity } } : live
}

/** Streamed text is not sent again after a reconnect. */
export const withGaps = ({ agents }: Live): Live => ({
  agents: Object.fromEntries(
    Object.entries(agents).map(([agent, activity]) => [
      agent,
      { ...activity, reply: activity?.reply && { ...activity.reply, hasGap: true } },
    ]),
  ),
})
