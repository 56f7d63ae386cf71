import { openPlanner, takePlanProposal, writePlanDraft } from './drafts.js'
import { approveProjectPlan, presentProjectPlan, rejectProjectPlan } from './review.js'

export const planningActivities = {
  openPlanner,
  takePlanProposal,
  writePlanDraft,
  presentProjectPlan,
  approveProjectPlan,
  rejectProjectPlan,
}
