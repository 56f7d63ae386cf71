// The activities that each run is recorded for, its children's included.

const IN_EVERY_RELEASE = {
  'compaction-waiting': 'keepDraftPlan compact',
  'compaction-finished': 'keepDraftPlan compact',
  'approval-waiting': 'capturePlan showCall',
  'fork-finished': 'adoptAgent',
  'project-rejected': 'rejectProjectPlan',
  'recovery-rejected': 'dropRecovery',
  'recovery-waiting': 'openRecovery proposeRecovery',
  'web-finished': 'reviseBrief searchWeb fetchPage fetchApi describeDatabase queryDatabase quotePassages',
  'web-planned': 'leaveContext',
  'model-asking': 'proposeBrief',
}

const IN_FIRST_RELEASE = {
  'project-blocked': 'checkSession blockSession',
  'project-conflict': 'catchUpSession landSession',
  'recovery-finished': 'proposeRecovery applyRecovery landSession',
  'model-over-budget': 'searchWeb proposeQuery aggregateSoFar checkBudget',
  'model-finished':
    'proposeBrief setBrief proposeRevision searchWeb fetchPage proposeQuery readPassages writeSection writeSummary translateLabels proposeContinuation',
}

const IN_LATER_RELEASES = {
  'check-finished': 'snapshotBefore runChecks',
  'check-waiting': 'runChecks',
  'isolated-finished': 'openCopy passingBefore stackCopy checkCopy landCopy closeCopy',
  'isolated-conflict': 'catchUpCopy landCopy',
  'executor-finished': 'executorStep executorCall runChecks',
  'host-finished': 'keepHosts',
  'process-finished': 'stopProcesses',
  'project-in-steps': 'readPlanReply startPlanSteps takePlanStep',
  'project-repaired': 'startProject stackSession checkCandidate landCandidate checkProject',
  'project-blocked': 'checkCandidate blockSession',
  'project-conflict': 'catchUpSession landCandidate',
  'recovery-finished': 'proposeRecovery applyRecovery landCandidate',
  'model-over-budget': 'searchWeb openTask finishTask aggregateSoFar checkBudget',
  'model-without-tools': 'proposeFindings',
  'model-judged-later': 'reopenRound queueLedgerClaims judgeClaims',
  'model-finished':
    'proposeBrief setBrief proposeRevision openTask callTool queueTaskClaims judgeClaims reviewTask writeSection settleDraft writeSummary translateLabels proposeContinuation',
}

export const pathsOf = (release: string) => ({
  ...IN_EVERY_RELEASE,
  ...(release === '0.1.0' ? IN_FIRST_RELEASE : IN_LATER_RELEASES),
})
